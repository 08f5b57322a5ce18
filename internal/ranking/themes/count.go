package themes

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
)

const (
	// A peak counts up to maxChosen themes, which must have leastSize documents on average.
	maxChosen = 24
	leastSize = 4
)

// chooseCount looks for a count at which the silhouette has a clear peak, as it does if the documents fall into
// separate topics. Most real topics have topics within them, so that it rises with the count and has no peak.
// Then any count is as true as another, and one is taken that is quick to read.
func chooseCount(ctx context.Context, points [][]float64) (int, error) {
	silhouettes, err := survey(ctx, points)
	if err != nil {
		return 0, err
	}
	readable := max(1, int(math.Ceil(math.Log2(float64(len(points))))))
	count, best := readable, 0.0
	for k := 2; k <= min(maxChosen, max(readable, len(points)/leastSize)); k++ {
		if silhouettes[k] > best && isPeak(silhouettes, k) {
			count, best = k, silhouettes[k]
		}
	}
	return count, nil
}

// survey returns the silhouette for each count, which is 0 if too few points differ for it.
func survey(ctx context.Context, points [][]float64) ([]float64, error) {
	silhouettes := make([]float64, 2*maxChosen+1)
	p, err := kMeans(ctx, points, 2*maxChosen, rand.New(rand.NewPCG(0, 0)))
	for err == nil && len(p.sizes) > 1 {
		silhouettes[len(p.sizes)] = p.silhouette(points)
		p, err = p.joinClosest(points), ctx.Err()
	}
	return silhouettes, err
}

// isPeak reports whether a count has the highest silhouette of those near it, and a fall after it. The fewer the themes,
// the deeper the fall must be: two languages or two kinds of file part well, and yet make a poor overview.
func isPeak(silhouettes []float64, count int) bool {
	const leastAhead = 10
	peak, near := silhouettes[count], silhouettes[:count+max(count, leastAhead)+1]
	return peak == slices.Max(near) && peak > (1+2/float64(count))*slices.Min(near[count:])
}

// silhouette is how much nearer the points are to their own group than to the next, from -1 to 1, by mean cosine distance.
func (p partition) silhouette(points [][]float64) float64 {
	total := 0.0
	for i, point := range points {
		own := p.labels[i]
		if p.sizes[own] == 1 {
			continue
		}
		within, beside := 1-(dot(point, p.sums[own])-1)/float64(p.sizes[own]-1), math.Inf(1)
		for group, sum := range p.sums {
			if group != own {
				beside = min(beside, 1-dot(point, sum)/float64(p.sizes[group]))
			}
		}
		total += (beside - within) / max(beside, within, negligible)
	}
	return total / float64(len(points))
}

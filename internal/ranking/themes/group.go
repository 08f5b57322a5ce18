package themes

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
)

// K-means is run up to maxRuns times, as long as its points times its groups add up to runBudget.
const (
	maxRuns   = 12
	runBudget = 1_500_000
)

// group parts the points into count groups. K-means makes groups of like size, so it would split a large
// topic and lump small ones together. It is therefore asked for twice as many, and the closest are joined.
func group(ctx context.Context, points [][]float64, count int) (partition, error) {
	runs := make([]partition, min(maxRuns, max(1, runBudget/(2*count*len(points)))))
	for run := range runs {
		p, err := kMeans(ctx, points, 2*count, rand.New(rand.NewPCG(1, uint64(run))))
		for err == nil && len(p.sizes) > count {
			p, err = p.joinClosest(points), ctx.Err()
		}
		if err != nil {
			return p, err
		}
		runs[run] = p
	}
	return consensus(runs), nil
}

// joinWeight scales the distance between two groups' centroids. Ward's weight would even out the sizes again, and
// with none a few outliers would stay apart while all else is joined. A root lies between. The centroid of
// a handful of points is far from every other by chance, which the last factor discounts.
func joinWeight(m, n int) float64 {
	ward := float64(m*n) / float64(m+n)
	return math.Cbrt(ward) * ward / (ward + 1)
}

func (p partition) joinClosest(points [][]float64) partition {
	centroids, least := p.centroids(), math.Inf(1)
	var into, from int
	for a := range centroids {
		for b := range a {
			if cost := (1 - dot(centroids[a], centroids[b])) * joinWeight(p.sizes[a], p.sizes[b]); cost < least {
				into, from, least = b, a, cost
			}
		}
	}
	labels := slices.Clone(p.labels)
	for i, label := range labels {
		if label == from {
			labels[i] = into
		}
	}
	return newPartition(points, labels)
}

// consensus returns the run that agrees most with the others, and so owes least to its seeds.
func consensus(runs []partition) partition {
	totals := make([]float64, len(runs))
	for i, a := range runs {
		for _, b := range runs {
			totals[i] += agreement(a, b)
		}
	}
	return runs[slices.Index(totals, slices.Max(totals))]
}

// agreement is the Dice coefficient of the pairs of points that each partition keeps together.
func agreement(a, b partition) float64 {
	shared := make([]int, len(a.sizes)*len(b.sizes))
	for i, label := range a.labels {
		shared[label*len(b.sizes)+b.labels[i]]++
	}
	return 2 * pairs(shared) / (pairs(a.sizes) + pairs(b.sizes))
}

// pairs counts the ordered pairs within groups, each point with itself too.
func pairs(sizes []int) (count float64) {
	for _, size := range sizes {
		count += float64(size * size)
	}
	return count
}

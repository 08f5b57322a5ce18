package themes

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
)

const (
	maxIterations = 20
	// An iteration that moves under one point in settled is the last.
	settled = 200
	// seedTrials is how many points greedy k-means++ tries for each seed.
	seedTrials = 3
)

// partition puts each point in a group. Groups are numbered from 0, and none is empty.
type partition struct {
	labels []int
	sizes  []int
	// sums holds the sum of each group's points.
	sums [][]float64
}

// newPartition numbers the groups in order of first appearance.
func newPartition(points [][]float64, labels []int) partition {
	p := partition{labels: make([]int, len(points))}
	numbers := slices.Repeat([]int{-1}, slices.Max(labels)+1)
	for i, label := range labels {
		if numbers[label] < 0 {
			numbers[label] = len(p.sizes)
			p.sizes, p.sums = append(p.sizes, 0), append(p.sums, make([]float64, len(points[i])))
		}
		group := numbers[label]
		p.labels[i] = group
		p.sizes[group]++
		add(p.sums[group], points[i], 1)
	}
	return p
}

func (p partition) centroids() [][]float64 {
	centroids := make([][]float64, len(p.sums))
	for group, sum := range p.sums {
		centroids[group] = slices.Clone(sum)
		normalize(centroids[group])
	}
	return centroids
}

// kMeans is spherical k-means. It gives fewer groups if too few points differ.
func kMeans(ctx context.Context, points [][]float64, k int, random *rand.Rand) (p partition, err error) {
	centroids := seeds(points, k, random)
	for range maxIterations {
		if err := ctx.Err(); err != nil {
			return p, err
		}
		labels, moved := make([]int, len(points)), 0
		for i, point := range points {
			labels[i], _ = nearest(centroids, func(centroid []float64) float64 { return dot(point, centroid) })
			if p.labels == nil || labels[i] != p.labels[i] {
				moved++
			}
		}
		p = newPartition(points, labels)
		if moved <= len(points)/settled {
			break
		}
		centroids = p.centroids()
	}
	return p, nil
}

func nearest(centroids [][]float64, cosine func(centroid []float64) float64) (group int, best float64) {
	best = math.Inf(-1)
	for i, centroid := range centroids {
		if c := cosine(centroid); c > best {
			group, best = i, c
		}
	}
	return group, best
}

// seeds is greedy k-means++: of a few points drawn by their distance from the seeds so far,
// the next seed is the one that leaves the least distance.
func seeds(points [][]float64, k int, random *rand.Rand) (chosen [][]float64) {
	const opposite = 2.0
	distances, total := slices.Repeat([]float64{opposite}, len(points)), opposite*float64(len(points))
	for len(chosen) < k && total > negligible {
		var best, bestDistances []float64
		least := math.Inf(1)
		for range seedTrials {
			seed := points[draw(distances, total*random.Float64())]
			after, left := withSeed(points, distances, seed)
			if left < least {
				best, bestDistances, least = seed, after, left
			}
		}
		chosen, distances, total = append(chosen, best), bestDistances, least
	}
	return chosen
}

func withSeed(points [][]float64, distances, seed []float64) (after []float64, total float64) {
	after = make([]float64, len(points))
	for i, point := range points {
		after[i] = min(distances[i], max(0, 1-dot(point, seed)))
		total += after[i]
	}
	return after, total
}

// draw returns where the running sum of the weights passes a mark.
func draw(weights []float64, mark float64) int {
	for i, weight := range weights {
		mark -= weight
		if mark < 0 {
			return i
		}
	}
	return len(weights) - 1
}

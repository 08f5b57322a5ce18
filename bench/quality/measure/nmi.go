package measure

import "math"

// NMI is the mutual information of two labellings of the same documents, over the mean of their entropies.
func NMI[A, B comparable](a []A, b []B) float64 {
	type pair struct {
		a A
		b B
	}
	pairs := make([]pair, len(a))
	for i := range pairs {
		pairs[i] = pair{a[i], b[i]}
	}
	both := entropy(a) + entropy(b)
	if both == 0 {
		return 1
	}
	return 2 * (both - entropy(pairs)) / both
}

func entropy[T comparable](labels []T) (sum float64) {
	counts := map[T]float64{}
	for _, label := range labels {
		counts[label]++
	}
	for _, count := range counts {
		share := count / float64(len(labels))
		sum -= share * math.Log(share)
	}
	return sum
}

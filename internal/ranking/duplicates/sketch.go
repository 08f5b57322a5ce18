package duplicates

import "slices"

// A sketch is a sample of a text's shingles, its runs of three tokens: those with the lowest hashes,
// so that similar texts choose alike. Shingles around a figure have places of their own,
// since they may be all that sets a text apart from the others of its template.
const (
	wordShingles   = 48
	figureShingles = 16
	sketchSize     = wordShingles + figureShingles
)

// sketchOf returns the sample in order, without repeats.
func sketchOf(text Text) []uint32 {
	words, figures := make([]uint64, 0, wordShingles+1), make([]uint64, 0, figureShingles+1)
	for i, token := range text {
		shingle := text[max(0, i-1):min(len(text), i+2)].hash()
		if token&isFigure == 0 {
			words = keepLowest(words, shingle, wordShingles)
		} else {
			figures = keepLowest(figures, shingle, figureShingles)
		}
	}
	sketch := make([]uint32, 0, len(words)+len(figures))
	for _, shingle := range slices.Concat(words, figures) {
		sketch = append(sketch, uint32(shingle)) // the high bits of low hashes are much alike
	}
	slices.Sort(sketch)
	return slices.Compact(sketch)
}

// keepLowest adds a hash to an ordered set of at most size.
func keepLowest(lowest []uint64, hash uint64, size int) []uint64 {
	if len(lowest) == size && hash >= lowest[size-1] {
		return lowest
	}
	i, found := slices.BinarySearch(lowest, hash)
	if found {
		return lowest
	}
	lowest = slices.Insert(lowest, i, hash)
	return lowest[:min(size, len(lowest))]
}

// overlap counts what two ordered sets share.
func overlap(a, b []uint32) (shared int) {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0] < b[0]:
			a = a[1:]
		case a[0] > b[0]:
			b = b[1:]
		default:
			a, b, shared = a[1:], b[1:], shared+1
		}
	}
	return shared
}

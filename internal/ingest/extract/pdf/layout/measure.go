package layout

// Geometry tells where a page's characters are, by their index. An answer is costly.
type Geometry interface {
	// Box is as wide as the character's advance and as high as its font.
	Box(index int) Box
	// Baseline is the y on which the character stands.
	Baseline(index int) float64
	// OneRun reports whether the characters from first to last were drawn in one go, in one font.
	OneRun(first, last int) bool
}

// sampleEvery is how often a row is measured word by word in any case.
const sampleEvery = 5

// measure gives the words their boxes. A run that was drawn in one go has nothing raised, so its words
// share one box. It may still jump a gutter, but then so do the rows around it, of which one is sampled.
func measure(words []word, geometry Geometry) {
	var rows [][]word
	for start, end := 0, 1; end <= len(words); end++ {
		if end == len(words) || words[end].afterBreak {
			rows, start = append(rows, words[start:end]), end
		}
	}
	exact := make([]bool, len(rows))
	hasGap := func(i int) bool {
		if !exact[i] {
			exact[i] = true
			measureWords(rows[i], geometry)
		}
		for j := 1; j < len(rows[i]); j++ {
			if !inOneLine(rows[i][j-1], rows[i][j]) {
				return true
			}
		}
		return false
	}
	afterGap := false
	for i, row := range rows {
		if !afterGap && i%sampleEvery != 1 {
			measureRuns(row, geometry)
			continue
		}
		afterGap = hasGap(i)
		for j := i - 1; afterGap && j >= 0 && !exact[j]; j-- {
			if !hasGap(j) {
				break
			}
		}
	}
}

func measureWords(words []word, geometry Geometry) {
	for i, w := range words {
		words[i].first = geometry.Box(w.glyphs[0].index)
		words[i].last = words[i].first
		if len(w.glyphs) > 1 {
			words[i].last = geometry.Box(w.end().index)
		}
	}
}

// measureRuns gives the words of each run one box.
func measureRuns(row []word, geometry Geometry) {
	oneRun := func(from, to word) bool { return geometry.OneRun(from.glyphs[0].index, to.end().index) }
	for whole := oneRun(row[0], row[len(row)-1]); len(row) > 0; {
		n := 1
		for n < len(row) && row[n-1].end().char != '-' && (whole || oneRun(row[n-1], row[n])) {
			n++
		}
		run := row[:n]
		row = row[n:]
		if n == 1 {
			measureWords(run, geometry)
			continue
		}
		box := geometry.Box(run[0].glyphs[0].index).union(geometry.Box(run[n-1].end().index))
		for i := range run {
			run[i].first, run[i].last = box, box
		}
	}
}

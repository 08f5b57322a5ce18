package layout

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	// margin is the share of a page's height, at either end, in which furniture is looked for.
	margin = 0.22
	// maxRows is how many rows a header or a footer may have.
	maxRows = 4
	// nearPages reaches the next page of the same side, even past a chapter's opening page.
	nearPages = 4
)

// row is the lines at one height in a page's margin.
type row struct {
	page   int
	lines  []int   // their indexes on the page
	depth  float64 // from the page's edge
	height float64
	text   string
	outer  bool // the page has nothing further out
	alone  bool // the page has nothing further in
}

// separateFurniture moves running headers, footers and page numbers out of the pages' lines.
func separateFurniture(pages []Page) {
	var heights []float64
	for _, page := range pages {
		for _, line := range page.Lines {
			heights = append(heights, line.height())
		}
	}
	body := median(heights)
	for i, lines := range takeFurniture(pages, body, func(page, line Box) float64 { return line.Bottom - page.Bottom }) {
		pages[i].footer = lines
	}
	for i, lines := range takeFurniture(pages, body, func(page, line Box) float64 { return page.Top - line.Top }) {
		pages[i].header = lines
	}
}

// takeFurniture removes and returns each page's furniture at the edge from which depth measures. It judges
// all rows of one depth together, which catches the title of a chapter that is too short to repeat it.
func takeFurniture(pages []Page, bodyHeight float64, depth func(page, line Box) float64) [][]Line {
	var rows []row
	for i, page := range pages {
		rows = append(rows, marginRows(i, page, depth)...)
	}
	seen := recordRows(rows, len(pages), bodyHeight)
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a.depth, b.depth) })
	found := map[[2]int]bool{}
	for len(rows) > 0 {
		n := 1
		for n < len(rows) && rows[n].depth-rows[0].depth <= rows[0].height/4 {
			n++
		}
		running := 0
		for _, r := range rows[:n] {
			if !r.alone && seen.isRunning(r) {
				running++
			}
		}
		for _, r := range rows[:n] {
			isFurniture := 2*running >= n && (seen.isRunning(r) || r.outer && running > 1)
			for _, line := range r.lines {
				found[[2]int{r.page, line}] = isFurniture
			}
		}
		rows = rows[n:]
	}
	taken := make([][]Line, len(pages))
	for i, page := range pages {
		pages[i].Lines = page.Lines[:0]
		for j, line := range page.Lines {
			if found[[2]int{i, j}] {
				taken[i] = append(taken[i], line)
			} else {
				pages[i].Lines = append(pages[i].Lines, line)
			}
		}
	}
	return taken
}

// marginRows returns the rows at a page's edge that white space parts from the rest.
func marginRows(number int, page Page, depth func(page, line Box) float64) []row {
	order := make([]int, len(page.Lines))
	for i := range order {
		order[i] = i
	}
	depthOf := func(i int) float64 { return depth(page.Box, page.Lines[i].Box) }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(depthOf(a), depthOf(b)) })
	var rows []row
	parted := 0
	for len(order) > 0 && len(rows) < maxRows && depthOf(order[0]) < margin*page.height() {
		outer, n := page.Lines[order[0]], 1
		for n < len(order) && outer.level(page.Lines[order[n]].Box) {
			n++
		}
		r := row{page: number, lines: order[:n], depth: depthOf(order[0]), height: outer.height(), outer: len(rows) == 0, alone: n == len(order)}
		slices.SortFunc(r.lines, func(a, b int) int { return cmp.Compare(page.Lines[a].Left, page.Lines[b].Left) })
		var texts []string
		for _, i := range r.lines {
			texts = append(texts, page.Lines[i].Text)
		}
		r.text = strings.Join(texts, " ")
		rows, order = append(rows, r), order[n:]
		if r.alone || outer.leading(page.Lines[order[0]].Box) > 0.4*r.height {
			parted = len(rows)
		}
	}
	return rows[:parted]
}

// sightings records what the margins of a document hold.
type sightings struct {
	depths     map[sighting]float64
	wordings   map[string]int
	pages      int
	bodyHeight float64
}

// sighting is a row's wording on a page, or else by how much a number in it exceeds the page's index.
type sighting struct {
	page    int
	wording string
	offset  int
}

func recordRows(rows []row, pages int, bodyHeight float64) sightings {
	s := sightings{map[sighting]float64{}, map[string]int{}, pages, bodyHeight}
	for _, r := range rows {
		s.wordings[r.wording()]++
		for _, key := range r.sightings() {
			s.depths[key] = r.depth
		}
	}
	return s
}

// wording is the row's text without its numbers.
func (r row) wording() string {
	return strings.Join(strings.FieldsFunc(r.text, func(c rune) bool { return c == ' ' || unicode.IsDigit(c) }), " ")
}

func (r row) sightings() []sighting {
	var keys []sighting
	if wording := r.wording(); wording != "" {
		keys = append(keys, sighting{page: r.page, wording: wording})
	}
	first, _, _ := strings.Cut(r.text, " ")
	for _, end := range []string{first, r.text[strings.LastIndexByte(r.text, ' ')+1:]} {
		if number, err := strconv.Atoi(end); err == nil {
			keys = append(keys, sighting{page: r.page, offset: number - r.page})
		}
	}
	return keys
}

// isRunning reports whether a row is a page number, or comes again on pages nearby.
func (s sightings) isRunning(r row) bool {
	if isPageNumber(r.text) {
		return true
	}
	if r.height > 1.25*s.bodyHeight { // a heading or a slide's title, unless most pages have it
		return s.wordings[r.wording()] > max(s.pages/2, 1)
	}
	for _, key := range r.sightings() {
		repeats := 0
		for key.page = r.page - nearPages; key.page <= r.page+nearPages; key.page++ {
			if depth, ok := s.depths[key]; ok && key.page != r.page && math.Abs(depth-r.depth) < r.height {
				repeats++
			}
		}
		// Two numbered headings or footnotes can keep step with their pages by chance.
		if repeats > 1 || repeats == 1 && key.wording != "" {
			return true
		}
	}
	return false
}

func isPageNumber(text string) bool {
	text = strings.Trim(text, " -–—")
	return text != "" && (len(text) <= 3 && strings.Trim(text, "0123456789") == "" || len(text) <= 5 && strings.Trim(text, "ivx") == "")
}

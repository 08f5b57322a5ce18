package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/search"
)

const (
	hitColumns   = "id title language time score keywords snippet metadata type page"
	facetColumns = "facet value count"

	snippetWidth = 110
)

// facetLine is a value of a facet. In JSON Lines these follow the hits, and have no id.
type facetLine struct {
	Facet string `json:"facet"`
	search.FacetValue

	// Term is a keyword's stem.
	Term string `json:"term,omitempty"`
}

func facetLines(results search.Results) []facetLine {
	var lines []facetLine
	for _, field := range results.Fields {
		for _, value := range field.Values {
			lines = append(lines, facetLine{Facet: field.Field, FacetValue: value})
		}
	}
	for _, keyword := range results.Facets {
		lines = append(lines, facetLine{search.FacetKeyword, search.FacetValue{Value: keyword.Word, Count: keyword.Count}, keyword.Term})
	}
	return lines
}

// printResults prints the hits and then the facets. A CSV file has the facets'
// columns only if they were asked for, and each row leaves the other kind's cells empty.
func printResults(con *console, format output.Options, results search.Results, withFacets bool) error {
	if format.Format == output.Table {
		return printResultTables(con, format, results)
	}
	ofHits, ofFacets := columns(hitColumns), columns(facetColumns)
	if !withFacets {
		ofFacets = nil
	}
	w := output.New(con.out, format, slices.Concat(ofHits, ofFacets)...)
	for _, hit := range results.Hits {
		if err := w.Write(hit, append(hitCells(hit), make([]any, len(ofFacets))...)...); err != nil {
			return err
		}
	}
	for _, line := range facetLines(results) {
		if err := w.Write(line, slices.Concat(make([]any, len(ofHits)), []any{line.Facet, line.Value, line.Count})...); err != nil {
			return err
		}
	}
	return w.Close()
}

func hitCells(hit search.Hit) []any {
	var snippet string
	if len(hit.Snippets) > 0 {
		snippet = hit.Snippets[0].String()
	}
	return []any{hit.ID, hit.Title, hit.Language, hit.Time, hit.Score, words(hit.Keywords), snippet, string(hit.Metadata), hit.Type, pageCell(hit.Page)}
}

// pageCell is empty for a format without pages.
func pageCell(page int) any {
	if page == 0 {
		return nil
	}
	return page
}

func printResultTables(con *console, format output.Options, results search.Results) error {
	// A snippet is too wide for a column, so each hit gets lines of its own.
	w := output.New(con.out, format, columns("score document")...)
	for _, hit := range results.Hits {
		w.Row(hit.Score, headline(hit))
		if len(hit.Snippets) > 0 {
			w.Row(nil, "  "+marked(hit.Snippets[0]))
		}
		if len(hit.Keywords) > 0 {
			w.Row(nil, "  "+display.Truncate("keywords: "+strings.Join(words(hit.Keywords), ", "), snippetWidth))
		}
	}
	lines := facetLines(results)
	if err := w.Close(); err != nil || len(lines) == 0 {
		return err
	}
	fmt.Fprintln(con.out)
	return list(con, format, columns("facet count value"), lines, func(line facetLine) []any {
		return []any{line.Facet, line.Count, shortID(line.Value)}
	})
}

func headline(hit search.Hit) string {
	line := titled(hit.Header)
	if hit.Page > 0 {
		line += fmt.Sprintf("  page %d", hit.Page)
	}
	if hit.Dated() {
		line += "  " + hit.Time.UTC().Format(time.DateOnly)
	}
	return line
}

// marked makes a line of a snippet. It puts brackets round the matches, and starts shortly before the first.
func marked(snippet search.Snippet) string {
	const lead = 40
	var line strings.Builder
	for i, segment := range snippet {
		switch before := []rune(segment.Text); {
		case segment.Match:
			line.WriteString("[" + segment.Text + "]")
		case i == 0 && len(snippet) > 1 && len(before) > lead:
			line.WriteString("…" + string(before[len(before)-lead:]))
		default:
			line.WriteString(segment.Text)
		}
	}
	return display.Truncate(line.String(), snippetWidth)
}

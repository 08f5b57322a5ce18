package web

import (
	"context"
	"net/url"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/search"
)

// withSelection lists the parameters of a route that takes a selection.
func withSelection(others ...string) []string {
	return append([]string{"q", "match", "source", "language", "type", "metadata", "keyword", "term", "theme", "since", "until", "through"}, others...)
}

func (c *call) selection() (search.Selection, error) {
	filters := query.Filters{
		Matching: c.matching(), Sources: c.values["source"], Language: c.text("language"), Type: c.text("type"),
		Metadata: c.values["metadata"], Keywords: c.values["keyword"], Terms: c.values["term"], Bounds: c.bounds(),
	}
	selection, err := filters.Select(c.text("q"), time.Now())
	selection.Among = c.theme
	return selection, err
}

// selectionValues returns the selection's parameters without those that change nothing, so that equal selections look alike.
func (c *call) selectionValues() url.Values {
	values := url.Values{}
	for _, name := range withSelection() {
		for _, value := range c.values[name] {
			if strings.TrimSpace(value) != "" {
				values.Add(name, value)
			}
		}
	}
	if match, err := c.matching().Mode(); err == nil && (match == search.MatchAll || !values.Has("q")) {
		values.Del("match")
	}
	return values
}

func (c *call) bounds() query.Bounds {
	return query.Bounds{Since: c.text("since"), Until: c.text("until"), Through: c.text("through")}
}

func (c *call) matching() query.Matching { return query.Matching{Match: c.text("match")} }

func answerSearch(ctx context.Context, c *call) (any, error) {
	selection, err := c.selection()
	if err != nil {
		return nil, err
	}
	listing := query.Listing{Sort: c.text("sort"), Facets: c.values["facets"]}
	q, err := listing.Query(selection, c.number("offset", 0), c.number("limit", 0))
	if err != nil {
		return nil, err
	}
	q.Mark = c.text("mark")
	results, err := c.explorer.Search(ctx, q)
	if err != nil {
		return nil, err
	}
	return c.logSearch(results), nil
}

func answerTimeline(ctx context.Context, c *call) (any, error) {
	selection, err := c.selection()
	if err != nil {
		return nil, err
	}
	return c.explorer.Timeline(ctx, selection)
}

func answerText(ctx context.Context, c *call) (any, error) {
	match, err := c.matching().Mode()
	if err != nil {
		return nil, err
	}
	if c.values.Has("at") && c.values.Has("from") {
		return nil, search.BadQuery("at and from both say where to read; give one of them")
	}
	q := search.PieceQuery{
		ID: c.text("id"), Text: c.text("q"), Match: match, Page: c.number("page", 0), From: c.number("at", c.number("from", 0)),
		Size: c.number("size", 0), Part: c.values.Has("at"), Quick: c.text("quick") == "true",
	}
	if q.Size > search.DefaultPieceBytes && q.Size <= search.MaxPieceBytes {
		if err := c.reserve(ctx, pieceCost*int64(q.Size)); err != nil {
			return nil, err
		}
	}
	return c.explorer.Piece(ctx, q)
}

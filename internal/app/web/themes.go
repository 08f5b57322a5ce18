package web

import (
	"context"

	"github.com/termflow/termflow/internal/corpus/query"
)

func answerThemes(ctx context.Context, c *call) (any, error) {
	selection, err := c.selection()
	if err != nil {
		return nil, err
	}
	q := query.ThemeQuery{Selection: selection, Count: c.number("count", 0), WithIDs: c.text("documents") == "true"}
	return c.explorer.Themes(ctx, q, c.reserve)
}

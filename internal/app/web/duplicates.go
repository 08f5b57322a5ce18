package web

import (
	"context"

	"github.com/termflow/termflow/internal/corpus/query"
)

// duplicatesBytes bounds the ids of one answer. As JSON they take several times that at worst.
const duplicatesBytes = replyBytes / 8

func answerDuplicates(ctx context.Context, c *call) (any, error) {
	selection, err := c.selection()
	if err != nil {
		return nil, err
	}
	threshold, err := query.ParseThreshold(c.text("threshold"))
	if err != nil {
		return nil, err
	}
	q := query.DuplicatesQuery{Selection: selection, Threshold: threshold, Limit: c.number("limit", 0), MaxBytes: duplicatesBytes}
	return c.explorer.Duplicates(ctx, q, c.reserve)
}

package web

import (
	"context"
	"fmt"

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
	compute := func(ctx context.Context, explorer *query.Explorer, reserve query.Reserve) (any, int64, error) {
		found, err := explorer.Duplicates(ctx, q, reserve)
		bytes := bytesOf(found.Notes)
		for _, group := range found.Groups {
			bytes += bytesOf(group.IDs, []string{group.Title})
		}
		return found, bytes, err
	}
	key := c.keyOf("duplicates", fmt.Sprintf("threshold=%v&limit=%d&%s", q.Threshold, q.Limit, c.selectionValues().Encode()))
	answer, err := c.recallForReply(ctx, slowQuestion{key: key, version: c.versionOf(selection), compute: compute})
	found, _ := answer.Value.(query.Duplicates)
	found.Notes, found.Stale = notesOf(answer, found.Notes), answer.Stale
	return found, err
}

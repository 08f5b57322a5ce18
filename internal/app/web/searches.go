package web

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/search"
)

const defaultQueries = 20

// answerSearches reads the log again only if the joiner has written to it, or a period such as 7d has moved.
func answerSearches(ctx context.Context, c *call) (any, error) {
	limit := cmp.Or(c.number("limit", 0), defaultQueries)
	_, limitErr := search.NormalizeLimit(limit)
	q, boundsErr := c.bounds().Searches(limit, time.Now())
	if err := cmp.Or(limitErr, boundsErr); err != nil {
		return nil, err
	}
	log, err := c.explorer.SearchLog(ctx)
	if err != nil {
		return nil, err
	}
	answer, err := c.recallForReply(ctx, slowQuestion{
		key:     c.keyOf("searches", fmt.Sprintf("log=%s&limit=%d&%s", log.ID, limit, c.selectionValues().Encode())),
		version: func(context.Context) string { return fmt.Sprint(log.Ends, q.Since.UTC(), q.Until.UTC()) },
		compute: func(ctx context.Context, explorer *query.Explorer, reserve query.Reserve) (any, int64, error) {
			found, err := explorer.Searches(ctx, q, reserve)
			return found, bytesOfSearches(found), err
		},
	})
	found, _ := answer.Value.(query.Searches)
	found.Waiting, found.Stale = log.Waiting, answer.Stale
	return found, err
}

func bytesOfSearches(found query.Searches) int64 {
	bytes := bytesOf()
	for _, row := range slices.Concat(found.Commonest, found.EmptyQueries, found.Unopened) {
		texts := []string{row.Query}
		for _, next := range row.Next {
			texts = append(texts, next.Query)
		}
		bytes += bytesOf(texts)
	}
	return bytes
}

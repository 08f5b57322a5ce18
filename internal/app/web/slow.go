package web

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/platform/memo"
	"github.com/termflow/termflow/internal/search"
)

// The answers that read every selected document or logged search are kept, up to keptBytes.
const keptBytes = 64 << 20

// slowQuestion is one of those.
type slowQuestion struct {
	key string
	// version stands for all that the answer comes from. It is "" if that is unknown.
	version func(context.Context) string
	compute func(context.Context, *query.Explorer, query.Reserve) (value any, bytes int64, err error)
}

// recall answers from memory if the version is as it was. The caller must hold neither a turn nor
// memory: the computation takes its own, since it serves other requests too and may outlast this one.
func (c *call) recall(ctx context.Context, q slowQuestion) (memo.Answer, error) {
	s := c.server
	compute := func(ctx context.Context) (any, int64, error) { return s.compute(ctx, q) }
	return s.kept.Answer(ctx, memo.Question{Key: q.key, Version: q.version(ctx), Compute: compute})
}

// compute ends if the corpus is removed meanwhile.
func (s *Server) compute(ctx context.Context, q slowQuestion) (value any, bytes int64, err error) {
	ctx, endTurn, err := s.budgets.reads.turns.Take(ctx)
	if err != nil {
		return nil, 0, err
	}
	defer endTurn()
	own := holding{budgets: s.budgets}
	defer own.release()
	err = s.corpus.Use(ctx, func(ctx context.Context, explorer *query.Explorer) (err error) {
		value, bytes, err = q.compute(ctx, explorer, own.reserve)
		return err
	})
	return value, bytes, err
}

// keyOf names a question together with its corpus, since another may take that one's place.
func (c *call) keyOf(route, parameters string) string {
	return c.explorer.CorpusID() + "/" + route + "?" + parameters
}

// recallForReply is recall for a request that is at work, and will send the answer.
func (c *call) recallForReply(ctx context.Context, q slowQuestion) (memo.Answer, error) {
	const encoding = 3 // times its size, as JSON in a growing buffer
	c.endTurn()
	c.working.Release()
	answer, err := c.recall(ctx, q)
	if err != nil {
		return answer, err
	}
	return answer, c.reserve(ctx, encoding*answer.Bytes)
}

// versionOf stands for the corpus, and for what a selection's parameters leave open: a time ago, and a theme's documents.
// It is unknown during an outage, which need not keep the question from being answered.
func (c *call) versionOf(selection search.Selection) func(context.Context) string {
	return func(ctx context.Context) string {
		revision, err := c.explorer.Revision(ctx)
		if err != nil || revision == "" {
			return ""
		}
		digest := sha256.New()
		fmt.Fprintln(digest, revision, selection.Since.UTC(), selection.Until.UTC(), selection.Among)
		return string(digest.Sum(nil))
	}
}

// notesOf adds to an answer's notes that it is stale, if it is.
func notesOf(answer memo.Answer, notes []string) []string {
	if !answer.Stale {
		return notes
	}
	return append(slices.Clip(notes), "This was worked out before the corpus last changed; ask again in a while for the new answer.")
}

// bytesOf is the memory of some texts, and of the struct that has them.
func bytesOf(lists ...[]string) int64 {
	const perStruct, perText = 256, 32
	bytes := perStruct
	for _, list := range lists {
		for _, text := range list {
			bytes += perText + len(text)
		}
	}
	return int64(bytes)
}

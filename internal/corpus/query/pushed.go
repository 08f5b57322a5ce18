package query

import (
	"context"
	"errors"
	"slices"

	"github.com/termflow/termflow/internal/pipeline/progress"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/parallel"
	"github.com/termflow/termflow/internal/search"
)

// Tags is a document's keywords, as of a corpus of N documents.
type Tags struct {
	Title    string           `json:"title"`
	Type     string           `json:"type"`
	Language string           `json:"language"`
	N        int64            `json:"n"`
	Keywords []search.Keyword `json:"keywords"`
	Phrases  []search.Keyword `json:"phrases,omitempty"`
}

// AwaitStored waits until searches see what the inbox holds now for some ids, and returns their tags. Those are
// nil for an id that has no document by then. Without an index at hand it waits only until they can be scored.
func (e *Explorer) AwaitStored(ctx context.Context, ids []string) (tags []*Tags, err error) {
	// The first push can come before the services have begun an epoch.
	err = progress.Poll(ctx, func() (bool, error) {
		tags, err = withEpoch(ctx, e, func(ctx context.Context, active *epoch) ([]*Tags, error) { return e.awaitTags(ctx, active, ids) })
		if errors.Is(err, settings.ErrNoEpoch) {
			return false, nil
		}
		return true, err
	})
	return tags, err
}

func (e *Explorer) awaitTags(ctx context.Context, active *epoch, ids []string) ([]*Tags, error) {
	w, err := e.newWaiter(ctx, active)
	if err != nil {
		return nil, err
	}
	var partitions []int
	for _, id := range ids {
		partitions = append(partitions, record.PartitionOf(id, len(active.vectors)))
	}
	slices.Sort(partitions)
	if err := e.corpus.Pipeline.Progress.AwaitPassage(ctx, active.Number, w.indexer, slices.Compact(partitions)); err != nil {
		return nil, err
	}
	// A bulk load may still hold back its share of the frequencies, or the scores of an earlier push of the same content.
	const atOnce = 8
	tags, done := make([]*Tags, len(ids)), make([]bool, len(ids))
	return tags, progress.Poll(ctx, func() (bool, error) {
		if current, err := w.refresh(ctx); !current || err != nil {
			return false, err
		}
		err := parallel.Each(ctx, len(ids), atOnce, func(ctx context.Context, i int) (err error) {
			if !done[i] {
				tags[i], err = w.tags(ctx, ids[i])
				done[i] = tags[i] == nil || tags[i].N > 0
			}
			return err
		})
		return !slices.Contains(done, false), err
	})
}

// waiter reads tags from the index, or else scores them from the topics.
type waiter struct {
	*Explorer

	epoch   *epoch
	indexer topology.Indexer
	reader  search.Reader // nil with NoIndexer
}

func (e *Explorer) newWaiter(ctx context.Context, active *epoch) (*waiter, error) {
	w := &waiter{Explorer: e, epoch: active}
	indexer, err := e.corpus.Indexer(ctx)
	if err != nil || indexer == topology.NoIndexer || !e.corpus.CanReach(indexer) {
		return w, err
	}
	w.indexer = indexer
	w.reader, err = e.index(ctx)
	return w, err
}

// refresh brings what tags reads up to date, unless readers still see an earlier epoch.
func (w *waiter) refresh(ctx context.Context) (current bool, err error) {
	if w.reader == nil {
		return useEpoch(ctx, w.epoch, func(context.Context, *epoch) (bool, error) { return true, nil })
	}
	return w.corpus.Searchable(ctx, w.epoch.Epoch)
}

// tags returns nil if there is no such document, and an N of 0 if it is not scored yet.
func (w *waiter) tags(ctx context.Context, id string) (tags *Tags, err error) {
	if w.reader == nil {
		tags, err = w.scoredNow(ctx, id)
	} else {
		var d search.Detail
		d, err = w.reader.Get(ctx, id)
		tags = &Tags{d.Title, d.Type, d.Language, d.N, listed(d.Keywords), d.Phrases}
	}
	if errors.Is(err, search.ErrNotFound) {
		return nil, nil //nolint:nilnil // absence is an answer here
	}
	return tags, err
}

func (w *waiter) scoredNow(ctx context.Context, id string) (*Tags, error) {
	scoring, err := w.corpus.Scoring(ctx, w.epoch.Epoch)
	if err != nil {
		return nil, err
	}
	explained, err := w.epoch.explainDocument(ctx, id, scoring.Top, Unlimited)
	tags := &Tags{explained.Title, explained.Type, explained.Language, explained.N, published(explained.Keywords), published(explained.Phrases)}
	if slices.ContainsFunc(tags.Keywords, func(k search.Keyword) bool { return k.DF == 0 }) {
		tags.N = 0 // the frequencies do not count it yet
	}
	return tags, err
}

func published(explained []ExplainedKeyword) []search.Keyword {
	keywords := make([]search.Keyword, len(explained))
	for i, k := range explained {
		keywords[i] = search.Keyword{Term: k.Term, Word: k.Word, Count: int64(k.Count), DF: k.DF, Score: k.Score}
	}
	return keywords
}

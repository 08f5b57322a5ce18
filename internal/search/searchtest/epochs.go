package searchtest

import (
	"errors"

	"github.com/termflow/termflow/internal/search"
)

func (f *fixture) hasEpochs(want ...search.Epoch) {
	f.Helper()
	got, err := f.index.Epochs(f.Context())
	f.must(err)
	for i := range want {
		want[i].Format = search.Format
	}
	f.equal("epochs", got, want)
}

func (f *fixture) hasNoIndex() {
	f.Helper()
	ctx := f.Context()
	_, err := f.index.Search(ctx, search.Query{Selection: search.Selection{Text: "whale"}})
	f.is("Search", err, search.ErrNoIndex)
	_, err = f.index.Get(ctx, "a")
	f.is("Get", err, search.ErrNoIndex)
	_, err = f.index.Similar(ctx, "a", 0)
	f.is("Similar", err, search.ErrNoIndex)
	_, err = f.index.Counts(ctx)
	f.is("Counts", err, search.ErrNoIndex)
}

func epochs(f *fixture) {
	ctx := f.Context()
	f.must(f.index.Ping(ctx))
	f.hasEpochs()
	f.hasNoIndex()
	f.must(f.index.Drop(ctx, 1))

	f.must(f.index.Prepare(ctx, 1, stamp))
	f.write(document(0, english("a"), "old whale"), keywords(0, english("a"), keyword("old", 1)))
	f.must(f.index.Prepare(ctx, 1, stamp))
	f.hasEpochs(search.Epoch{Number: 1, Stamp: stamp, Complete: true})
	f.hasNoIndex()

	resettled := search.Stamp{PipelineID: stamp.PipelineID, Settings: "plain"}
	for _, other := range []search.Stamp{resettled, {PipelineID: "pipeline-b", Settings: stamp.Settings}} {
		err := f.index.Prepare(ctx, 1, other)
		if mismatch, ok := errors.AsType[*search.MismatchError](err); !ok || mismatch.Have != stamp || mismatch.Want != other {
			f.Errorf("Prepare with %v: got %v, want a MismatchError with both stamps", other, err)
		}
	}

	f.must(f.index.Activate(ctx, 1))
	f.must(f.index.Activate(ctx, 1))
	f.must(f.index.Prepare(ctx, 10, resettled))
	f.writeTo(10, document(0, english("b"), "new whale"), keywords(0, english("b"), keyword("new", 1)))
	f.is("activating an unknown epoch", f.index.Activate(ctx, 2), search.ErrIndexLost)
	f.finds(search.Query{Selection: search.Selection{Text: "whale"}}, "a")
	f.finds(search.Query{}, "a")

	f.must(f.index.Activate(ctx, 10))
	f.finds(search.Query{Selection: search.Selection{Text: "whale"}}, "b")
	f.finds(search.Query{}, "b")
	tenth := search.Epoch{Number: 10, Stamp: resettled, Active: true, Complete: true}
	f.hasEpochs(search.Epoch{Number: 1, Stamp: stamp, Complete: true}, tenth)

	f.must(f.index.Drop(ctx, 1))
	f.hasEpochs(tenth)
	f.finds(search.Query{Selection: search.Selection{Text: "whale"}}, "b")
	f.must(f.index.Drop(ctx, 10))
	f.hasEpochs()
	f.hasNoIndex()
}

func lostIndex(f *fixture) {
	ctx := f.Context()
	ops := []search.Op{document(1, english("a"), "whale"), keywords(1, english("a"), keyword("whale", 1))}
	writeFails := func(want ...search.WriteState) {
		f.Helper()
		outcomes, err := f.index.Write(ctx, 1, ops)
		f.is("Write", err, search.ErrIndexLost)
		f.equal("statuses", []search.WriteState{outcomes[0].State, outcomes[1].State}, want)
	}
	writeFails(search.Retryable, search.Retryable)
	f.hasEpochs()

	f.start()
	f.write(ops...)
	f.write(vector(1, english("a"), "whale"), vector(1, english("b"), "whale"))
	f.must(f.index.Lose(1, search.KindKeywords))
	writeFails(search.Done, search.Retryable)
	writeFails(search.Done, search.Retryable) // the first made no index
	f.hasEpochs(search.Epoch{Number: 1, Stamp: stamp, Active: true})
	f.hasNoIndex()
	f.is("Refresh", f.index.Refresh(ctx, 1), search.ErrIndexLost)
	f.is("Activate", f.index.Activate(ctx, 1), search.ErrIndexLost)
	f.is("Scan", f.index.Scan(ctx, 1, search.KindKeywords, func(search.Entry) error { return nil }), search.ErrIndexLost)

	f.must(f.index.Prepare(ctx, 1, stamp))
	f.hasEpochs(search.Epoch{Number: 1, Stamp: stamp, Complete: true})
	f.equal("entries left", []int{len(f.scan(search.KindDocuments)), len(f.scan(search.KindKeywords))}, []int{1, 0})

	// An epoch that has lost its vectors must not pass for one of format 1, which never had any.
	f.must(f.index.Activate(ctx, 1))
	f.write(ops...)
	f.must(f.index.Lose(1, search.KindVectors))
	f.hasEpochs(search.Epoch{Number: 1, Stamp: stamp, Active: true})
	f.is("Refresh", f.index.Refresh(ctx, 1), search.ErrIndexLost)
	_, err := f.index.Similar(ctx, "a", 0)
	f.is("Similar", err, search.ErrNoIndex)
	_, err = f.index.Compare(ctx, search.Comparison{Spikes: true})
	f.is("Compare", err, search.ErrNoIndex)
}

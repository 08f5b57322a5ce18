package model

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/services/tfidf/exporter"
)

// checkExport compares the exported documents with the index, which check compares with a recount.
func (w *world) checkExport() {
	w.settle() // once more, since an epoch is exported only when it is active
	exported := map[string]exporter.Document{}
	w.must(w.pipeline.Records.ReadAll(w.ctx, w.pipeline.Topic(topology.DocumentKeywords), func(record kafka.Record) error {
		if delete(exported, string(record.Key)); record.Value == nil {
			return nil
		}
		var document exporter.Document
		err := json.Unmarshal(record.Value, &document)
		exported[string(record.Key)] = document
		return err
	}))
	same := func(got exporter.Keyword, want search.Keyword) bool {
		return got == exporter.Keyword{Word: want.Word, Term: want.Term, Count: want.Count, Score: want.Score}
	}
	w.must(w.index.Scan(w.ctx, w.epoch.Number, search.KindKeywords, func(want search.Entry) error {
		got := exported[want.ID]
		if got.ID != want.ID || got.Title != want.Title || !slices.EqualFunc(got.Keywords, want.Keywords, same) || !slices.EqualFunc(got.Phrases, want.Phrases, same) {
			w.t.Errorf("the export has %+v, want %+v", got, want)
		}
		delete(exported, want.ID)
		return nil
	}))
	if len(exported) > 0 {
		w.t.Errorf("the export still has %v", slices.Sorted(maps.Keys(exported)))
	}
}

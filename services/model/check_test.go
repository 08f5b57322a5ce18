package model

import (
	"maps"
	"path/filepath"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/shares"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/testkit/naive"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/indexer"
)

// check compares everything that is published with a batch recount.
func (w *world) check() {
	texts := map[string]string{}
	for name, rows := range w.files {
		for row, text := range rows {
			texts[record.RowID("file://"+filepath.Join(w.docs, name), row)] = text
		}
	}
	want := naive.New(texts)
	want.TF, want.IDF, want.Norm = w.epoch.Analysis.GetTf(), w.epoch.Analysis.GetIdf(), w.epoch.Analysis.GetNorm()
	phrases := w.phrasesOf(texts)
	w.checkFrequencies(frequency.Terms, want)
	w.checkFrequencies(frequency.Phrases, phrases.Recount)
	for where, published := range map[string]scores{"topic": w.scoresInTopic(), "index": w.scoresInIndex()} {
		if err := want.Check(published.keywords, w.scoring.Top, w.scoring.Tolerance); err != nil {
			w.t.Errorf("scores in the %s:\n%v", where, err)
		}
		w.checkPhrases(where, published.phrases, phrases)
	}
	w.checkTexts(texts)
	w.checkTotals(len(texts))
	w.checkVectors(frequency.Terms, want)
	w.checkVectors(frequency.Phrases, phrases.Recount)
	w.must(w.pipeline.Records.ReadAll(w.ctx, w.pipeline.Topic(topology.DeadLetters), func(letter kafka.Record) error {
		w.t.Errorf("%s was dead-lettered: %s", letter.Key, letter.Header(kafka.HeaderMessage))
		return nil
	}))
	if w.t.Failed() {
		w.t.FailNow()
	}
}

// checkTotals holds the totals that the loader has committed to a recount of the manifest.
func (w *world) checkTotals(documents int) {
	view := w.pipeline.NewManifestView()
	committed, err := view.Summarize(w.ctx)
	w.must(err)
	for id := range view.All() {
		w.t.Fatalf("the totals took a copy of the manifest, with %s", id)
	}
	recounted, err := view.SummarizePart(w.ctx, func(string) bool { return true }, func(string, *pb.ManifestEntry) {})
	w.must(err)
	if committed.Totals != recounted.Totals || committed.Documents != int64(documents) {
		w.t.Errorf("the totals of %d documents are %+v, and recounted %+v", documents, committed.Totals, recounted.Totals)
	}
}

func (w *world) checkFrequencies(kind frequency.Unit, want *naive.Recount) {
	table := shares.NewFollower(w.pipeline, w.epoch.Number)
	w.must(table.Load(w.ctx))
	got := map[string]int{}
	table.View(func(corpus frequency.View) {
		corpus.Each(kind, func(term string, df int64) { got[term] = int(df) })
	})
	state := table.State()
	if int(state.Documents) != len(want.Documents) || kind == frequency.Terms && int(state.Vocabulary) != len(want.DF) || !maps.Equal(got, want.DF) {
		w.t.Errorf("frequencies: got %+v %v, want N=%d %v", state, got, len(want.Documents), want.DF)
	}
}

// scores holds what is published, by document.
type scores struct {
	keywords map[string][]naive.Keyword
	phrases  map[string][]search.Keyword
}

func newScores() scores { return scores{map[string][]naive.Keyword{}, map[string][]search.Keyword{}} }

func (s scores) put(id string, keywords, phrases []search.Keyword) {
	s.keywords[id], s.phrases[id] = nil, phrases
	for _, k := range keywords {
		s.keywords[id] = append(s.keywords[id], naive.Keyword{Term: k.Term, Count: int(k.Count), DF: int(k.DF), Score: k.Score})
	}
}

func (w *world) scoresInTopic() scores {
	published := newScores()
	w.must(w.pipeline.Records.ReadAll(w.ctx, w.pipeline.EpochTopic(w.epoch.Number, topology.Scores), func(record kafka.Record) error {
		id := string(record.Key)
		if delete(published.keywords, id); record.Value == nil {
			return nil
		}
		return w.pipeline.Payloads.With(w.ctx, record, func(payload []byte) error {
			scored := &pb.Scores{}
			err := proto.Unmarshal(payload, scored)
			published.put(id, indexer.Keywords(scored.GetKeywords()), indexer.Keywords(scored.GetPhrases()))
			return err
		})
	}))
	return published
}

func (w *world) scoresInIndex() scores {
	published := newScores()
	w.must(w.index.Scan(w.ctx, w.epoch.Number, search.KindKeywords, func(entry search.Entry) error {
		published.put(entry.ID, entry.Keywords, entry.Phrases)
		return nil
	}))
	return published
}

func (w *world) checkTexts(texts map[string]string) {
	got, want := map[string]string{}, map[string]string{}
	for id, text := range texts {
		want[id] = search.HashText(text)
	}
	w.must(w.index.Scan(w.ctx, w.epoch.Number, search.KindDocuments, func(entry search.Entry) error {
		got[entry.ID] = entry.TextHash
		return nil
	}))
	if !maps.Equal(got, want) {
		w.t.Errorf("texts in the index: got %v, want %v", got, want)
	}
}

func (w *world) checkVectors(unit frequency.Unit, want *naive.Recount) {
	got := map[string]map[string]int{}
	w.must(w.index.Scan(w.ctx, w.epoch.Number, search.KindVectors, func(entry search.Entry) error {
		got[entry.ID] = map[string]int{}
		for _, term := range entry.Vector.Of(unit) {
			got[entry.ID][term.Term] = term.Count
		}
		return nil
	}))
	if !maps.EqualFunc(got, want.Documents, maps.Equal) {
		w.t.Errorf("vectors in the index: got %v, want %v", got, want.Documents)
	}
}

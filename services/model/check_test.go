package model

import (
	"maps"
	"path/filepath"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/frequency"
	"github.com/termflow/termflow/internal/message"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/stream"
	"github.com/termflow/termflow/internal/testkit/naive"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// check compares everything that is published with a batch recount.
func (w *world) check() {
	texts := map[string]string{}
	for name, rows := range w.files {
		for row, text := range rows {
			texts[message.RowID("file://"+filepath.Join(w.docs, name), row)] = text
		}
	}
	want := naive.New(texts)
	want.TF, want.IDF, want.Norm = w.epoch.Analysis.GetTf(), w.epoch.Analysis.GetIdf(), w.epoch.Analysis.GetNorm()
	w.checkFrequencies(want)
	for where, published := range map[string]map[string][]naive.Keyword{"topic": w.scoresInTopic(), "index": w.scoresInIndex()} {
		if err := want.Check(published, w.scoring.Top, w.scoring.Tolerance); err != nil {
			w.t.Errorf("scores in the %s:\n%v", where, err)
		}
	}
	w.checkTexts(texts)
	w.must(w.pipeline.ReadAll(w.ctx, w.pipeline.Topic(pipeline.DeadLetters), func(letter stream.Record) error {
		w.t.Errorf("%s was dead-lettered: %s", letter.Key, letter.Header(stream.HeaderMessage))
		return nil
	}))
	if w.t.Failed() {
		w.t.FailNow()
	}
}

func (w *world) checkFrequencies(want *naive.Corpus) {
	table := frequency.NewFollower(w.pipeline, 1)
	w.must(table.Load(w.ctx))
	got := map[string]int{}
	table.View(func(corpus frequency.Corpus) {
		corpus.Each(frequency.Terms, func(term string, df int64) { got[term] = int(df) })
	})
	if state := table.State(); int(state.Documents) != len(want.Documents) || int(state.Vocabulary) != len(want.DF) || !maps.Equal(got, want.DF) {
		w.t.Errorf("frequencies: got %+v %v, want N=%d %v", state, got, len(want.Documents), want.DF)
	}
}

func (w *world) scoresInTopic() map[string][]naive.Keyword {
	published := map[string][]naive.Keyword{}
	w.must(w.pipeline.ReadAll(w.ctx, w.pipeline.EpochTopic(1, pipeline.Scores), func(record stream.Record) error {
		id := string(record.Key)
		if delete(published, id); record.Value == nil {
			return nil
		}
		return w.pipeline.WithPayload(w.ctx, record, func(payload []byte) error {
			scores := &pb.Scores{}
			err := proto.Unmarshal(payload, scores)
			published[id] = nil
			for _, k := range scores.GetKeywords() {
				published[id] = append(published[id], naive.Keyword{Term: k.GetTerm(), Count: int(k.GetCount()), DF: int(k.GetDf()), Score: k.GetScore()})
			}
			return err
		})
	}))
	return published
}

func (w *world) scoresInIndex() map[string][]naive.Keyword {
	published := map[string][]naive.Keyword{}
	w.must(w.index.Scan(w.ctx, 1, search.KindKeywords, func(entry search.Entry) error {
		published[entry.ID] = nil
		for _, k := range entry.Keywords {
			published[entry.ID] = append(published[entry.ID], naive.Keyword{Term: k.Term, Count: int(k.Count), DF: int(k.DF), Score: k.Score})
		}
		return nil
	}))
	return published
}

func (w *world) checkTexts(texts map[string]string) {
	got, want := map[string]string{}, map[string]string{}
	for id, text := range texts {
		want[id] = search.HashText(text)
	}
	w.must(w.index.Scan(w.ctx, 1, search.KindDocuments, func(entry search.Entry) error {
		got[entry.ID] = entry.TextHash
		return nil
	}))
	if !maps.Equal(got, want) {
		w.t.Errorf("texts in the index: got %v, want %v", got, want)
	}
}

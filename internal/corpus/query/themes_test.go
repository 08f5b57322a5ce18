package query

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/ranking/themes"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/testkit/planted"
)

// wordLists is an index of documents by id. One without a list has no vector yet.
type wordLists struct {
	search.Reader

	words map[string][]string
	reads int
}

func (w *wordLists) Search(context.Context, search.Query) (search.Results, error) {
	return search.Results{Total: int64(len(w.words))}, nil
}

func (w *wordLists) Select(context.Context, search.Selection) (search.Selected, error) {
	return search.Selected{IDs: slices.Sorted(maps.Keys(w.words))}, nil
}

func (w *wordLists) Vectors(_ context.Context, ids []string, visit func(*search.Vector) error) (err error) {
	for _, id := range slices.Backward(ids) {
		w.reads++
		if words := w.words[id]; words != nil && err == nil {
			err = visit(&search.Vector{Header: search.Header{ID: id, Title: "Of " + id}, Terms: planted.Terms(words)})
		}
	}
	return err
}

func TestThemesOfASampleCoverTheSelection(t *testing.T) {
	sizes := []int{themes.MaxSample, 2000, 500}
	index := &wordLists{words: map[string][]string{"empty": {}, "new": nil}}
	for i, text := range planted.Texts(sizes...) {
		index.words[fmt.Sprint(planted.Prefix(text.Topic), i)] = text.Words
	}
	finder, reported := NewFinder(index), map[string]int{}
	finder.Progress = func(step string, done, _ int) { reported[step] = done }
	answer, err := finder.Themes(t.Context(), ThemeQuery{Count: 3}, Unlimited)
	if reported["finding themes"] < themes.MaxSample-500 || reported["assigning documents"] != 2500 {
		t.Errorf("the progress ends at %v", reported)
	}
	if err != nil || len(answer.Themes) != 4 || answer.Sample != themes.MaxSample || answer.Documents != len(index.words) || index.reads != len(index.words) {
		t.Fatalf("%d themes in %d of %d documents, from %d reads: %v", len(answer.Themes), answer.Sample, answer.Documents, index.reads, err)
	}
	for topic, theme := range answer.Themes[:3] {
		isOther := func(id string) bool { return !strings.HasPrefix(id, planted.Prefix(topic)) }
		if theme.Theme != topic+1 || theme.Size != sizes[topic] || len(theme.IDs) != theme.Size || slices.ContainsFunc(theme.IDs, isOther) {
			t.Errorf("topic %d is theme %d, with the size %d and %d ids", topic, theme.Theme, theme.Size, len(theme.IDs))
		}
		if example := theme.Examples[0]; isOther(theme.Words[0]) || isOther(example.ID) || example.Title != "Of "+example.ID {
			t.Errorf("topic %d is described by %q and %v", topic, theme.Words, theme.Examples)
		}
	}
	if last := answer.Themes[3]; last.Theme != 0 || last.Size != 2 || !slices.Equal(last.IDs, []string{"empty", "new"}) || len(answer.Notes) != 1 {
		t.Errorf("the last theme is %+v, and the notes are %q", last, answer.Notes)
	}
}

func TestThemesReadNothingWithoutMemory(t *testing.T) {
	index, refused := &wordLists{words: map[string][]string{"a": {"whale"}}}, errors.New("no memory")
	_, err := NewFinder(index).Themes(t.Context(), ThemeQuery{}, func(context.Context, int64) error { return refused })
	if !errors.Is(err, refused) || index.reads > 0 {
		t.Errorf("got %v after %d reads", err, index.reads)
	}
}

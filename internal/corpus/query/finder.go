// Package query answers people's questions about a corpus. The commands and
// the API both print what it returns, so they cannot disagree.
//
// A Finder answers from the search index. An Explorer adds what only the topics
// know: live frequencies, whole term vectors and the state of the pipeline.
package query

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/search"
)

// Finder answers from the search index. It is safe for concurrent use.
type Finder struct {
	// Progress may be set before the first question.
	Progress Progress

	index func(context.Context) (search.Reader, error)
}

// NewFinder returns a finder over an open index.
func NewFinder(index search.Reader) *Finder {
	return &Finder{index: func(context.Context) (search.Reader, error) { return index, nil }}
}

// Search finds documents by their text and by filters.
func (f *Finder) Search(ctx context.Context, query search.Query) (search.Results, error) {
	index, err := f.index(ctx)
	if err != nil {
		return search.Results{}, err
	}
	results, err := index.Search(ctx, query)
	if err == nil && results.Total == 0 {
		var notes []string
		notes, err = unknownValues(ctx, index, query.Selection)
		results.Notes = append(results.Notes, notes...)
	}
	results.Hits = listed(results.Hits)
	for i := range results.Hits {
		complete(&results.Hits[i])
	}
	for i, field := range results.Fields {
		results.Fields[i].Values = listed(field.Values)
	}
	return results, err
}

// Timeline counts a selection's documents by their time.
func (f *Finder) Timeline(ctx context.Context, selection search.Selection) (search.Timeline, error) {
	index, err := f.index(ctx)
	if err != nil {
		return search.Timeline{}, err
	}
	timeline, err := index.Timeline(ctx, selection)
	timeline.Buckets = listed(timeline.Buckets)
	return timeline, err
}

// unknownValues explains the filters that no document can pass.
func unknownValues(ctx context.Context, index search.Reader, selection search.Selection) ([]string, error) {
	notes, err := unknownChoices(ctx, index, selection)
	for i := 0; err == nil && i < len(selection.Terms); i++ {
		var holders search.Results
		holders, err = index.Search(ctx, search.Query{Selection: search.Selection{Terms: selection.Terms[i : i+1]}, Limit: 1})
		if holders.Total == 0 {
			notes = append(notes, fmt.Sprintf("No document has the term %.60q; a term is a stem, which `termflow term WORD` shows.", selection.Terms[i]))
		}
	}
	return notes, err
}

// unknownChoices explains a filter such as --type pfd or --language english.
func unknownChoices(ctx context.Context, index search.Reader, selection search.Selection) ([]string, error) {
	if selection.Type+selection.Language == "" {
		return nil, nil
	}
	corpus, err := index.Search(ctx, search.Query{Limit: 1, FacetFields: []string{search.FacetType, search.FacetLanguage}})
	lists := map[string]string{search.FacetType: selection.Type, search.FacetLanguage: selection.Language}
	var notes []string
	for _, field := range corpus.Fields {
		var values []string
		for _, value := range field.Values {
			values = append(values, value.Value)
		}
		chosen, whole := search.Choices(lists[field.Field]), len(values) > 0 && len(values) < search.FacetValues
		if whole && len(chosen) > 0 && !slices.ContainsFunc(chosen, func(choice string) bool { return slices.Contains(values, choice) }) {
			notes = append(notes, fmt.Sprintf("No document has the %s %.60q; the corpus has %s.", field.Field, lists[field.Field], strings.Join(values, ", ")))
		}
	}
	return notes, err
}

// Document returns what the index holds on one document.
func (f *Finder) Document(ctx context.Context, id string) (search.Detail, error) {
	index, err := f.index(ctx)
	if err != nil {
		return search.Detail{}, err
	}
	return lookUp(id, func(id string) (search.Detail, error) {
		detail, err := index.Get(ctx, id)
		detail.Metadata, detail.Keywords = object(detail.Metadata), listed(detail.Keywords)
		return detail, err
	})
}

// Neighbors is the documents most like one, best first.
type Neighbors struct {
	ID   string            `json:"id"`
	Hits []search.Neighbor `json:"hits"`
}

// Similar ranks other documents by the cosine of their whole TF-IDF vectors.
func (f *Finder) Similar(ctx context.Context, id string, limit int) (Neighbors, error) {
	index, err := f.index(ctx)
	if err != nil {
		return Neighbors{}, err
	}
	return lookUp(id, func(id string) (Neighbors, error) {
		hits, err := index.Similar(ctx, id, limit)
		for i := range hits {
			complete(&hits[i].Hit)
		}
		return Neighbors{ID: id, Hits: listed(hits)}, err
	})
}

// Counts describes the indexed documents as a whole.
func (f *Finder) Counts(ctx context.Context) (search.Counts, error) {
	index, err := f.index(ctx)
	if err != nil {
		return search.Counts{}, err
	}
	counts, err := index.Counts(ctx)
	if counts.Languages == nil {
		counts.Languages = map[string]int64{}
	}
	return counts, err
}

type notFoundError struct{ id string }

func (e notFoundError) Unwrap() error { return search.ErrNotFound }
func (e notFoundError) Error() string {
	return fmt.Sprintf("the corpus has no document %q; give a loaded file's path or an id that a search shows, or wait if it is new", e.id)
}

// lookUp tries what a person may mean by an id: the text itself, since that of
// a foreign document can be anything, and then a file's path.
func lookUp[T any](id string, find func(id string) (T, error)) (T, error) {
	var none T
	if id == "" {
		return none, search.BadQuery("the document id is empty; give a path, or an id such as s3://bucket/key")
	}
	spellings := []string{id}
	name := record.ObjectOf(id)
	if file, err := source.Parse(name); err == nil && !strings.Contains(name, "://") {
		spellings = append(spellings, file.String()+id[len(name):])
	}
	for _, spelling := range spellings {
		if found, err := find(spelling); !errors.Is(err, search.ErrNotFound) {
			return found, err
		}
	}
	return none, notFoundError{id}
}

// The functions below give every answer one shape, so that a client need not
// tell a missing list or object from an empty one.

func complete(hit *search.Hit) {
	hit.Metadata, hit.Keywords = object(hit.Metadata), listed(hit.Keywords)
}

func object(metadata json.RawMessage) json.RawMessage {
	if len(metadata) == 0 || string(metadata) == "null" {
		return json.RawMessage("{}")
	}
	return metadata
}

func listed[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

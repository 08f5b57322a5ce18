package find

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"time"
	"weak"

	"github.com/termflow/termflow/internal/search"
)

// An engine stores a text whole, so reading a long one piece by piece would take
// quadratic time. The latest is therefore kept for a while.
const (
	minRecentBytes = 1 << 20
	recentFor      = 30 * time.Second
)

type recentText struct {
	mu   sync.Mutex
	text *Text
}

// current returns the text that is kept, if it is the document's and its small entry in the keywords index still describes it.
func (r *recentText) current(ctx context.Context, engine Engine, id string) (Text, bool, error) {
	r.mu.Lock()
	text := r.text
	r.mu.Unlock()
	if text == nil || text.ID != id {
		return Text{}, false, nil
	}
	scored, err := engine.Keywords(ctx, []string{id})
	return *text, scored[id] != nil && reflect.DeepEqual(scored[id].Header, text.Header), err
}

func (r *recentText) keep(text Text) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.text = &text
	kept := weak.Make(r.text) // or the timer would hold on to a text that another has replaced
	time.AfterFunc(recentFor, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.text == kept.Value() {
			r.text = nil
		}
	})
}

// text returns a document's text, and a long one with its layout if that is needed.
func (s *Searcher) text(ctx context.Context, engine Engine, id string, needsLayout bool) (Text, error) {
	text, fresh, err := s.recent.current(ctx, engine, id)
	if err == nil && !fresh {
		text, err = readText(ctx, engine, id)
	}
	if err != nil {
		return Text{}, err
	}
	if len(text.Text) < minRecentBytes {
		return text, nil
	}
	if needsLayout && text.Layout == nil {
		text.Layout, fresh = s.Analyzers.Analyze(text.Language, text.Text).Layout, false
	}
	if !fresh {
		s.recent.keep(text)
	}
	return text, nil
}

func readText(ctx context.Context, engine Engine, id string) (text Text, err error) {
	found, err := engine.Rank(ctx, Set{Index: search.KindDocuments, Node: has(FieldID, id)}, search.ByRelevance, 0, 1)
	if err == nil {
		err = engine.Texts(ctx, found.Hits, func(read Text) { text = read })
	}
	if err == nil && text.ID == "" {
		err = fmt.Errorf("%q: %w", id, search.ErrNotFound)
	}
	return text, err
}

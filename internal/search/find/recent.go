package find

import (
	"context"
	"reflect"
	"sync"
	"time"
	"weak"
)

// A long text that has no blocks, as in an index of format 1, comes whole, so reading it
// piece by piece would take quadratic time. The latest is therefore kept for a while.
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

// excerpt is the engine's, unless the text is kept.
func (r *recentText) excerpt(ctx context.Context, engine Engine, id string, from, to int) (Text, error) {
	text, fresh, err := r.current(ctx, engine, id)
	if fresh || err != nil {
		return text, err
	}
	text, err = engine.Excerpt(ctx, id, from, to)
	if err == nil && len(text.Text)-(to-from) >= minRecentBytes {
		r.keep(text)
	}
	return text, err
}

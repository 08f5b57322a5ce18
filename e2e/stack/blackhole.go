package stack

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
)

// BlackHole keeps the connections to some proxies open and lets no request on
// them end. In turn, it swallows a request before the server has seen it, after
// the server has done it, and in the middle of the answer.
type BlackHole struct {
	before             map[*Proxy]*Filter
	swallowed, waiting atomic.Int64

	mu     sync.Mutex
	unseen []func(context.Context)
}

// NewBlackHole takes the place of the proxies' filters until it is healed.
func NewBlackHole(proxies ...*Proxy) *BlackHole {
	h := &BlackHole{before: map[*Proxy]*Filter{}}
	for _, p := range proxies {
		h.before[p] = p.filter.Load()
		p.SetFilter(func(w http.ResponseWriter, r *http.Request) bool {
			h.swallow(p.forward, w, r)
			return false
		})
	}
	return h
}

// Heal lets later requests through. Those that were swallowed stay unanswered.
func (h *BlackHole) Heal() {
	for p, filter := range h.before {
		p.filter.Store(filter)
	}
}

// Swallowed counts the requests so far.
func (h *BlackHole) Swallowed() int { return int(h.swallowed.Load()) }

// Waiting counts those whose clients have not hung up yet.
func (h *BlackHole) Waiting() int { return int(h.waiting.Load()) }

// DeliverLate hands the server the requests that it has not seen, as a network
// does with what was queued in it, and returns their number.
func (h *BlackHole) DeliverLate(ctx context.Context) int {
	h.mu.Lock()
	unseen := h.unseen
	h.unseen = nil
	h.mu.Unlock()
	for _, deliver := range unseen {
		deliver(ctx)
	}
	return len(unseen)
}

func (h *BlackHole) swallow(server http.Handler, w http.ResponseWriter, r *http.Request) {
	h.waiting.Add(1)
	defer h.waiting.Add(-1)
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // The client has hung up already.
	}
	ask := func(ctx context.Context) *httptest.ResponseRecorder {
		answer, request := httptest.NewRecorder(), r.Clone(ctx)
		request.Body = io.NopCloser(bytes.NewReader(body))
		server.ServeHTTP(answer, request)
		return answer
	}
	switch h.swallowed.Add(1) % 3 {
	case 1:
		h.mu.Lock()
		h.unseen = append(h.unseen, func(ctx context.Context) { ask(ctx) })
		h.mu.Unlock()
	case 2:
		ask(r.Context())
	default:
		// Without a body, the header would be the whole answer.
		if answer := ask(r.Context()); answer.Body.Len() > 0 {
			maps.Copy(w.Header(), answer.Header())
			w.WriteHeader(answer.Code)
			// These fail only if the client has hung up.
			_, _ = w.Write(answer.Body.Next(answer.Body.Len() / 2))
			_ = http.NewResponseController(w).Flush()
		}
	}
	<-r.Context().Done()
}

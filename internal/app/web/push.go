package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/termflow/termflow/internal/corpus/push"
	"github.com/termflow/termflow/internal/corpus/query"
)

// writeRoutes are served only with --allow-write.
var writeRoutes = []route{
	{http.MethodPut, "document", []string{"id", "title", "time", "metadata", "wait"}, func(ctx context.Context, c *call) (any, error) {
		change, err := c.writer.ReadFile(ctx, push.File{
			ID: c.text("id"), Content: c.body, ContentType: c.contentType, Title: c.text("title"), Time: c.text("time"), Metadata: c.values["metadata"],
		})
		return c.storeOne(ctx, change, err)
	}},
	{http.MethodDelete, "document", []string{"id", "wait"}, func(ctx context.Context, c *call) (any, error) {
		change, err := c.writer.Deletion(c.text("id"))
		return c.storeOne(ctx, change, err)
	}},
	{http.MethodPost, "documents", []string{"wait"}, func(ctx context.Context, c *call) (any, error) {
		changes, err := c.writer.ReadLines(c.body)
		if err != nil {
			return nil, err
		}
		receipts, err := c.store(ctx, changes...)
		return map[string][]*receipt{"documents": receipts}, err
	}},
}

func (s *Server) serveWrite(w http.ResponseWriter, request *http.Request, r route) {
	if refusal := s.options.refuseWrite(request); refusal != nil {
		writeProblem(w, *refusal)
		return
	}
	c := &call{holding: holding{budgets: s.budgets, lane: s.budgets.writes}, writer: s.writer, contentType: request.Header.Get("Content-Type")}
	s.serveRoute(w, request, r, strings.ToLower(r.method)+"-"+r.name, c)
}

// receipt says what has become of one id.
type receipt struct {
	ID      string `json:"id"`
	Deleted bool   `json:"deleted,omitempty"`
	Warning string `json:"warning,omitempty"`
	// Tags is set after a wait.
	*query.Tags
	// Members is the documents of an archive or a mailbox.
	Members []*receipt `json:"members,omitempty"`
}

func (c *call) storeOne(ctx context.Context, change push.Change, readErr error) (any, error) {
	if readErr != nil {
		return nil, readErr
	}
	receipts, err := c.store(ctx, change)
	if err != nil {
		return nil, err
	}
	return receipts[0], nil
}

func (c *call) store(ctx context.Context, changes ...push.Change) ([]*receipt, error) {
	wait := c.text("wait") == "true"
	if err := c.writer.Store(ctx, wait, changes...); err != nil {
		return nil, err
	}
	receipts, awaited := receiptsFor(changes)
	if !wait {
		return receipts, nil
	}
	// Waiting takes no memory, and must not keep other pushes from their turn.
	c.body = nil
	c.release()
	c.endTurn()
	if err := c.await(ctx, awaited); err != nil {
		return nil, storedError{err}
	}
	return receipts, nil
}

// receiptsFor also returns the receipts that stand for one document or deletion each.
func receiptsFor(changes []push.Change) (receipts, single []*receipt) {
	for _, change := range changes {
		ids := change.Documents()
		r := &receipt{ID: change.ID, Deleted: len(ids) == 0, Warning: change.Warning}
		receipts = append(receipts, r)
		if r.Deleted || ids[0] == change.ID {
			single = append(single, r)
			ids = ids[min(len(ids), 1):]
		}
		for _, id := range ids {
			r.Members = append(r.Members, &receipt{ID: id})
		}
		single = append(single, r.Members...)
	}
	return receipts, single
}

func (c *call) await(ctx context.Context, receipts []*receipt) error {
	ids := make([]string, len(receipts))
	for i, r := range receipts {
		ids[i] = r.ID
	}
	tags, err := c.explorer.AwaitStored(ctx, ids)
	if err != nil {
		return err
	}
	for i, r := range receipts {
		switch {
		case r.Deleted:
		case tags[i] == nil:
			return fmt.Errorf("%q %w", r.ID, errNotIndexed)
		default:
			r.Tags = tags[i]
		}
	}
	return nil
}

var errNotIndexed = errors.New("is not in the corpus: a later request has deleted it, or it has failed, as `termflow status` then says")

// storedError is a wait that has failed, for a push that Kafka has.
type storedError struct{ error }

func (e storedError) Unwrap() error { return e.error }

var refusals = map[push.Fault]problem{
	push.Malformed:  {status: http.StatusBadRequest, Code: "bad_request"},
	push.TooLarge:   {status: http.StatusRequestEntityTooLarge, Code: "too_large"},
	push.SourceID:   {status: http.StatusConflict, Code: "source_document"},
	push.NoDocument: {status: http.StatusUnsupportedMediaType, Code: "no_document"},
	push.Unreadable: {status: http.StatusUnprocessableEntity, Code: "unreadable"},
	push.NotNow:     {status: http.StatusServiceUnavailable, Code: "unavailable"},
}

// diagnoseWrite tells a sender whether to send again: a push was refused, or stored, or may be either.
func (s *Server) diagnoseWrite(ctx context.Context, err error) problem {
	if refused, ok := errors.AsType[*push.RefusedError](err); ok {
		p := refusals[refused.Fault]
		p.Message = refused.Reason
		return p
	}
	stored, timedOut := errors.As(err, new(storedError)), errors.Is(ctx.Err(), context.DeadlineExceeded)
	switch {
	case errors.Is(err, errNotIndexed):
		return problem{http.StatusConflict, "not_searchable", "it was stored, but " + err.Error()}
	case stored && timedOut:
		return problem{http.StatusGatewayTimeout, "not_searchable",
			fmt.Sprintf("it is stored, but was not searchable within %s; %s", s.options.RequestTimeout, s.troubleOr("`termflow status` shows which stage is behind"))}
	case timedOut:
		return problem{http.StatusGatewayTimeout, "timeout",
			fmt.Sprintf("it was not confirmed within %s, so send it again; %s", s.options.RequestTimeout, s.troubleOr("if it is large, raise --request-timeout"))}
	}
	p := s.diagnose(ctx, err)
	if stored {
		p.Code, p.Message = "not_searchable", "it is stored, but cannot be waited for: "+p.Message
	}
	return p
}

package elastic

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	olivere "github.com/olivere/elastic/v7"

	"github.com/termflow/termflow/internal/search"
)

// refusal is the server's "no" to a request or to one item of a bulk.
type refusal struct {
	status  int
	kind    string // the server's name for it, such as index_not_found_exception
	reason  string // in the server's words
	message string
	final   bool  // waiting cannot cure it
	cause   error // one of search's errors, or nil
}

func (r *refusal) Error() string { return r.message }
func (r *refusal) Unwrap() error { return r.cause }

func (r *refusal) Is(target error) bool { return r.final && target == search.ErrRefused }

// refusalOf returns the refusal in err, or a zero one.
func refusalOf(err error) refusal {
	if r, ok := errors.AsType[*refusal](err); ok {
		return *r
	}
	return refusal{}
}

func (r refusal) indexMissing() bool { return r.kind == "index_not_found_exception" }

// prefixTooLong knows the words of Elasticsearch 7.17, and those of later releases.
func (r refusal) prefixTooLong() bool {
	return strings.Contains(r.reason, "input automaton is too large") || strings.Contains(r.reason, "The length of prefix [")
}

func (r refusal) lacksPrivilege() bool {
	return r.status == http.StatusForbidden && r.kind == "security_exception"
}

func (x *Index) rightsHint() string {
	return fmt.Sprintf("%s, and the rights to the indices %s-*: loading takes manage, write and read, and searching takes read",
		x.transport.credentialsHint, x.prefix)
}

func (x *Index) refusal(status int, details *olivere.ErrorDetails) *refusal {
	r := &refusal{status: status, reason: http.StatusText(status)}
	if details != nil {
		r.kind, r.reason = details.Type, describe(details)
	}
	r.final = r.lacksPrivilege()
	address := x.options.Address()
	r.message = fmt.Sprintf("%s answered %d, %s", address, status, r.reason)
	switch {
	case status == http.StatusUnauthorized:
		// The server's words are left out: a proxy may quote the credentials.
		r.cause = search.ErrDenied
		r.message = fmt.Sprintf("%s wants other credentials (401): %s", address, x.transport.credentialsHint)
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError,
		r.kind == "cluster_block_exception", r.kind == "index_closed_exception":
		r.cause = search.ErrUnavailable
	case status == http.StatusForbidden:
		r.cause = search.ErrDenied
		r.message = fmt.Sprintf("%s forbids it (403, %s): %s", address, r.reason, x.rightsHint())
	}
	if r.cause != nil {
		r.message = r.cause.Error() + ": " + r.message
	}
	return r
}

func describe(details *olivere.ErrorDetails) string {
	reason := details.Type + ": " + details.Reason
	if cause, ok := details.CausedBy["reason"].(string); ok && cause != details.Reason {
		reason += ": " + cause
	} else if len(details.RootCause) > 0 && details.RootCause[0].Reason != details.Reason {
		reason += ": " + details.RootCause[0].Reason
	}
	return fmt.Sprintf("%.600s", reason) // it may quote a whole document
}

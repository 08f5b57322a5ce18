package elastic

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	olivere "github.com/olivere/elastic/v7"

	"github.com/termflow/termflow/internal/platform/display"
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

func (r refusal) tooManyClauses() bool {
	return strings.Contains(r.reason, "maxClauseCount") || strings.Contains(r.reason, "too many clauses")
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

// A node answers 429 when the writes that it holds would pass a share of its
// heap. Usually that passes, as other writes finish. But a request that is over
// the limit by itself gets the same answer from an idle node, for ever. Only
// the figures in the reason tell the two apart.

// TooLargeForHeap begins the reason of a document that the server's heap can never take.
const TooLargeForHeap = "too large for the search server's heap"

var (
	indexingPressure = regexp.MustCompile(`(coordinating|primary|replica)_operation_bytes=(\d+), max_\w+_bytes=(\d+)`)
	operationCap     = regexp.MustCompile(`operation of size \[(\d+)\] bytes, which exceeds the maximum allowed limit of \[(\d+)\]`)
	circuitBreaker   = regexp.MustCompile(`Data too large.* the limit of \[(\d+)`)
)

const (
	// writeOverhead is more than the server adds to the size of one write.
	writeOverhead = 1 << 10
	// leastHeap is less than any node starts with. A breaker that is set lower
	// stops all writes on purpose, which is an outage.
	leastHeap = 64 << 20
)

// tooLarge returns why a bulk request would be refused by an idle server too, or nil if it may not be.
func (x *Index) tooLarge(r refusal, size, items int) error {
	if r.status == http.StatusRequestEntityTooLarge {
		return fmt.Errorf("too large to index: %s refuses a request of %d bytes (413); "+
			"raise http.max_content_length or the proxy's limit, or split the document", x.options.Address(), size)
	}
	needed, allowed, setting := heapFigures(r.message, size, items)
	if r.status != http.StatusTooManyRequests || needed <= allowed {
		return nil
	}
	return fmt.Errorf("%s: %s needs %s for a write of %s and allows %s (429); give it a larger heap or raise %s, or split the document",
		TooLargeForHeap, x.options.Address(), display.Bytes(needed), display.Bytes(size), display.Bytes(allowed), setting)
}

// heapFigures reads from a refusal what the request needs of a node's memory, and what which setting allows.
func heapFigures(message string, size, items int) (needed, allowed int, setting string) {
	if m := indexingPressure.FindStringSubmatch(message); m != nil {
		needed = number(m[2])
		// Elasticsearch 9 reserves four times the largest document for parsing it, on top of
		// the request. The figure includes the request only if that came from another node.
		parsingAlone := needed > 2*size && needed <= 4*size
		if m[1] == "primary" && (parsingAlone || items > 1) {
			needed += size + writeOverhead
		}
		return needed, number(m[3]), "indexing_pressure.memory.limit"
	}
	if m := operationCap.FindStringSubmatch(message); m != nil {
		return number(m[1]), number(m[2]), "indexing_pressure.memory.max_operation_size"
	}
	if m := circuitBreaker.FindStringSubmatch(message); m != nil && number(m[1]) >= leastHeap {
		// A request counts twice, and a node needs about half of a small heap for itself.
		return 4 * size, number(m[1]), "the circuit breaker's limit"
	}
	return 0, 0, ""
}

// number reads what a pattern has matched as digits.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

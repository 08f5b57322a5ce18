package elastic

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"

	"github.com/dustin/go-humanize"
)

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

// overHeap is what a request needs of a node's memory, and the less that the node allows.
type overHeap struct {
	needed, allowed int
	setting         string
}

// exceedsHeap returns nil unless a bulk request of this size would be refused by an idle server too.
func (r refusal) exceedsHeap(size, items int) *overHeap {
	if r.status != http.StatusTooManyRequests {
		return nil
	}
	var over overHeap
	if m := indexingPressure.FindStringSubmatch(r.message); m != nil {
		over = overHeap{number(m[2]), number(m[3]), "indexing_pressure.memory.limit"}
		// Elasticsearch 9 reserves four times the largest document for parsing it, on top of
		// the request. The figure includes the request only if that came from another node.
		parsingAlone := over.needed > 2*size && over.needed <= 4*size
		if m[1] == "primary" && (parsingAlone || items > 1) {
			over.needed += size + writeOverhead
		}
	} else if m := operationCap.FindStringSubmatch(r.message); m != nil {
		over = overHeap{number(m[1]), number(m[2]), "indexing_pressure.memory.max_operation_size"}
	} else if m := circuitBreaker.FindStringSubmatch(r.message); m != nil && number(m[1]) >= leastHeap {
		// A request counts twice, and a node needs about half of a small heap for itself.
		over = overHeap{4 * size, number(m[1]), "the circuit breaker's limit"}
	}
	if over.needed <= over.allowed {
		return nil
	}
	return &over
}

// tooLarge returns why a bulk request can never be taken as it is, or nil if it may be.
func (x *Index) tooLarge(r refusal, size, items int) error {
	if r.status == http.StatusRequestEntityTooLarge {
		return fmt.Errorf("too large to index: %s refuses a request of %d bytes (413); "+
			"raise http.max_content_length or the proxy's limit, or split the document", x.options.Address(), size)
	}
	over := r.exceedsHeap(size, items)
	if over == nil {
		return nil
	}
	return fmt.Errorf("%s: %s needs %s for a write of %s and allows %s (429); give it a larger heap or raise %s, or split the document",
		TooLargeForHeap, x.options.Address(), byteSize(over.needed), byteSize(size), byteSize(over.allowed), over.setting)
}

// number reads what a pattern has matched as digits.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func byteSize(bytes int) string { return humanize.Bytes(uint64(max(bytes, 0))) }

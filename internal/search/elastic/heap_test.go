package elastic

import (
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/elastic/elastictest"
)

func mocked(t *testing.T, options Options) (*Index, *elastictest.Server) {
	t.Helper()
	server := elastictest.New(t)
	options.URLs = []string{server.URL}
	index, err := Open(withDefaults(options), "termflow")
	must(t, err)
	return index, server
}

func TestDocumentOverTheHeapFailsAlone(t *testing.T) {
	index, server := mocked(t, Options{})
	must(t, index.Prepare(t.Context(), 1, search.Stamp{}))
	server.SetRule(elastictest.Heap9(500_000))
	// The second is over the limit only with the request itself counted, and the last three only as a sum.
	got := statuses(t, index, texts(10, 110_000, 10, 140_000, 90_000, 90_000, 90_000))
	want := []search.WriteState{search.Done, search.Rejected, search.Done, search.Rejected, search.Done, search.Done, search.Done}
	if ids := server.IDs("termflow-documents-1"); !slices.Equal(got, want) || !slices.Equal(ids, []string{"0", "2", "4", "5", "6"}) {
		t.Errorf("got %v with %v indexed, want %v", got, ids, want)
	}
}

func TestLongTextGoesWithoutBlocksIfOnlyThatFits(t *testing.T) {
	index, server := mocked(t, Options{})
	must(t, index.Prepare(t.Context(), 1, search.Stamp{}))
	ops := texts(2 * search.LongTextBytes)
	lines, err := index.bulkLines(1, ops[0])
	must(t, err)
	full, bare := jsonLines(t, []byte(lines)), jsonLines(t, []byte(withoutBlocks(lines)))
	entry, _ := full[1].(object)
	delete(entry, fieldBlocks)
	if !reflect.DeepEqual(full, bare) {
		t.Errorf("without its blocks, the entry is %.200v", bare)
	}
	server.SetRule(elastictest.Heap9(4*len(lines) + len(withoutBlocks(lines)) - 1000))
	if got := statuses(t, index, ops); got[0] != search.Done || len(server.IDs("termflow-documents-1")) != 1 {
		t.Errorf("got %v", got)
	}
}

func TestOnly429sThatAnIdleServerWouldGiveAreFinal(t *testing.T) {
	pressure := func(stage string, held, operation int, limit string) string {
		return fmt.Sprintf("rejected execution of %[1]s operation [coordinating_and_primary_bytes=%[2]d, replica_bytes=0, all_bytes=%[2]d, "+
			"%[1]s_operation_bytes=%[3]d, max_%[4]s_bytes=50000000]", stage, held, operation, limit)
	}
	breaker := func(limit int) string {
		return fmt.Sprintf("[parent] Data too large, data for [<http_request>] would be [%d/1gb], which is larger than the limit of [%d/1gb]", limit+1, limit)
	}
	const mb = 1_000_000
	for _, test := range []struct {
		name, reason string
		size         int
		final        bool
	}{
		{"7.17 and OpenSearch", pressure("coordinating", 0, 53*mb, "coordinating_and_primary"), 53 * mb, true},
		{"8", pressure("coordinating", 0, 53*mb, "coordinating"), 53 * mb, true},
		{"8, busy as well", pressure("coordinating", 9*mb, 53*mb, "coordinating"), 53 * mb, true},
		{"8, busy with a twin", pressure("coordinating", 30*mb, 30*mb, "coordinating"), 30 * mb, false},
		{"8, a busy primary", pressure("primary", 30*mb, 30*mb, "primary"), 30 * mb, false},
		{"9", pressure("primary", 14*mb, 56*mb, "primary"), 14*mb + 100, true},
		{"9, with the request", pressure("primary", 11*mb, 44*mb, "primary"), 11*mb + 100, true},
		{"9, busy", pressure("primary", 20*mb, 36*mb, "primary"), 9*mb + 100, false},
		{"9, from another node", pressure("primary", 0, 55*mb, "primary"), 11*mb + 100, true},
		{"9, from another node and busy", pressure("primary", 20*mb, 45*mb, "primary"), 9*mb + 100, false},
		{"9, capped", "Request contains an operation of size [2000000] bytes, which exceeds the maximum allowed limit of [1000000] bytes", 2 * mb, true},
		{"a breaker", breaker(250 * mb), 90 * mb, true},
		{"a breaker on a full heap", breaker(250 * mb), 2 * mb, false},
		{"a breaker that is set to stop everything", breaker(1000), 2 * mb, false},
		{"a full queue", "rejected execution of TimedRunnable on EsThreadPoolExecutor[name = write, queue capacity = 10000]", 90 * mb, false},
	} {
		index := defaultIndex()
		err := index.tooLarge(refusal{status: http.StatusTooManyRequests, message: test.reason}, test.size, 1)
		if (err != nil) != test.final || err != nil && !strings.Contains(err.Error(), "a larger heap") {
			t.Errorf("%s: got %v", test.name, err)
		}
	}
}

func TestBusyServerIsNotPesteredWithHalves(t *testing.T) {
	index, server := mocked(t, Options{})
	bulks := make(chan struct{}, 100)
	server.SetRule(func(w http.ResponseWriter, r *http.Request, body []byte) bool {
		if r.URL.Path == "/_bulk" {
			bulks <- struct{}{}
		}
		elastictest.Refuse(w, http.StatusTooManyRequests, "es_rejected_execution_exception", fmt.Sprintf(
			"rejected execution of coordinating operation [all_bytes=499999, coordinating_operation_bytes=%d, max_coordinating_bytes=500000]", len(body)))
		return true
	})
	if got := statuses(t, index, texts(10, 100_000, 10)); !slices.Equal(got, slices.Repeat([]search.WriteState{search.Retryable}, 3)) || len(bulks) != 1 {
		t.Errorf("got %v after %d requests", got, len(bulks))
	}
}

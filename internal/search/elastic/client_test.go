package elastic

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/s3"
	"github.com/termflow/termflow/internal/search"
)

const version = `{"version":{"number":"9.0.0"}}`

// served returns an index whose only node is the handler.
func served(t *testing.T, options Options, handler http.HandlerFunc) *Index {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	options.URLs = append(options.URLs, server.URL)
	index, err := Open(withDefaults(options), "termflow")
	must(t, err)
	return index
}

// withDefaults fills in what the flags would.
func withDefaults(options Options) Options {
	defaults := config.Defaults[Options]()
	options.Shards = cmp.Or(options.Shards, defaults.Shards)
	options.BulkSize = cmp.Or(options.BulkSize, defaults.BulkSize)
	options.Timeout = cmp.Or(options.Timeout, defaults.Timeout)
	return options
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func texts(sizes ...int) (ops []search.Op) {
	for i, size := range sizes {
		ops = append(ops, search.Op{Document: &search.Document{Header: search.Header{ID: fmt.Sprint(i)}, Text: strings.Repeat(".", size)}})
	}
	return ops
}

func statuses(t *testing.T, index *Index, ops []search.Op) (list []search.WriteState) {
	t.Helper()
	outcomes, err := index.Write(t.Context(), 1, ops)
	must(t, err)
	for _, outcome := range outcomes {
		if (outcome.State == search.Done) != (outcome.Err == nil) {
			t.Errorf("the status and the reason disagree: %v", outcome)
		}
		list = append(list, outcome.State)
	}
	return list
}

func TestItemsAreJudgedOneByOne(t *testing.T) {
	var items []string
	var want []search.WriteState
	for _, item := range []struct {
		status int
		kind   string
		want   search.WriteState
	}{
		{201, "", search.Done},
		{409, "version_conflict_engine_exception", search.Done},
		{400, "mapper_parsing_exception", search.Rejected},
		{400, "index_closed_exception", search.Retryable},
		{403, "cluster_block_exception", search.Retryable},
		{403, "security_exception", search.Retryable},
		{429, "es_rejected_execution_exception", search.Retryable},
		{503, "unavailable_shards_exception", search.Retryable},
		{0, "", search.Retryable},
	} {
		items = append(items, fmt.Sprintf(`{"index":{"status":%d,"error":{"type":%q}}}`, item.status, item.kind))
		want = append(want, item.want)
	}
	index := served(t, Options{}, answer(200, `{"items":[`+strings.Join(items, ",")+`]}`))
	if got := statuses(t, index, texts(make([]int, len(want))...)); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFailedRequestsRejectNothingAndAreNotRetried(t *testing.T) {
	for _, handler := range []http.HandlerFunc{
		answer(400, "<html>"), answer(401, ""), answer(404, ""), answer(429, ""), answer(502, ""), answer(200, "<html>"), answer(200, `{"items":[]}`),
		func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		var requests atomic.Int64
		index := served(t, Options{}, func(w http.ResponseWriter, r *http.Request) { requests.Add(1); handler(w, r) })
		for round := range int64(2) {
			if got := statuses(t, index, texts(1)); got[0] != search.Retryable || requests.Load() != round+1 {
				t.Errorf("round %d: got %v after %d requests", round, got, requests.Load())
			}
		}
	}
}

// limited accepts every item of a bulk request of up to limit bytes.
func limited(limit int, refusals *atomic.Int64) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if len(body) > limit {
			refusals.Add(1)
			w.WriteHeader(http.StatusRequestEntityTooLarge)
			return
		}
		items := slices.Repeat([]string{`{"index":{"status":201}}`}, bytes.Count(body, []byte("\n"))/2)
		answer(200, `{"items":[`+strings.Join(items, ",")+`]}`)(w, r)
	}
}

func TestBulksAreCappedInBytes(t *testing.T) {
	ops := texts(1000, 1000, 1000, 1000, 9000, 1000, 1000, 1000)
	want := slices.Repeat([]search.WriteState{search.Done}, len(ops))
	want[4] = search.Rejected
	for _, size := range []config.Bytes{4000, 1 << 20} {
		var refusals atomic.Int64
		got := statuses(t, served(t, Options{BulkSize: size}, limited(4000, &refusals)), ops)
		if !slices.Equal(got, want) || (refusals.Load() == 1) != (size == 4000) {
			t.Errorf("bulks of %d: got %v after %d refusals", size, got, refusals.Load())
		}
	}
}

func TestTextThatOutgrowsARequestWhenEscapedIsRejected(t *testing.T) {
	op := search.Op{Document: &search.Document{Header: search.Header{ID: "a"}, Text: strings.Repeat("\x01", search.MaxRequestBytes/6+1)}}
	outcomes, err := served(t, Options{}, answer(500, "")).Write(t.Context(), 1, []search.Op{op})
	if err != nil || outcomes[0].State != search.Rejected || !strings.Contains(outcomes[0].Err.Error(), "100 MB") {
		t.Errorf("got %v, %v", outcomes, err)
	}
}

func TestNextNodeIsTriedWhenOneIsAway(t *testing.T) {
	away := httptest.NewServer(nil)
	index := served(t, Options{URLs: []string{away.URL}}, limited(1<<20, nil))
	away.Close()
	index.transport.current.Store(0)
	if got := statuses(t, index, texts(1)); got[0] != search.Done {
		t.Errorf("got %v", got)
	}
}

func TestPing(t *testing.T) {
	for says, handler := range map[string]http.HandlerFunc{
		"does not answer like Elasticsearch": answer(200, "<html>Kibana</html>"),
		"set --elasticsearch-username":       answer(401, ""),
		"the rights to the indices":          answer(403, `{"error":{"type":"security_exception"}}`),
		"--elasticsearch-timeout":            func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	} {
		options := Options{}
		if strings.Contains(says, "timeout") {
			options.Timeout = 10 * time.Millisecond
		}
		if err := served(t, options, handler).Ping(t.Context()); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestPartialAnswersAreRefused(t *testing.T) {
	_, err := served(t, Options{}, answer(200, `{"_shards":{"total":2,"successful":1}}`)).Counts(t.Context())
	if !errors.Is(err, search.ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}

func TestBadOptionsAreNamedWithoutSecrets(t *testing.T) {
	secret, url := config.NewSecret("hunter2"), []string{"http://localhost:9200"}
	for _, test := range []struct {
		options Options
		says    string
	}{
		{Options{}, "is not set"},
		{Options{URLs: []string{"me:hunter2@localhost:9200"}}, "not a URL"},
		{Options{URLs: []string{"http://me:hunter2%@localhost"}}, "not a URL"},
		{Options{URLs: []string{"http://me:1/hunter2@localhost"}}, "not a URL"},
		{Options{URLs: []string{"http://me:1#hunter2@localhost"}}, "not a URL"},
		{Options{URLs: []string{"http://localhost?key=hunter2"}}, "not a URL"},
		{Options{URLs: url, Password: secret}, "needs --elasticsearch-username"},
		{Options{URLs: []string{"http://me:hunter2@localhost"}, APIKey: secret}, "keep one"},
		{Options{URLs: url, CAFile: "missing.pem"}, "--elasticsearch-ca-file"},
	} {
		_, err := Open(test.options, "termflow")
		if err == nil || !strings.Contains(err.Error(), test.says) || strings.Contains(err.Error()+test.options.Address(), "hunter2") {
			t.Errorf("got %v at %s, want %q and no secret", err, test.options.Address(), test.says)
		}
	}
}

func TestSigV4SignsTheBodyForTheRegion(t *testing.T) {
	options := Options{SigV4: true, AWSRegion: "eu-north-1", AWS: &s3.Options{}}
	options.AWS.AccessKey, options.AWS.SecretKey = config.NewSecret("AKID"), config.NewSecret("secret")
	options.AWS.SessionToken = config.NewSecret("token")
	index := served(t, options, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		signature := r.Header.Get("Authorization")
		if !strings.HasPrefix(signature, "AWS4-HMAC-SHA256 Credential=AKID/") || !strings.Contains(signature, "/eu-north-1/es/aws4_request") ||
			r.Header.Get("X-Amz-Content-Sha256") != fmt.Sprintf("%x", sha256.Sum256(body)) || r.Header.Get("X-Amz-Security-Token") != "token" ||
			r.Method == http.MethodPost && len(body) == 0 {
			t.Errorf("%s with the headers %v", r.Method, r.Header)
		}
		answer(200, version)(w, r)
	})
	must(t, index.Ping(t.Context()))
	_, err := index.Counts(t.Context())
	must(t, err)
}

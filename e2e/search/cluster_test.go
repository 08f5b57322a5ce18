package search_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/elastic"
	"github.com/termflow/termflow/pkg/nlp"
)

func writeWhale(t *testing.T, index search.Index) search.Outcome {
	t.Helper()
	header := search.Header{ID: "s3://books/moby.txt", Language: "en", Metadata: []byte(`{"author":"Melville"}`)}
	outcomes, err := index.Write(t.Context(), 1, []search.Op{
		{Document: &search.Document{Header: header, Text: "The white whales"}},
		{Keywords: &search.Keywords{Header: header, Keywords: []search.Keyword{{Term: "whale", Word: "whales", Score: 1}}}},
		{Vector: &search.Vector{Header: header, Terms: []nlp.Term{{Term: "whale", Word: "whales", Count: 2}}}},
	})
	must(t, err)
	return outcomes[0]
}

func TestNeighborsWithSimilarNamesAreLeftAlone(t *testing.T) {
	options, prefix := optionsFor(stack.Servers(t).Elasticsearch), stack.Prefix(t)
	ours, theirs := open(t, options, prefix), open(t, options, prefix+"-documents-1")
	start(t, theirs)
	direct(t, http.MethodPut, "/"+prefix+"-documents-2", "")
	start(t, ours)

	if epochs, err := ours.Epochs(t.Context()); err != nil || len(epochs) != 1 {
		t.Errorf("our epochs: %v, %v", epochs, err)
	}
	if err := ours.Prepare(t.Context(), 2, stamp); !errors.As(err, new(*search.MismatchError)) {
		t.Errorf("preparing over a stranger's index: %v", err)
	}
	must(t, errors.Join(ours.Drop(t.Context(), 1), ours.Drop(t.Context(), 2)))
	direct(t, http.MethodGet, "/"+prefix+"-documents-2", "")
	if epochs, err := theirs.Epochs(t.Context()); err != nil || len(epochs) != 1 || !epochs[0].Active || !epochs[0].Complete {
		t.Errorf("their epochs: %v, %v", epochs, err)
	}
}

func TestOutagesPass(t *testing.T) {
	proxy, prefix := stack.NewProxy(t, stack.Servers(t).Elasticsearch), stack.Prefix(t)
	index, documents := open(t, optionsFor(proxy.URL), prefix), "/"+prefix+"-documents-1"
	start(t, index)
	block := func(name string, on bool) {
		direct(t, http.MethodPut, documents+"/_settings", fmt.Sprintf(`{"index.blocks.%s":%t}`, name, on))
	}
	for name, fault := range map[string][2]func(){
		"away":        {proxy.Away, func() { must(t, proxy.Back()) }},
		"throttled":   {func() { proxy.SetFilter(stack.Throttle) }, func() { proxy.SetFilter(nil) }},
		"write block": {func() { block("write", true) }, func() { block("write", false) }},
		"closed":      {func() { direct(t, http.MethodPost, documents+"/_close", "") }, func() { direct(t, http.MethodPost, documents+"/_open", "") }},
	} {
		fault[0]()
		if got := writeWhale(t, index); got.State != search.Retryable || !errors.Is(got.Err, search.ErrUnavailable) {
			t.Errorf("%s: got %v", name, got)
		}
		fault[1]()
		if got := writeWhale(t, index); got.State != search.Done {
			t.Errorf("after %s: got %v", name, got)
		}
	}
}

func TestScanNoticesDamagedText(t *testing.T) {
	prefix := stack.Prefix(t)
	index := open(t, optionsFor(stack.Servers(t).Elasticsearch), prefix)
	start(t, index)
	must(t, errors.Join(writeWhale(t, index).Err, index.Refresh(t.Context(), 1)))
	_, entry, _ := strings.Cut(direct(t, http.MethodGet, "/"+prefix+"-documents-1/_search?filter_path=hits.hits._id", ""), `"_id":"`)
	entry, _, _ = strings.Cut(entry, `"`)
	direct(t, http.MethodPost, "/"+prefix+"-documents-1/_update/"+entry, `{"doc":{"text":{"en":"The white wales"}}}`)
	var hashes []string
	must(t, index.Scan(t.Context(), 1, search.KindDocuments, func(entry search.Entry) error {
		hashes = append(hashes, entry.TextHash)
		return nil
	}))
	if len(hashes) != 1 || hashes[0] == search.HashText("The white whales") {
		t.Errorf("got %v", hashes)
	}
}

func TestTLSAndCredentials(t *testing.T) {
	const right, wrong = "right-s3cret", "wrong-s3cret"
	ca := stack.NewCA(t)
	proxy := stack.NewTLSProxy(t, stack.Servers(t).Elasticsearch, ca)
	signIn := map[string]func(o *elastic.Options, secret string){
		"--elasticsearch-password": func(o *elastic.Options, secret string) { o.Username, o.Password = "me", config.NewSecret(secret) },
		"--elasticsearch-api-key":  func(o *elastic.Options, secret string) { o.APIKey = config.NewSecret(secret) },
		"password in the": func(o *elastic.Options, secret string) {
			o.URLs[0] = strings.Replace(o.URLs[0], "//", "//me:"+secret+"@", 1)
		},
	}
	for hint, apply := range signIn {
		proxy.SetFilter(stack.BasicAuth("me", right))
		if strings.Contains(hint, "api-key") {
			proxy.SetFilter(stack.APIKey(right))
		}
		with := func(secret, caFile string) search.Index {
			options := optionsFor(proxy.URL)
			options.CAFile = caFile
			apply(&options, secret)
			return open(t, options, stack.Prefix(t))
		}
		must(t, with(right, ca.File).Ping(t.Context()))
		for says, index := range map[string]search.Index{hint: with(wrong, ca.File), "--elasticsearch-ca-file": with(right, stack.NewCA(t).File)} {
			outcome := writeWhale(t, index)
			for _, err := range []error{index.Ping(t.Context()), outcome.Err} {
				if !errors.Is(err, search.ErrDenied) || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "s3cret") {
					t.Errorf("got %v, want a denial that says %q and no secret", err, says)
				}
			}
			if outcome.State != search.Retryable {
				t.Errorf("a denied write is %v", outcome.State)
			}
		}
	}
}

func TestDocumentedQueriesFindTheDocument(t *testing.T) {
	prefix := stack.Prefix(t)
	index := open(t, optionsFor(stack.Servers(t).Elasticsearch), prefix)
	start(t, index)
	must(t, errors.Join(writeWhale(t, index).Err, index.Refresh(t.Context(), 1)))
	page, err := os.ReadFile(filepath.Join(stack.Root(t), "docs", "indices.md"))
	must(t, err)
	examples := regexp.MustCompile("(?s)GET termflow(-\\w+/_search)\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	if len(examples) == 0 {
		t.Fatal("the page has no examples")
	}
	for _, example := range examples {
		if reply := direct(t, http.MethodPost, "/"+prefix+example[1], example[2]); !strings.Contains(reply, `"total":{"value":1,`) {
			t.Errorf("%s gave %s", example[0], reply)
		}
	}
}

package elastic

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/elastic/elastictest"
)

func requireRefused(t *testing.T, err error, says string) {
	t.Helper()
	if !errors.Is(err, search.ErrRefused) || !strings.Contains(err.Error(), says) {
		t.Errorf("got %v, want a refusal that says %q", err, says)
	}
}

// threeZonesWithoutTamil has OpenSearch's rule for balanced zones, and the stemmers of Elasticsearch 7.17.
func threeZonesWithoutTamil(w http.ResponseWriter, r *http.Request, body []byte) bool {
	var definition struct {
		Settings struct {
			Replicas   int    `json:"number_of_replicas"`
			AutoExpand string `json:"auto_expand_replicas"`
		}
	}
	if r.Method != http.MethodPut || json.Unmarshal(body, &definition) != nil {
		return false
	}
	reason := "Invalid stemmer class specified: Tamil"
	switch settings := definition.Settings; {
	case settings.AutoExpand != "" && settings.AutoExpand != "0-2":
		reason = "Validation Failed: 1: expected max cap on auto expand to be a multiple of total awareness attributes [3];"
	case settings.AutoExpand == "" && (settings.Replicas+1)%3 != 0:
		reason = "Validation Failed: 1: expected total copies needs to be a multiple of total awareness attributes [3];"
	case !bytes.Contains(body, []byte("Tamil")):
		return false
	}
	elastictest.Refuse(w, http.StatusBadRequest, "illegal_argument_exception", reason)
	return true
}

func TestIndicesFollowTheClustersRules(t *testing.T) {
	index, server := mocked(t, Options{Replicas: -1})
	server.SetRule(threeZonesWithoutTamil)
	must(t, index.Prepare(t.Context(), 1, search.Stamp{}))
	if epochs, err := index.Epochs(t.Context()); err != nil || len(epochs) != 1 || !epochs[0].Complete {
		t.Errorf("got %v, %v", epochs, err)
	}
	index.options.Replicas = 1
	requireRefused(t, index.Prepare(t.Context(), 2, search.Stamp{}), "--elasticsearch-replicas to 2")
}

func TestRefusalsToCreateNameTheirFix(t *testing.T) {
	for _, test := range []struct {
		status            int
		kind, reason, fix string
	}{
		{400, "validation_exception", "this action would add [2] shards, but this cluster currently has [9]/[9] maximum normal shards open;", "max_shards_per_node"},
		{400, "illegal_argument_exception", "Settings [index.number_of_shards] are not available when running in serverless mode", "does not support"},
		{400, "invalid_index_name_exception", "already exists as alias", "--prefix"},
		{400, "illegal_argument_exception", "unknown setting", "index template"},
		// These two are conceded once, to no avail.
		{400, "illegal_argument_exception", "Invalid stemmer class specified: Tamil", "index template"},
		{400, "illegal_argument_exception", "a multiple of total awareness attributes [3]", "--elasticsearch-replicas"},
		{403, "security_exception", "action [indices:admin/create] is unauthorized", "manage, write and read"},
		{403, "index_create_block_exception", "blocked by: [FORBIDDEN/10/cluster create-index blocked (api)]", "lift the block"},
		{429, "cluster_block_exception", "disk usage exceeded flood-stage watermark", ""},
		{503, "master_not_discovered_exception", "", ""},
	} {
		index, server := mocked(t, Options{Replicas: -1})
		server.SetRule(func(w http.ResponseWriter, r *http.Request, _ []byte) bool {
			if r.Method == http.MethodPut {
				elastictest.Refuse(w, test.status, test.kind, test.reason)
			}
			return r.Method == http.MethodPut
		})
		err := index.Prepare(t.Context(), 1, search.Stamp{})
		if test.fix != "" {
			requireRefused(t, err, test.fix)
			requireRefused(t, err, strings.TrimSuffix(test.reason, ";"))
		} else if errors.Is(err, search.ErrRefused) || !errors.Is(err, search.ErrUnavailable) {
			t.Errorf("%d: got %v, want an outage", test.status, err)
		}
	}
}

func TestUnsupportedServersAreRefusedByName(t *testing.T) {
	const openSearch = `"tagline":"The OpenSearch Project: https://opensearch.org/"`
	for root, says := range map[string]string{
		`"version":{"number":"6.8.23"}`:                                           "is Elasticsearch 6.8.23, and termflow needs Elasticsearch 7.17 or later",
		`"version":{"number":"7.9.3"}`:                                            "is Elasticsearch 7.9.3",
		`"version":{"number":"7.16.3"}`:                                           "is Elasticsearch 7.16.3",
		`"version":{"number":"1.3.20","distribution":"opensearch"},` + openSearch: "is OpenSearch 1.3.20, and termflow needs OpenSearch 2.0 or later",
		`"version":{"number":"8.11.0","build_flavor":"serverless"}`:               "is Elastic Cloud Serverless",
		`"version":{"number":"7.17.0"}`:                                           "",
		`"version":{"number":"8.0.0"}`:                                            "",
		`"version":{"number":"10.0.0-SNAPSHOT"}`:                                  "",
		`"version":{"number":"2.0.0","distribution":"opensearch"},` + openSearch:  "",
		`"version":{"number":"7.10.2"},` + openSearch:                             "",
	} {
		index, server := mocked(t, Options{})
		server.SetRule(func(w http.ResponseWriter, r *http.Request, _ []byte) bool {
			if r.URL.Path == "/" {
				_, _ = io.WriteString(w, "{"+root+"}")
			}
			return r.URL.Path == "/"
		})
		for _, err := range []error{index.Ping(t.Context()), index.Prepare(t.Context(), 1, search.Stamp{})} {
			if says == "" {
				must(t, err)
			} else {
				requireRefused(t, err, says)
			}
		}
	}
	if _, err := Open(Options{URLs: []string{"https://abc.eu-west-1.aoss.amazonaws.com"}}, "termflow"); err == nil || !strings.Contains(err.Error(), "OpenSearch Serverless") {
		t.Errorf("got %v", err)
	}
}

func TestOldServerIsRefusedToAUserWhoMayNotAskForItsVersion(t *testing.T) {
	var created, deleted atomic.Bool
	index := served(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/":
			elastictest.Refuse(w, http.StatusForbidden, "security_exception", "action [cluster:monitor/main] is unauthorized")
		case r.Method == http.MethodPut:
			created.Store(true)
		case r.Method == http.MethodDelete:
			deleted.Store(true)
		case created.Load():
			_, _ = fmt.Fprint(w, `{"termflow-documents-1":{"settings":{"index":{"version":{"created":"7100299"}}},`+
				`"mappings":{"_meta":{"termflow":{"format":1,"prefix":"termflow"}}}}}`)
		default:
			_, _ = fmt.Fprint(w, `{}`)
		}
	})
	requireRefused(t, index.Prepare(t.Context(), 1, search.Stamp{}), "is Elasticsearch 7.10.2")
	if !deleted.Load() {
		t.Error("the index was left for the next attempt to use")
	}
}

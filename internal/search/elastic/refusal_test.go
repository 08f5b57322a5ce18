package elastic

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/elastic/elastictest"
)

func TestPrefixTooLongForTheServerIsABadQuery(t *testing.T) {
	index, server := mocked(t, Options{})
	for text, reason := range map[string]string{
		"":      "input automaton is too large: 1001",
		"whale": "The length of prefix [1001] used in the Prefix Query request has exceeded the allowed maximum of [1000]",
	} {
		server.SetRule(func(w http.ResponseWriter, _ *http.Request, _ []byte) bool {
			elastictest.Refuse(w, http.StatusBadRequest, "query_shard_exception", "failed to create query: "+reason)
			return true
		})
		_, err := index.Search(t.Context(), search.Query{Selection: search.Selection{Text: text, Sources: []string{strings.Repeat("x", 1001)}}})
		if _, bad := errors.AsType[*search.QueryError](err); !bad || !strings.Contains(err.Error(), "source prefix") {
			t.Errorf("%s: %v", reason, err)
		}
	}
}

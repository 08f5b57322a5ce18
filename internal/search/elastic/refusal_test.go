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
	server.SetRule(func(w http.ResponseWriter, _ *http.Request, _ []byte) bool {
		elastictest.Refuse(w, http.StatusBadRequest, "query_shard_exception", "failed to create query: input automaton is too large: 1001")
		return true
	})
	for _, text := range []string{"", "whale"} {
		_, err := index.Search(t.Context(), search.Query{Text: text, IDPrefix: strings.Repeat("x", 1001)})
		if _, bad := errors.AsType[*search.QueryError](err); !bad || !strings.Contains(err.Error(), "source prefix") {
			t.Errorf("with the text %q: %v", text, err)
		}
	}
}

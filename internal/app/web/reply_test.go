package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/termflow/termflow/internal/corpus/query"
)

func TestLongListsAreSentInPiecesAsTheSameJSON(t *testing.T) {
	list := func(length int) []query.ExplainedKeyword {
		keywords := make([]query.ExplainedKeyword, length)
		for i := range keywords {
			keywords[i] = query.ExplainedKeyword{Term: fmt.Sprint("t<]", i), Score: 1 / float64(i+1)}
		}
		return keywords
	}
	for _, lengths := range [][2]int{{0, 0}, {3, 2}, {1001, 0}, {2000, 1}, {0, 2500}} {
		answer := query.Explanation{Title: "]}", Keywords: list(lengths[0]), Phrases: list(lengths[1])}
		want, _ := json.Marshal(answer)
		got := httptest.NewRecorder()
		r, err := newReply(http.StatusOK, answer)
		if err == nil {
			err = r.send(got, got)
		}
		if err != nil || got.Body.String() != string(want)+"\n" || len(r.body) > 1000 {
			t.Errorf("%v: %d bytes were encoded beforehand; got %.200s, %v", lengths, len(r.body), got.Body, err)
		}
	}
}

package web_test

import (
	"net/http"
	"testing"

	"github.com/termflow/termflow/internal/corpus/query"
)

func TestThemes(t *testing.T) {
	t.Parallel()
	_, server := serveHandler(t, seaFixture(t))
	route := server.URL + "/api/v1/themes"
	if got := get[query.Themes](t, route+"?q=harbour"); got.Documents != 1 || len(got.Themes) != 1 || got.Themes[0].Examples[0].Title != "ships.txt" || got.Themes[0].IDs != nil {
		t.Errorf("the themes of a query: %+v", got)
	}
	if got := get[query.Themes](t, route+"?count=2&documents=true"); len(got.Themes) != 2 || len(got.Themes[0].IDs) != 1 {
		t.Errorf("two themes with their documents: %+v", got)
	}
	send(t, http.MethodGet, route+"?q=volcano", "").want(t, http.StatusOK, `"themes":[],"notes":["No document is selected."`)
	send(t, http.MethodGet, route+"?count=-1", "").want(t, http.StatusBadRequest, "give 1 to 100")
	send(t, http.MethodGet, route+"?count=few", "").want(t, http.StatusBadRequest, "whole number")
}

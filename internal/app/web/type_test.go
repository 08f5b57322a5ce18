package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func TestAnswersGiveTheTypeAndSearchFiltersByIt(t *testing.T) {
	t.Parallel()
	fixture := seaFixture(t)
	fixture.Write("page.html", "<p>The whales sang.</p>")
	_, server := serveHandler(t, fixture)
	page, whales := url.QueryEscape(fixture.ID("page.html")), url.QueryEscape(fixture.ID("whales.txt"))
	for _, route := range []string{"search?q=whale&type=.HTML", "document?id=" + page, "keywords?id=" + page, "similar?limit=1&id=" + whales} {
		got := send(t, http.MethodGet, server.URL+"/api/v1/"+route, "")
		if !strings.Contains(got.body, `"type":"html"`) || strings.Contains(got.body, `"type":"txt"`) {
			t.Errorf("%s answers %d: %s", route, got.status, got.body)
		}
	}
}

package web_test

import (
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/search"
)

func checkSelections(t *testing.T, c *client, folder string) {
	t.Helper()
	source := "&source=" + url.QueryEscape("file://"+folder+"/")
	for parameters, want := range map[string]string{
		"q=whale+OR+lava":                        "lava ships whales",
		"q=volcano+-tulips":                      "lava",
		"q=harpoon+kraken":                       "",
		"q=harpoon+kraken&match=best":            "ships",
		"since=2024-03-02&until=20+March+2024":   "large ships",
		"since=2024-03-20&until=2024-03-20":      "garden",
		"source=" + source + "la" + source + "w": "lava large whales",
		"q=volcano&source=&type=.TXT":            "lava garden",
	} {
		var got []string
		for _, hit := range ask[search.Results](c, "search?sort=time&"+parameters).Hits {
			got = append(got, strings.TrimSuffix(path.Base(hit.ID), ".txt"))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s finds %q, want %q", parameters, got, want)
		}
	}
	for parameters, says := range map[string]string{
		"since=2025&until=2024": "must be before", "match=any": "all or best", "facets=colour": "folder", "facets=101": "100",
	} {
		if text := c.expect(http.StatusBadRequest, "/api/v1/search?"+parameters); !strings.Contains(string(text), says) {
			t.Errorf("%s: %s", parameters, text)
		}
	}
	if got := ask[search.Results](c, "search?q=volcanno&metadata=colour%3Dred"); got.Total != 0 || len(got.Notes) == 0 {
		t.Errorf("an unknown field: %+v", got)
	}
	if got := ask[search.Results](c, "search?q=volcanno"); got.Suggestion != "volcano" {
		t.Errorf("a misspelt word: %+v", got)
	}
	// All but the last word is percent-encoded, which makes the longest URL that a query can.
	filler := strings.Repeat("кит,", (search.MaxQueryBytes-len("lava"))/len("кит,"))
	if got := ask[search.Results](c, "search?match=best&q="+url.QueryEscape(filler+"lava")); got.Total == 0 || got.Hits[0].Title != "lava.txt" {
		t.Errorf("the longest query: %+v", got)
	}
	checkFacetsAreTrue(t, c, "search?q=whale+OR+volcano")
	checkFacetsAreTrue(t, c, "search?match=best&q=harpoon+volcanno")
}

// checkFacetsAreTrue chooses every value of every facet.
func checkFacetsAreTrue(t *testing.T, c *client, route string) {
	t.Helper()
	results := ask[search.Results](c, route+"&facets=7,type,folder&facets=language&facets=time")
	if len(results.Facets) != 7 || len(results.Fields) != 4 {
		t.Fatalf("%s: %+v", route, results)
	}
	choose := func(count int64, filter url.Values) {
		if got := ask[search.Results](c, route+"&"+filter.Encode()).Total; got != count {
			t.Errorf("%s promises %d for %v, which gives %d", route, count, filter, got)
		}
	}
	for _, keyword := range results.Facets {
		choose(keyword.Count, url.Values{"keyword": {keyword.Term}})
		choose(keyword.Count, url.Values{"keyword": {keyword.Word}})
	}
	for _, field := range results.Fields {
		if len(field.Values) == 0 {
			t.Errorf("%s has no values of %s", route, field.Field)
		}
		for _, value := range field.Values {
			switch field.Field {
			case "time":
				choose(value.Count, url.Values{"since": {value.Since.Format(time.RFC3339)}, "until": {value.Until.Format(time.RFC3339)}})
				choose(value.Count, url.Values{"since": {value.Value}, "until": {value.Value}})
			case "folder":
				choose(value.Count, url.Values{"source": {value.Value}})
			default:
				choose(value.Count, url.Values{field.Field: {value.Value}})
			}
		}
	}
}

func checkPieces(t *testing.T, c *client, folder string) {
	t.Helper()
	file := filepath.Join(folder, "large.txt")
	want, err := os.ReadFile(file)
	must(t, err)
	route, narwhal := "text?q=narwhals&id="+url.QueryEscape(file), strings.Index(string(want), "narwhal")
	first := ask[search.Piece](c, route)
	if first.To > search.DefaultPieceBytes || first.TotalMatches != 1 || first.Next == nil || first.Next.Start != narwhal {
		t.Fatalf("the first piece ends at %d, before %+v of %d matches", first.To, first.Next, first.TotalMatches)
	}
	text, piece := first.Text, first
	for piece.More {
		piece = ask[search.Piece](c, route+"&size=3000000&from="+strconv.Itoa(piece.To))
		text += piece.Text
	}
	if text != string(want) || len(piece.Matches) != 1 || text[piece.Matches[0].Start:piece.Matches[0].End] != "narwhal" {
		t.Errorf("the pieces have %d bytes of %d, and the last has the matches %v", len(text), len(want), piece.Matches)
	}
	if hit := ask[search.Results](c, "search?q=narwhals").Hits[0]; hit.Offset != narwhal || hit.FirstMatch != narwhal {
		t.Errorf("the hit is at %d and its first match at %d, want %d", hit.Offset, hit.FirstMatch, narwhal)
	}
	part := ask[search.Piece](c, route+"&size=32768&quick=true&at="+strconv.Itoa(narwhal))
	if part.Text != text[part.From:part.To] || len(part.Matches) != 1 || part.Matches[0].Start != narwhal {
		t.Errorf("the part from %d to %d has the matches %v, want one at %d", part.From, part.To, part.Matches, narwhal)
	}
	if before := ask[search.Piece](c, route+"&size=32768&at="+strconv.Itoa(part.From-1)); before.To != part.From || before.Next == nil {
		t.Errorf("the part before %d ends at %d, before the match %v", part.From, before.To, before.Next)
	}
	c.expect(http.StatusBadRequest, "/api/v1/"+route+"&at=0&from=0")
	c.expect(http.StatusBadRequest, "/api/v1/"+route+"&at=0&page=1")
	c.expect(http.StatusNotFound, "/api/v1/text?id=nothing")
	c.expect(http.StatusBadRequest, "/api/v1/"+route+"&size=5000000")
}

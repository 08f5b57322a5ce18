package release_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
)

// The release's index has no vectors. Its texts stand in for the term filter, as they do for the counts that lead to it.
func TestTermFiltersAndTimelinesOnTheReleasesIndex(t *testing.T) {
	t.Parallel()
	onBothSites(t, func(t *testing.T, cluster bool) {
		t.Helper()
		s := newSite(t, release(t), cluster)
		s.write(map[string]string{"log.jsonl": firstFiles["log.jsonl"] + `{"id":"4","title":"Later","when":"2024-03-20","text":"The ship sights land."}`})
		s.expect(0, "run $SOURCE --language en "+reading)
		s.version = today(t)
		s.mentions(0, "distinctive --term storm -n 1 --format jsonl", `"term":"storm","word":"storm","documents":3,"corpus":3`)
		s.mentions(0, "trending ship krakens --match best --since 2024-03-04 --until 2024-03-06 -n 1 --format jsonl", `"term":"storm"`, `"documents":2`)
		const (
			trending = "GET web/api/v1/trending?q=ship+krakens&match=best&since=2024-03-04&until=2024-03-06"
			trend    = "GET web/api/v1/search?q=ship+krakens&match=best&since=2024-03-04&until=2024-03-06&term=storm"
			marked   = "GET web/api/v1/search?term=storm&term=whale&mark=whales&facets=5,metadata.*"
			stopWord = "GET web/api/v1/search?term=the"
			timeline = "GET web/api/v1/timeline?term=storm"
			copies   = "GET web/api/v1/duplicates?term=ship"
			themed   = "GET web/api/v1/search?theme=storm"
		)
		got := s.read([]step{{line: trending}, {line: trend}, {line: marked}, {line: stopWord}, {line: timeline}, {line: copies}, {line: themed, status: http.StatusServiceUnavailable}})
		report(t, "the release's index answers otherwise", facts{
			trending + ": .terms[0].term": "storm", trending + ": .terms[0].documents": 2.0, trend + ": .total": 2.0,
			marked + ": .total": 1.0, marked + ": .hits[$SOURCE/log.jsonl#row=3].snippets[0][1].text": "whale", stopWord + ": .total": 0.0,
			timeline + ": .step": "hour", timeline + ": .buckets": length(49), timeline + ": .buckets[48].documents": 1.0,
			copies + ": .documents": 3.0, themed + ": .error.code": exact("no_index"),
		}.lostIn(got))

		s.expect(0, "run $SOURCE --language en "+reading)
		const themes, languages = "GET web/api/v1/themes?count=1", "GET web/api/v1/languages"
		got = s.read([]step{{line: themes}})
		theme := "GET web/api/v1/search?theme=" + url.QueryEscape(fmt.Sprint(got[themes+": .themes[0].filter"]))
		report(t, "after the upgrade, the answers are wrong", facts{
			theme + ": .total": 4.0, trend + ": .total": 2.0, timeline + ": .buckets": length(49), languages + ": .languages[0]": "ar",
		}.lostIn(s.read([]step{{line: theme}, {line: trend}, {line: timeline}, {line: languages}})))
	})
}

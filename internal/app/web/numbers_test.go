package web_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

var topics = [][]string{
	strings.Fields("oil crude barrels tanker refinery pipeline drilling petroleum"),
	strings.Fields("wheat harvest grain farmers tonnes drought barley acreage"),
	strings.Fields("bank loans interest lending deposits credit mortgage reserves"),
}

// newsFixture has mails on the topics over two months, and one without a word that counts.
func newsFixture(t *testing.T) *clitest.Fixture {
	t.Helper()
	fixture, random := clitest.New(t), rand.New(rand.NewPCG(19, 1))
	for i := range 60 {
		words := []string{"market"}
		for range 6 {
			words = append(words, topics[i%3][random.IntN(8)])
		}
		sent := time.Date(2024, 3, 1, random.IntN(60*24), 0, 0, 0, time.UTC).Format(time.RFC1123Z)
		fixture.Write(fmt.Sprintf("%02d.eml", i), fmt.Sprintf("From: desk%d@example.com\nDate: %s\n\nThis is all about the %s.\n", i%2, sent, strings.Join(words, " and the ")))
	}
	fixture.Write("none.txt", "It is as it was.")
	return fixture
}

// api asks a server about selections, which are query strings.
type api struct {
	*testing.T
	root string
}

func (a api) themes(selection string) query.Themes {
	return get[query.Themes](a.T, a.root+"themes?"+selection)
}

func (a api) search(selection string) search.Results {
	return get[search.Results](a.T, a.root+"search?limit=100&"+selection)
}

// with replaces some parameters of a selection.
func with(selection string, replacements url.Values) string {
	values, _ := url.ParseQuery(selection)
	maps.Copy(values, replacements)
	return values.Encode()
}

func withTheme(selection, filter string) string {
	return with(selection, url.Values{"theme": {filter}})
}

func TestTimelinesAndThemesLeadToTheirDocuments(t *testing.T) {
	t.Parallel()
	_, server := serveHandler(t, newsFixture(t))
	a := api{t, server.URL + "/api/v1/"}
	for _, selection := range []string{
		"", "match=best", "q=crude+harvst+loans&match=best", "term=market&metadata=from%3Ddesk0@example.com",
		"since=2024-03-10T11:30:00Z&until=2024-04-20T01:02:03.004Z", "since=2024-03-04&until=2024-03-07",
	} {
		a.checkTimeline(selection)
		themed := a.checkThemes(selection, "3")
		a.checkTimeline(themed)
		a.checkThemes(themed, "0")
	}
}

func (a api) checkTimeline(selection string) {
	timeline := get[search.Timeline](a.T, a.root+"timeline?"+selection)
	sum := timeline.Undated
	for _, bucket := range timeline.Buckets {
		sum += bucket.Documents
		chosen := with(selection, url.Values{"since": {bucket.Since.Format(time.RFC3339Nano)}, "until": {bucket.Until.Format(time.RFC3339Nano)}})
		if got := a.search(chosen).Total; got != bucket.Documents {
			a.Errorf("%s finds %d, but its bucket has %d", chosen, got, bucket.Documents)
		}
	}
	if total := a.search(selection).Total; sum != total || total == 0 {
		a.Errorf("the timeline of %q adds up to %d of %d", selection, sum, total)
	}
}

// checkThemes returns the selection with its largest theme chosen.
func (a api) checkThemes(selection, count string) string {
	themes := a.themes(selection + "&documents=true&count=" + count).Themes
	for _, theme := range themes {
		chosen := withTheme(selection, theme.Filter)
		found := a.search(chosen)
		var ids []string
		for _, hit := range found.Hits {
			ids = append(ids, hit.ID)
		}
		slices.Sort(ids)
		if !slices.Equal(ids, theme.IDs) || int(found.Total) != theme.Size || len(found.Notes) > 0 {
			a.Errorf("%s finds %d, not the theme's %d: %q", chosen, found.Total, theme.Size, found.Notes)
		}
		if got := get[search.Contrast](a.T, a.root+"distinctive?"+chosen); int(got.Groups[0].Documents) != theme.Size {
			a.Errorf("%s sets %d apart, not the theme's %d", chosen, got.Groups[0].Documents, theme.Size)
		}
	}
	return withTheme(selection, themes[0].Filter)
}

func TestAThemeFilterNeedsNothingInMemory(t *testing.T) {
	t.Parallel()
	_, server := serveHandler(t, newsFixture(t))
	a := api{t, server.URL + "/api/v1/"}
	for filter, want := range map[string]struct {
		total int64
		note  string
	}{
		"Barley, no such word?count=3": {20, "the closest is"},
		"kraken?count=3":               {0, "choose one again"},
		"?count=3":                     {1, ""},
		"?q=market":                    {0, "No document is without a theme"},
	} {
		got := a.search(withTheme("", filter))
		if got.Total != want.total || !strings.Contains(strings.Join(got.Notes, " "), want.note) {
			t.Errorf("%q finds %d, with the notes %q", filter, got.Total, got.Notes)
		}
	}
	deep := "oil"
	for range 7 {
		deep = "oil?" + withTheme("", deep)
	}
	send(t, http.MethodGet, a.root+"search?"+withTheme("", deep), "").want(t, http.StatusOK, `"total"`)
	for route, message := range map[string]string{
		"themes?" + withTheme("", deep):                       "8 deep at most",
		"search?" + withTheme("", "oil?"+withTheme("", deep)): "8 deep at most",
		"timeline?" + withTheme("", "oil?sort=time"):          "in the theme filter",
		"duplicates?" + withTheme("", "oil?since=the+flood"):  "is not a time",
		"search?" + withTheme("", "oil?count=1000"):           "give 1 to 100",
		"search?theme=oil&theme=wheat":                        "give it once",
		"term?term=oil&term=wheat":                            "give it once",
	} {
		send(t, http.MethodGet, a.root+route, "").want(t, http.StatusBadRequest, message)
	}
}

func TestSlowAnswersComeFromMemoryUntilTheCorpusChanges(t *testing.T) {
	t.Parallel()
	fixture := newsFixture(t)
	handler, server := serveHandler(t, fixture)
	a := api{t, server.URL + "/api/v1/"}
	chosen := a.themes("count=3").Themes[0]
	before := get[query.Duplicates](t, a.root+"duplicates")

	// Without memory to work in, duplicates can only be recalled.
	work, err := handler.TakeWork(t.Context())
	must(t, err)
	if again := get[query.Duplicates](t, a.root+"duplicates?match=best&q=&threshold=90%25"); again.Documents != before.Documents || len(again.Notes) > 0 {
		t.Errorf("asked again: %+v", again)
	}
	work.Release()

	for i, words := range topics {
		fixture.Write(fmt.Sprint("new", i, ".txt"), "This is about the "+strings.Join(words, " and the "))
	}
	fixture.Do("run", fixture.Docs)
	if got := a.search(withTheme("", chosen.Filter)).Total; int(got) != chosen.Size {
		t.Errorf("a theme that was shown with %d documents leads to %d", chosen.Size, got)
	}
	if got := get[query.Duplicates](t, a.root+"duplicates").Documents; got != before.Documents+3 {
		t.Errorf("%d documents are compared after 3 were added to %d", got, before.Documents)
	}
	if got := a.themes("count=3").Themes[0]; got.Size != chosen.Size+1 || int(a.search(withTheme("", chosen.Filter)).Total) != got.Size {
		t.Errorf("the theme of %d has become %+v", chosen.Size, got)
	}
}

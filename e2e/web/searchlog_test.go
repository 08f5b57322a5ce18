package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/termflow/termflow/e2e/stack"
)

func TestPageLogsSearches(t *testing.T) {
	folder, args := loadNewsroom(t)
	root := watch(t, append(args, "--search-log")...)
	log := &searchLog{client: newClient(t, root), network: stack.NewProxy(t, root)}
	browseNewsroom(t, log.network.URL).take(
		step{"an empty log", seeNoSearches},
		step{"a journey", func(b *browser) { makeAJourney(b, log, folder) }},
		step{"every way to open a hit", func(b *browser) { openHits(b, log) }},
		step{"a request that fails or is left behind", func(b *browser) { searchThroughFaults(b, log) }},
		step{"coming back", func(b *browser) { comeBack(b, log) }},
		step{"the report", func(b *browser) { readTheReport(b, log) }},
		step{"queries stay text", func(b *browser) { seeOddQueries(b, log) }},
	)
}

// searchLog is a server's log, and the network between that server and the browser.
type searchLog struct {
	client  *client
	network *stack.Proxy
	marks   int
}

// expect compares the rows of the queries that have a word. The tab's events are joined in order, so it
// first makes one more search and waits for that: whatever was logged by mistake has then been counted too.
func (l *searchLog) expect(b *browser, word string, want ...string) {
	b.t.Helper()
	l.marks++
	mark := fmt.Sprint("mark", l.marks)
	b.search(mark)
	b.heading("0 documents")
	eventually(b.t, "the last search to be joined", func() bool { return len(l.rows(mark)) > 0 })
	if got := l.rows(word); !slices.Equal(got, want) {
		b.t.Errorf("the log has\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func (l *searchLog) rows(word string) (rows []string) {
	type row struct {
		Query                    string
		Searches, Clicked, Empty int
		MeanRank                 float64 `json:"mean_rank"`
		Next                     []row
	}
	for _, r := range ask[struct{ Commonest []row }](l.client, "searches?limit=100").Commonest {
		parts := []string{fmt.Sprintf("%s: %d made, %d empty, %d opened at %g", r.Query, r.Searches, r.Empty, r.Clicked, r.MeanRank)}
		for _, next := range r.Next {
			if !strings.HasPrefix(next.Query, "mark") {
				parts = append(parts, next.Query)
			}
		}
		if strings.Contains(r.Query, word) {
			rows = append(rows, strings.Join(parts, ", then "))
		}
	}
	slices.Sort(rows)
	return rows
}

// record notes the requests that pass a proxy from now on, and gives a function that counts those whose URL has a text.
func record(network *stack.Proxy) func(text string) int {
	var mu sync.Mutex
	var seen strings.Builder
	network.SetFilter(func(_ http.ResponseWriter, r *http.Request) bool {
		mu.Lock()
		defer mu.Unlock()
		fmt.Fprintln(&seen, r.URL)
		return true
	})
	return func(text string) int {
		mu.Lock()
		defer mu.Unlock()
		return strings.Count(seen.String(), text)
	}
}

func (b *browser) back(heading string) {
	b.t.Helper()
	b.run("history.back()")
	b.heading(heading)
}

// openHit reads the hit at a place on the screen, and comes back.
func (b *browser) openHit(place int) {
	b.t.Helper()
	heading := evaluate[string](b, `document.querySelector("h1").textContent`)
	b.follow(fmt.Sprintf(".hits > li:nth-child(%d) h3 a", place), "")
	b.see(".text", "")
	b.back(heading)
}

func seeNoSearches(b *browser) {
	b.tab("Searches")
	b.see(".notice", "No searches in this period")
	b.follow(".notice a", "all")
	b.see(".notice", "No searches yet")
	b.check(`!document.querySelector(".caveats")`)
	b.tab("Pipeline")
	b.see(".beside", "joiner")
	b.check(`!document.querySelector("ol.chain").textContent.includes("joiner")`)
}

func makeAJourney(b *browser, log *searchLog, folder string) {
	requests := record(log.network)
	b.search("harbour")
	b.heading("17 documents")
	b.see(".log-note", "are logged, without your name or address")
	if n := requests("limit=10&"); n != 1 {
		b.t.Errorf("the hits were asked for %d times", n)
	}
	b.follow("a.button", "Next")
	b.openHit(3)
	b.follow(".choices a", "Newest first")
	b.follow(".tally a", "German")
	b.heading("3 documents")
	b.do(chromedp.Reload())
	b.heading("3 documents")
	b.openHit(2)
	b.follow(".chosen", "German")
	write(b.t, folder, "new.txt", "The harbour is closed.", 28)
	b.heading("18 documents")
	for _, view := range []string{"Overview", "Distinctive", "Documents"} {
		b.tab(view)
	}

	b.search("harpon")
	b.follow(".suggestion a", "harpoon")
	b.heading("8 documents")
	b.openHit(1)
	b.search("harpoon") // whose answer is remembered
	eventually(b.t, "the same query to be sent again", func() bool { return requests("log=true") == 4 })
	b.search("++") // which is refused, so the search before it goes on
	b.see("[role=alert]", "no word to look for")
	b.back("8 documents")
	b.open("search?q=harbour+lava&page=3")
	b.heading("24 documents")
	b.openHit(1)
	log.expect(b, "har",
		"harbour lava: 1 made, 0 empty, 1 opened at 21",
		"harbour: 1 made, 0 empty, 1 opened at 7.5, then harpon",
		"harpon: 1 made, 0 empty, 0 opened at 0, then harpoon",
		"harpoon: 2 made, 0 empty, 1 opened at 1, then harbour lava")
	if all := ask[struct{ Searches, Sessions int }](log.client, "searches"); all.Searches != 6 || all.Sessions != 1 {
		b.t.Errorf("with the last one there were 6 searches in 1 session, but the log has %+v", all)
	}
}

func (b *browser) click(selector string, button input.MouseButton, modifiers int64) {
	b.t.Helper()
	b.focus(selector, "")
	at := evaluate[struct{ X, Y float64 }](b, "document.activeElement.getBoundingClientRect().toJSON()")
	for _, event := range []input.DispatchMouseEventParams{{Type: "mousePressed"}, {Type: "mouseReleased"}} {
		event.X, event.Y, event.Button, event.ClickCount, event.Modifiers = at.X+3, at.Y+3, button, 1, modifiers
		_, err := chromedp.Call(b.ctx, input.DispatchMouseEvent, event)
		must(b.t, err)
	}
}

func openHits(b *browser, log *searchLog) {
	const control = 2
	requests := record(log.network)
	b.search("tulips")
	b.heading("16 documents")
	b.click(".hits > li:nth-child(1) h3 a", "middle", 0)
	b.click(".hits > li:nth-child(2) h3 a", "left", control)
	b.follow(".hits .path a", "garden") // which is no hit
	b.follow(".chosen", "garden")
	b.click(".hits > li:nth-child(6) h3 a", "left", 0)
	b.see(".text", "tulips")
	b.search("lighthouse")
	b.follow(".passage", "Page")
	b.see(".text", "lighthouse")
	eventually(b.t, "four openings", func() bool { return requests("/opening?") == 4 })
	if requests("chart.pdf") == 0 || requests("rank=1&id=file") != 2 {
		b.t.Error("an opening does not name its document")
	}
	log.expect(b, "li", "lighthouse: 1 made, 0 empty, 1 opened at 1", "tulips: 1 made, 0 empty, 1 opened at 3, then lighthouse")
}

func searchThroughFaults(b *browser, log *searchLog) {
	refuse := func(route string) {
		log.network.SetFilter(func(w http.ResponseWriter, r *http.Request) bool {
			if r.URL.Path != "/api/v1/"+route {
				return true
			}
			w.WriteHeader(http.StatusServiceUnavailable)
			return false
		})
	}
	refuse("search")
	b.search("volcano refused")
	b.see(".trouble", "The page keeps trying")
	refuse("opening")
	b.heading("12 documents")
	refused := log.network.Refused()
	b.openHit(1)
	eventually(b.t, "the opening to be refused", func() bool { return log.network.Refused() > refused })
	b.check(`!document.querySelector("[role=alert]:not(:empty)")`)

	// The request that logs is held while the person moves on, and opens a hit that another request has fetched.
	held := make(chan struct{})
	release := sync.OnceFunc(func() { close(held) })
	defer release()
	log.network.SetFilter(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Query().Get("log") == "true" {
			<-held
		}
		return true
	})
	b.run(`location.hash = "#/search?q=volcano+held"`)
	eventually(b.t, "the view to wait", func() bool { return evaluate[bool](b, `document.title.includes("held")`) })
	b.run(`location.hash += "&page=2"`)
	b.see("nav", "Page 2 of 2")
	b.openHit(2)
	requests := record(log.network)
	release()
	eventually(b.t, "the opening", func() bool { return requests("/opening?") == 1 })
	log.expect(b, "volcano", "volcano held: 1 made, 0 empty, 1 opened at 12", "volcano refused: 1 made, 0 empty, 0 opened at 0, then volcano held")
}

func comeBack(b *browser, log *searchLog) {
	wait := func(d time.Duration) {
		b.run(fmt.Sprintf(`const {now} = Date; Date.now = () => now() + %d; dispatchEvent(new Event("redraw"))`, d.Milliseconds()))
	}
	requests := record(log.network)
	logged := func(n int) {
		b.t.Helper()
		eventually(b.t, fmt.Sprint(n, " searches"), func() bool { return requests("log=true") == n })
		b.await(`Date.now() - JSON.parse(sessionStorage["termflow.search"]).logged.at < 60e3`)
	}
	b.search("whale")
	b.heading("16 documents")
	wait(29 * time.Minute)
	b.tab("Pipeline")
	b.back("16 documents")
	b.tab("Pipeline")
	wait(2 * time.Minute)
	b.back("16 documents")
	logged(2)

	// A page that is left open logs nothing, until one of its hits is opened.
	wait(31 * time.Minute)
	wait(31 * time.Minute)
	b.openHit(4)
	logged(3)
	eventually(b.t, "the opening", func() bool { return requests("/opening?") == 1 })
	log.expect(b, "whale", "whale: 3 made, 0 empty, 1 opened at 4")
	b.open("") // with the true time
}

func readTheReport(b *browser, log *searchLog) {
	b.open("search?q=tulips&since=2024-03-01&through=2024-03-02") // dates of documents, which are not the report's
	b.tab("Searches")
	b.see(".choices [aria-current=true]", "7 days")
	b.see(".queries tr", "harbour1100%7.5")
	b.await(find(".card", "Found nothingquery") + `?.textContent.includes("mark11tulips 1×, 1 opened")`)
	b.await(find(".card", "never opened") + `.textContent.includes("harpon1harpoon 1×, 1 opened")`)

	// Another front end's search appears, though the corpus has not changed.
	log.client.expect(http.StatusOK, "/api/v1/search?q=aardvark")
	b.see(".queries a", "aardvark")

	requests := record(log.network)
	b.follow(".queries a", "harpoon")
	b.heading("8 documents")
	b.see(".log-note", "is not logged")
	b.follow(".choices a", "Newest first")
	b.follow(".hits .path a", "Sea")
	b.do(chromedp.Reload())
	b.heading("8 documents")
	b.openHit(5)
	if n := requests("log=true") + requests("/opening?"); n > 0 {
		b.t.Errorf("following the report's link logged %d events", n)
	}
	b.search("harpoon")
	b.see(".log-note", "are logged")
	log.expect(b, "harpoon", "harpoon: 3 made, 0 empty, 1 opened at 1, then harbour lava")

	b.tab("Searches")
	b.focus(".dates button", "Show")
	b.run(`const {elements} = document.querySelector(".dates"); elements.first.value = "2024-03-01"; elements.last.value = "2024-03-02"`)
	b.enter("")
	b.do(chromedp.Reload())
	b.see(".notice", "No searches in this period")
	b.check(`document.querySelector("[name=last]").value === "2024-03-02" && !document.querySelector(".choices [aria-current=true]")`)
	for _, period := range []string{"24 hours", "30 days", "All"} {
		b.follow(".choices a", period)
		b.see(".queries a", "aardvark")
	}
	b.open("searches?from=whenever")
	b.see(".trouble", "That cannot be looked up")
}

func seeOddQueries(b *browser, log *searchLog) {
	const reversed = "\u202eשלום \u2069 עולם"
	long := strings.Repeat(longWord+",", 10)
	for _, query := range []string{markup, reversed, long, markup, reversed, long} {
		log.client.expect(http.StatusOK, "/api/v1/search?tab=odd&q="+url.QueryEscape(query))
	}
	b.open("searches")
	b.await(fmt.Sprintf(`[...document.querySelectorAll(".queries th > a")].find((a) => a.title === %q)?.closest("tr").cells[1].textContent === "2"`, long))
	b.see(".next", markup)
	b.check(`!("broken" in window) && !document.querySelector("main img")`)
	b.check(`((a) => a.getBoundingClientRect().right <= a.parentNode.getBoundingClientRect().right - 50)(` + find(".next a", "שלום") + `)`)
	for _, width := range []int64{840, 450, 320} {
		b.do(chromedp.EmulateViewport(width, 700))
		b.check(fmt.Sprintf("document.documentElement.scrollWidth <= %d", width))
	}
	b.follow(".queries a", markup)
	b.see(".chosen", markup)
	b.tab("Pipeline")
	b.see(".beside", "joiner")
	b.check("document.documentElement.scrollWidth <= 320")
}

// seeNoLog is for a server without --search-log.
func seeNoLog(b *browser) {
	b.open("search?q=harbour") // before the status has said so
	b.see("footer", "Settled")
	b.run(`const send = fetch; window.posted = false; window.fetch = (to, how) => ((posted ||= how.method === "POST"), send(to, how))`)
	b.openHit(1)
	b.search("tulips")
	b.heading("16 documents")
	b.openHit(1)
	b.check(`!posted && !document.querySelector(".log-note") && !` + find("header nav a", "Searches"))
	b.open("searches")
	b.see(".notice", "--search-log")
}

package web_test

import (
	"fmt"
	"net/url"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestPage(t *testing.T) {
	root, folder := serveNewsroom(t)
	browseNewsroom(t, root).take(
		step{"the overview leads everywhere", leaveTheOverview},
		step{"search", searchAndNarrow},
		step{"one selection in every view", carrySelection},
		step{"the reader", func(b *browser) { readDocuments(b, folder) }},
		step{"trends", chooseWindows},
		step{"score a text", scoreText},
		step{"the pipeline", inspectPipeline},
		step{"no search log", seeNoLog},
		step{"markup stays text", func(b *browser) { seeMarkupLiterally(b, folder) }},
		step{"every count and chip", func(b *browser) { followEverything(b, 250, everyView(folder)...) }},
		step{"a phone", func(b *browser) { useAPhone(b, folder) }},
	)
}

func TestPageOnTheEngine(t *testing.T) {
	root, folder := serveNewsroom(t, clusterFlags(t)...)
	browseNewsroom(t, root).take(
		step{"search", searchAndNarrow},
		step{"the reader", func(b *browser) { readDocuments(b, folder) }},
		step{"every count and chip", func(b *browser) {
			followEverything(b, 50, "search?q=harbour+lava", "trending?since=2024-03-20&through=2024-03-20")
		}},
	)
}

func reader(folder, name string) string {
	return "document?id=" + url.QueryEscape("file://"+filepath.Join(folder, name))
}

// everyView names each view with something in it.
func everyView(folder string) []string {
	return []string{
		"", "overview?q=harbour", "search?q=harbour+jellyfsh", "search?q=tulips&language=de", "themes?q=harbour",
		"distinctive?q=harpoon", "distinctive?by=folder", "distinctive?by=metadata.author", "distinctive?by=time&since=2024-03-19",
		"trending", "trending?since=2024-03-15&through=2024-03-20", "duplicates", "term?word=harbour&type=eml",
		reader(folder, "volcano/mail-04.eml"), "text", "searches", "pipeline", "skipped", "failures",
	}
}

func leaveTheOverview(b *browser) {
	for _, way := range []struct{ selector, text, heading string }{
		{".tiles a", "55", newsroomSize},
		{".level .chip", "volcano", "12 documents"},
		{".tally a", "German", "7 documents"},
		{".tally a", "PDF", "1 document"},
		{".tiles a[href*=duplicates]", "", "1 group of duplicates"},
		{".alarming a", "1", "1 failed"},
		{"h2 a", "Themes", "Themes"},
		{"h2 a", "Trends", "Trends"},
	} {
		b.follow(".brand", "")
		b.heading("Overview")
		b.follow(way.selector, way.text)
		b.heading(way.heading)
	}
	b.tab("Overview")
	b.follow(".roomy a", "lava")
	b.see(".hits", "Eruption")
	b.follow(".chosen", "theme")
	b.tab("Duplicates")
	b.follow(".members a", "note-02.txt")
	b.heading("note-02.txt")
}

func searchAndNarrow(b *browser) {
	b.open("")
	b.search("harpon kraken")
	b.heading("8 documents")
	b.see(".snippet mark", "harpoon")
	b.follow(".suggestion a", "harpoon kraken")
	b.see(".advice", "None has every word")
	b.search("colour:red")
	b.see("main .quiet", "colour")
	b.search("++")
	b.see("[role=alert]", "no word to look for")

	b.search("harbour lava")
	b.heading("23 documents")
	b.follow(".advice a", "6 have every word")
	b.heading("6 documents")
	b.follow(".chosen", "every word")
	b.heading(newsroomSize)

	b.search("harbour")
	b.heading("17 documents")
	b.follow(".choices a", "Newest first")
	b.see(".hits > li:first-child time", "21 Mar 2024")
	b.follow("a.button", "Next")
	b.see(".hits > li:last-child time", "1 Mar 2024")
	b.check(`!document.activeElement.matches("a")`) // such as Previous, which a second Enter would follow
	b.follow(".tally a", "German")
	b.heading("3 documents")
	b.see(".choices [aria-current=true]", "Newest first")
	b.follow(".chosen", "German")

	// A folder, a keyword, a tag and a day each add to the search.
	b.follow(".hits .path a", "volcano")
	b.heading("6 documents")
	b.follow(".tally a", "Bob")
	b.heading("4 documents")
	b.follow(".bars a", "21 Mar 2024")
	b.follow(".hits .chip", "ashes")
	b.heading("1 document")
	b.do(chromedp.Reload())
	b.heading("1 document")
	for _, part := range []string{"search harbour", "volcano/", "author Bob", "21 Mar 2024", "keyword ashes"} {
		b.see(".chosen", part)
	}
	b.follow(".selection a", "Clear all")
	b.heading(newsroomSize)
}

func carrySelection(b *browser) {
	b.open("search?q=harbour&language=en")
	b.heading("14 documents")
	for _, view := range []struct{ tab, selector, text string }{
		{"Overview", ".tiles", "14"},
		{"Distinctive", ".card .quiet", "these 14 documents"},
		{"Trends", ".histogram", "21 Mar 2024"},
		{"Duplicates", ".notice", "of 14 documents"},
		{"Score a text", "h1", "Score a text"},
		{"Pipeline", "h1", "Pipeline"},
		{"Themes", "main", "What 14 documents are about"},
	} {
		b.tab(view.tab)
		b.see(view.selector, view.text)
		b.check(`document.getElementById("query").value === "harbour"`)
	}
	b.follow(".themes h3 a", "")
	b.see(".chosen", "in “harbour”")
	size := evaluate[string](b, `document.querySelector("h1").textContent`)
	b.tab("Themes")
	b.see("main", "What "+size)
}

func chooseWindows(b *browser) {
	setDates := func(first, last string) {
		b.run(fmt.Sprintf(`const {elements} = document.querySelector(".dates"); elements.first.value = %q; elements.last.value = %q`, first, last))
		b.follow(".dates button", "Show")
	}
	showUntouched := func() {
		const shown = `location.hash + document.querySelector("main").innerText`
		b.focus(".dates button", "Show")
		before := evaluate[string](b, shown)
		b.enter("")
		if after := evaluate[string](b, shown); after != before {
			b.t.Errorf("the form's own dates turn %q into %q", before, after)
		}
	}
	b.open("trending")
	b.see(".bars a:first-child", "1 Mar 2024")
	b.see(".bars [data-rank='#1']", "20 Mar 2024")
	showUntouched()
	b.follow(".spikes h3 a", "21 Mar 2024")
	b.see(".window", "has 12 documents")
	showUntouched()

	setDates("2024-03-21", "2024-03-21")
	b.see(".window", "has 6 documents")
	setDates("2024-03-21", "2024-03-02")
	b.see(".dates", "The first day is after the last")
	b.check(`document.querySelector("[name=last]").value === "2024-03-02"`)
	b.follow(".standouts th a", "lava")
	b.heading("6 documents")
	b.see(".snippet mark", "lava")

	b.open("trending?since=2024-03-21&through=2024-03-02")
	b.see(".trouble", "That cannot be looked up")
	setDates("2024-03-02", "2024-03-03")
	b.see(".window", "has 5 documents")

	// One date leaves the other end open, as it does for the documents.
	b.open("trending?through=2024-03-16")
	b.see(".window", "has 41 documents")

	// A drag that ends past the chart stops at its last bar.
	start := evaluate[struct{ X, Y float64 }](b, find(".bars a", "18 Mar 2024")+".getBoundingClientRect().toJSON()")
	for _, event := range []input.DispatchMouseEventParams{{Type: "mousePressed", X: start.X + 2, Y: start.Y + 2}, {Type: "mouseReleased", X: 1260, Y: 5}} {
		event.Button = "left"
		_, err := chromedp.Call(b.ctx, input.DispatchMouseEvent, event)
		must(b.t, err)
	}
	b.see(".window", "has 13 documents")

	// The arrow keys move among the bars.
	b.focus(".bars a", "1 Mar 2024")
	b.enter(kb.ArrowRight)
	b.see(".chosen", "dated 2 Mar 2024")
}

func scoreText(b *browser) {
	b.open("text")
	b.focus("textarea", "")
	b.do(chromedp.KeyEvent("The kraken and/or a harpoon"))
	b.follow("button", "Find keywords")
	b.see(".lacking", "No document of the corpus has kraken.")
	b.follow(".keywords a", "harpoon")
	b.see(".tiles", "14% of 55 documents")
	b.open("term?term=tulip&label=tulips") // as the release writes it
	b.heading("tulips")
	b.tab("Score a text")
	b.focus("select", "")
	b.do(chromedp.KeyEvent("German"))
	b.see(".remarks", "Read as German")
	b.do(chromedp.Reload())
	b.see(".remarks", "Read as German")
	b.check(`document.querySelector("textarea").value.startsWith("The kraken") && document.querySelector("select").value === "de"`)
}

func inspectPipeline(b *browser) {
	b.tab("Pipeline")
	b.see(".tiles", "57 of 57")
	b.see(".chain > li:nth-child(2)", "Instances1")
	b.see(".omissions", "Corrupt compressed data")
	b.see(".omissions", "picture.png")
	b.follow(".sources a", "")
	b.heading(newsroomSize)

	b.search("Picture.PNG")
	b.see(".omissions", "picture.png")
	b.open("failures")
	b.focus("[name=part]", "")
	b.enter("picture")
	b.heading("0 failed")
}

func seeMarkupLiterally(b *browser, folder string) {
	literal := func(selector, text string) {
		b.t.Helper()
		b.see(selector, text)
		b.check(`!("broken" in window) && !document.querySelector("main img, main script, main b")`)
	}
	b.open("")
	b.search("<b>jellyfish</b>")
	literal(".chosen", "<b>jellyfish</b>")
	literal(".snippet", markupText)
	b.follow(".hits h3 a", markup)
	literal("h1", markup)
	literal(".text", markupText)
	literal(".path", markupName)
	b.follow(".metadata .chip", markup)
	literal(".chosen", markup)
	b.heading("1 document")
	for _, view := range []string{"", "distinctive?by=metadata.author", "themes?q=jellyfish", "term?word=jellyfish", reader(folder, markup)} {
		b.open(view)
		literal("main", markup)
	}
}

func useAPhone(b *browser, folder string) {
	const width = 320
	box := func(selector, text string) string { return find(selector, text) + ".getBoundingClientRect()" }
	b.do(chromedp.EmulateViewport(width, 700))
	for _, view := range append(everyView(folder), "search?q=jellyfish", reader(folder, hebrewPath)) {
		b.open(view)
		b.see("h1", "")
		b.check(fmt.Sprintf("document.documentElement.scrollWidth <= %d", width))
	}
	b.check(box(".path bdi", "אחד") + ".right <= " + box(".path bdi", "שתיים") + ".left")

	b.follow("summary", "Keywords")
	for _, end := range []string{"north", "south"} {
		b.check(`[...` + find(".keywords bdi", longWord+end) + fmt.Sprintf(`.getClientRects()].every((line) => line.right <= %d)`, width))
	}

	b.open("search?q=harbour")
	b.focus("#filters > summary", "")
	b.check(box("#filters", "") + ".bottom <= " + box(".hits", "") + ".top")
	b.enter("")
	b.follow(".tally a", "German")
	b.heading("3 documents")
	b.seeInView(".hits h3 bdi", "brief")
}

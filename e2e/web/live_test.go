package web_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/termflow/termflow/e2e/stack"
)

func TestPageFollowsChanges(t *testing.T) {
	root, folder := serveNewsroom(t)
	browseNewsroom(t, root).take(
		step{"a refresh disturbs nothing", func(b *browser) { refreshUnderHands(b, folder) }},
		step{"Back and reload return to the same place", returnToThePlace},
		step{"an earlier answer is asked for again", func(b *browser) { replaceStaleThemes(b, root) }},
		step{"a document's page says what became of it", func(b *browser) { loseDocuments(b, folder) }},
	)
}

func refreshUnderHands(b *browser, folder string) {
	// The last hit is selected and focused, and is then moved up the list.
	const held = `document.querySelector("#held")`
	b.open("search?q=harpoon&sort=time")
	b.heading("8 documents")
	b.run(`document.getElementById("query").value = "half typ"; document.querySelector("[name=first]").value = "2020-01-02";
		const hit = document.querySelector(".hits > li:nth-child(7)"); hit.id = "held";
		hit.querySelector("a").focus(); getSelection().selectAllChildren(hit.querySelector(".snippet")); scrollTo(0, 250)`)
	const state = `JSON.stringify([` + held + `.contains(document.activeElement), String(getSelection()),
		document.getElementById("query").value, document.querySelector("[name=first]").value])`
	const top = `Math.round(` + held + `.getBoundingClientRect().top)`
	before, topBefore := evaluate[string](b, state), evaluate[int](b, top)

	write(b.t, folder, "new.txt", "A harpoon, a harpoon!", 28)
	b.heading("9 documents")
	if after, topAfter := evaluate[string](b, state), evaluate[int](b, top); after != before || max(topAfter-topBefore, topBefore-topAfter) > 1 {
		b.t.Errorf("a new hit turned %s at %d into %s at %d", before, topBefore, after, topAfter)
	}

	name := filepath.Join("Sea", evaluate[string](b, held+`.querySelector("h3").textContent`))
	text, err := os.ReadFile(filepath.Join(folder, name))
	must(b.t, err)
	write(b.t, folder, name, string(text), 29)
	b.await(held + ` === document.querySelector(".hits > li")`)
	if after := evaluate[string](b, state); after != before || !strings.Contains(before, "harpoon") {
		b.t.Errorf("moving the hit turned %s into %s", before, after)
	}
}

// replaceStaleThemes has a server, whose corpus is still, give stale themes until the page has shown them.
func replaceStaleThemes(b *browser, root string) {
	server := stack.NewProxy(b.t, root)
	server.SetFilter(func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path != "/api/v1/themes" {
			return true
		}
		_, _ = io.WriteString(w, `{"documents": 0, "sample": 0, "themes": [], "notes": [], "stale": true}`)
		return false
	})
	b = openBrowser(b.t, server.URL)
	b.see(".backlog", "from before the last change")
	server.SetFilter(nil)
	b.see(".roomy a", "lava")
	b.await(`!document.querySelector(".backlog")`)
}

func returnToThePlace(b *browser) {
	b.open("search?q=harbour&page=2")
	b.focus(".hits > li:last-child h3 a", "")
	place := fmt.Sprintf(`scrollY === %d && scrollY > 0 && document.activeElement.href === %q`,
		evaluate[int](b, "scrollY"), evaluate[string](b, "document.activeElement.href"))
	b.enter("")
	b.see(".text mark", "")
	b.run("history.back()")
	b.await(place)
	b.do(chromedp.Reload())
	b.await(place)
}

func loseDocuments(b *browser, folder string) {
	b.open(reader(folder, "garden/note-05.txt"))
	b.see(".text", "tulips")
	write(b.t, folder, "garden/note-05.txt", "The daffodils are out.", 5)
	b.see(".changed", "has changed")
	b.see(".text", "tulips")
	b.follow(".changed button", "")
	b.see(".text", "daffodils")
	must(b.t, os.Remove(filepath.Join(folder, "garden/note-05.txt")))
	b.see(".notice", "This document was deleted")
	write(b.t, folder, "garden/note-05.txt", "The crocuses are out.", 6)
	b.see(".text", "crocuses")

	for name, says := range map[string]string{
		"broken.txt.gz": "This document failedThe loader could not use it: corrupt", "picture.png": "This file was skipped", "never.txt": "There is no such document",
	} {
		b.open(reader(folder, name))
		b.see(".notice", says)
	}
}

func TestPageThroughAnOutage(t *testing.T) {
	data := filepath.Join(t.TempDir(), "data")
	load(t, seaFolder(t), "--data", data)
	root, server := stack.ServeCommand(t, stack.Command(t, "termflow", "serve", "--data", data))
	network := stack.NewProxy(t, root)
	b := openBrowser(t, network.URL)
	b.search("whale")
	b.heading("2 documents")

	must(t, server.Signal(syscall.SIGSTOP))
	b.see(".outage", "has stopped answering")
	b.see("footer", "No connection")
	b.heading("2 documents")
	must(t, server.Signal(syscall.SIGCONT))
	b.await(`!document.querySelector(".outage")`)

	network.Away()
	b.see(".outage", "What you see is from")
	b.search("volcano")
	b.see(".trouble", "No connection")
	b.check(`!document.querySelector(".hits")`)
	must(t, network.Back())
	b.see(".hits", "lava.txt")
	b.see("footer", "Settled")

	b.tab("Pipeline")
	b.see(".chain", "none running")
	server.Kill()
	b.see(".outage", "")
	b.check(`!document.querySelector(".dot.settled")`)
}

func TestPageShowsAStageWithoutInstances(t *testing.T) {
	folder := seaFolder(t)
	where := append(clusterFlags(t), "--data", t.TempDir())
	args := append([]string{folder, "--partitions", "1"}, where...)
	load(t, args...)
	for i := range 12 {
		write(t, folder, fmt.Sprintf("late-%d.txt", i), "A late whale.", 25)
	}
	scan := stack.Spawn(t, stack.Command(t, "termflow", append([]string{"scan"}, where...)...))
	if status, err := scan.Wait(patience); status != 0 || err != nil {
		t.Fatalf("scan: status %d, %v", status, err)
	}
	b := openBrowser(t, listen(t, append([]string{"serve", "--search-log"}, where...)...))
	b.see(".backlog", "5 of 17 files read")
	b.tab("Pipeline")
	b.see(".chain > .broken", "loaderReads files and extracts their textInstancesnone running")
	b.see(".attention", "The loader stage has")
	b.open(reader(folder, "late-3.txt"))
	b.see(".notice", "This document is on its way")

	load(t, args...)
	b.see(".text", "A late whale")
	b.await(`!document.querySelector(".backlog")`)

	// Searches that wait for the joiner leave the corpus complete.
	for range 12 {
		fetch(t, http.MethodGet, b.root+"/api/v1/search?q=whale", "")
	}
	b.tab("Searches")
	b.see(".caveats", "12 events are waiting")
	b.see(".notice", "No searches counted yet")
	b.tab("Pipeline")
	b.see(".beside > .broken", "Waiting12")
	b.check(`!document.querySelector(".backlog")`)
}

func TestPageSignsInAndOut(t *testing.T) {
	const token = "a-token-for-this-test"
	folder, data := seaFolder(t), filepath.Join(t.TempDir(), "data")
	load(t, folder, "--data", data)
	network := stack.NewProxy(t, listen(t, "serve", "--data", data, "--token", token))
	b := openBrowser(t, network.URL)
	signIn := func(with string) {
		b.await(`document.activeElement.id === "token"`)
		b.enter(with)
	}
	for _, view := range everyView(folder) {
		b.open(view)
		b.heading("Sign in")
	}
	b.open(reader(folder, "whales.txt"))
	signIn("wrong")
	b.see("main", "not accepted")
	signIn(token)
	b.see(".text", "The white whale rose")
	download(b, folder, "whales.txt")

	// Only the route that scores refuses the token, and the text outlasts that.
	b.tab("Score a text")
	b.focus("textarea", "")
	b.do(chromedp.KeyEvent("A whale"))
	network.SetFilter(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPost {
			r.Header.Del("Authorization")
		}
		return true
	})
	b.follow("button", "Find keywords")
	b.heading("Sign in")
	network.SetFilter(nil)
	signIn(token)
	b.see(".keywords", "whale")

	b.focus("header button", "Sign out")
	b.do(chromedp.KeyEvent("\r"))
	b.heading("Sign in")
	b.check(`!JSON.stringify(sessionStorage).match(/whale|token/) && !document.querySelector("header button")`)
}

func TestPageWithDatesAtTheEndsOfTime(t *testing.T) {
	folder, data := t.TempDir(), filepath.Join(t.TempDir(), "data")
	write(t, folder, "rows.csv", "text,due\n"+strings.Repeat("A ship,2024-03-02\n", 13)+"A whale,0100-01-01\nA whale,2024-03-01\nA volcano,9999-12-31\nA volcano and lava,9999-12-31\nA tulip,\n", 1)
	load(t, folder, "--data", data, "--text-field", "text", "--time-field", "due")
	b := openBrowser(t, listen(t, "serve", "--data", data))
	b.see(".bars a", "2 Mar 2024") // and not only its century
	followEverything(b, 10, "", "search", "trending", "trending?since=9999-12-31", "distinctive?by=time")
}

func TestPageWithLittleOrNothing(t *testing.T) {
	folder, data := t.TempDir(), filepath.Join(t.TempDir(), "data")
	b := openBrowser(t, listen(t, "serve", "--data", data))
	b.see(".start", "termflow run")

	write(t, folder, "whale.txt", "The white whale rose.", 1)
	load(t, folder, "--data", data, "--no-index")
	b.see(".trouble", "without --no-index")
	b.see(".tiles", "Documents1")
	b.tab("Score a text")
	b.focus("textarea", "")
	b.do(chromedp.KeyEvent("A whale"))
	b.follow("button", "Find keywords")
	b.see(".caution", "has 1 document. That is too few")

	load(t, folder, "--data", data)
	b.tab("Documents")
	b.heading("1 document")

	must(t, os.RemoveAll(folder))
	status, err := stack.Spawn(t, stack.Command(t, "termflow", "scan", "--data", data)).Wait(patience)
	if err != nil || status == 0 {
		t.Fatalf("a scan of a vanished folder gave status %d, %v", status, err)
	}
	for _, view := range []string{"Overview", "Pipeline"} {
		b.tab(view)
		b.heading(view)
		b.see(".attention", "is gone")
	}
}

package web_test

import (
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const (
	markupName = `<img src=x onerror="window.broken=1">&amp;.txt`
	markupText = `The <b>jellyfish</b> <script>window.broken=1</script> &lt;stings&gt;`
	token      = "a-token-for-this-test"
)

func TestPage(t *testing.T) {
	folder := seaFolder(t)
	write(t, folder, markupName, markupText, 10)
	root := listen(t, "run", folder, "--data", filepath.Join(t.TempDir(), "data"), "--watch", "--watch-interval", "100ms", "--token", token)
	b := openBrowser(t, root)

	for _, step := range []struct {
		name string
		run  func(b *browser)
	}{
		{"sign in while it loads", signIn},
		{"follow a keyword and a similar document", explorePages},
		{"forgive a typo and a missing word", func(b *browser) {
			b.search("harpon kraken")
			b.see(".hits a", "ships.txt")
			b.see(".hit-head", "2 Mar 2024")
			b.follow(".suggestion a", "harpoon kraken")
			b.see("h1", "1 document for “harpoon kraken”")
			b.search("colour:red")
			b.see("main .quiet", "colour")
		}},
		{"see a new file appear", func(b *browser) {
			b.search("narwhal")
			b.see(".notice", "Nothing matches")
			write(b.t, folder, "narwhal.txt", "A narwhal surfaced.", 11)
			b.see(".hits a", "narwhal.txt")
		}},
		{"markup stays text", seeMarkupLiterally},
		{"trends, texts and the pipeline", visitOtherViews},
		{"narrow screen", func(b *browser) {
			b.do(chromedp.EmulateViewport(360, 700))
			for _, view := range []struct{ fragment, heading string }{
				{"search?q=jellyfish", "jellyfish"}, {"document?id=" + url.QueryEscape(filepath.Join(folder, markupName)), markupName},
				{"term?word=whales", "whales"}, {"trending", "Trending"}, {"text", "Score a text"}, {"pipeline", "Pipeline"},
			} {
				b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(root+"/#/"+view.fragment))
				b.see("h1", view.heading)
				if width := evaluate[int](b, "document.documentElement.scrollWidth"); width > 360 {
					b.t.Errorf("%s is %d pixels wide", view.fragment, width)
				}
			}
		}},
	} {
		if !t.Run(step.name, func(t *testing.T) { step.run(&browser{t, b.ctx}) }) {
			return
		}
	}
}

func signIn(b *browser) {
	b.focus("#token", "")
	b.do(chromedp.KeyEvent("wrong" + kb.Enter))
	b.see("main", "not accepted")
	b.focus("#token", "")
	b.do(chromedp.KeyEvent(token + kb.Enter))
	b.see("h1", "5 documents")
	b.see("footer", "5 documents · Settled")
}

func explorePages(b *browser) {
	b.search("whaling")
	b.see("h1", "2 documents for “whaling”")
	b.see(".snippet mark", "whale")
	b.follow(".facets a", "harpoon")
	b.see("h1", "1 document for")
	b.follow(".chosen", "harpoon")
	b.see("h1", "2 documents for")

	b.follow(".hits h3 a", "whales.txt")
	b.see("h1", "whales.txt")
	b.see(".keywords tbody tr:first-child", "0.916") // ln(5/2)
	b.follow(".similar h3 a", "ships.txt")
	b.see("h1", "ships.txt")
	b.follow(".keywords a", "harpoon")
	b.see("h1", "harpoon")
	b.see(".tiles", "20% of 5")
	b.see(".hits a", "ships.txt")

	// The URL is all of a view's state.
	b.do(chromedp.Reload())
	b.see("h1", "harpoon")
	evaluate[bool](b, "history.back(), true")
	b.see("h1", "ships.txt")
}

func seeMarkupLiterally(b *browser) {
	literal := func() {
		if evaluate[bool](b, `"broken" in window || document.querySelector("main img, main script, main b") !== null`) {
			b.t.Errorf("markup took effect in %s", evaluate[string](b, "document.querySelector('main').innerHTML"))
		}
	}
	b.search("<b>jellyfish</b>")
	b.see("h1", "“<b>jellyfish</b>”")
	b.see(".snippet", markupText)
	literal()
	b.follow(".hits h3 a", markupName)
	b.see("h1", markupName)
	b.see(".excerpt", markupText)
	literal()
}

func visitOtherViews(b *browser) {
	b.search("++")
	b.see("[role=alert]", "no word to look for")

	b.follow("header nav a", "Trending")
	b.see(".trends tbody tr:first-child", "volcano")
	const shown = `document.querySelector("h1 + p").textContent`
	window := evaluate[string](b, shown)
	evaluate[string](b, `document.querySelector("h1").dataset.before = "yes"`)
	b.follow("main form button", "Show")
	b.see("h1:not([data-before])", "Trending")
	if again, url := evaluate[string](b, shown), evaluate[string](b, "location.hash"); again != window || !strings.Contains(url, "through=") {
		b.t.Errorf("the form's own dates turn %q into %q, at %s", window, again, url)
	}
	b.follow(".tall a:first-child", "")
	b.see(".trends", "whale")

	b.follow("header nav a", "Score a text")
	b.focus("textarea", "")
	b.do(chromedp.KeyEvent("The kraken and/or a whale"))
	b.follow("button", "Find keywords")
	b.see(".keywords tbody tr:first-child", "kraken")

	b.follow("header nav a", "Pipeline")
	b.see(".chain", "tokenizer")
	b.see(".failures", "broken.txt.gz")
	b.see(".failures", "corrupt compressed data")
}

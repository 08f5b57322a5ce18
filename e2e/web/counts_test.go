package web_test

import (
	"fmt"
	"strconv"
	"strings"
)

// promise is a link that says what it leads to: so many of something, or for a chip some documents.
type promise struct{ Href, Text, Count string }

const promises = `[...document.querySelectorAll("main a:has(.count), main a.chip, main .keywords a")].map((a) =>
	({Href: a.getAttribute("href"), Text: a.textContent, Count: a.querySelector(".count")?.textContent ?? ""}))`

// leadingNumber is the size of a trend's window, a term's documents, or else what the heading begins with.
const leadingNumber = `(document.querySelector(".window .count") ?? (location.hash.startsWith("#/term") ? document.querySelector(".tiles .count") : null) ??
	document.querySelector("h1")).textContent.split(" ")[0]`

// followEverything follows each count and chip of some views, folded ones too. With under fewest counts, some view was empty.
func followEverything(b *browser, fewest int, views ...string) {
	led, counts, chips := map[string]string{}, 0, 0
	for _, view := range views {
		b.open(view)
		b.see("footer", "Settled")
		for _, link := range evaluate[[]promise](b, promises) {
			if _, followed := led[link.Href]; !followed {
				b.run(fmt.Sprintf("location.hash = %q", link.Href))
				b.await("history.state")
				led[link.Href] = evaluate[string](b, leadingNumber)
			}
			got := led[link.Href]
			n, _ := strconv.Atoi(strings.ReplaceAll(got, ",", ""))
			if link.Count == "" {
				chips++
			} else {
				counts++
			}
			if link.Count == "" && n == 0 || link.Count != "" && got != link.Count {
				b.t.Errorf("on %q, %q leads to %s, at %s", view, link.Text, got, link.Href)
			}
		}
	}
	b.t.Logf("%d counts and %d chips led to %d places", counts, chips, len(led))
	if counts < fewest || chips == 0 {
		b.t.Error("that is too few to have covered the views")
	}
}

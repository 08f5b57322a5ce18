package web_test

import (
	"fmt"
	"os"
	"path/filepath"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
)

// seeInView waits until an element is on the screen and not under a bar.
func (b *browser) seeInView(selector, text string) {
	b.t.Helper()
	b.await(`((e, {left, top, height} = e?.getClientRects()[0] ?? {}) => e && document.elementFromPoint(left + 2, top + height / 2) === e)(` + find(selector, text) + `)`)
}

// offsetOfCurrent is the length of the text before the current match.
const offsetOfCurrent = `((range) => (range.setStart(document.querySelector(".text"), 0), range.setEndBefore(document.querySelector("mark.current")), String(range).length))(new Range())`

func readDocuments(b *browser, folder string) {
	atMatch := func(position string, line int) {
		b.t.Helper()
		b.see(".matches", position)
		b.seeInView("mark.current", "narwhal")
		b.check(fmt.Sprintf(`document.querySelector(".text").textContent.split(/(?<=Line %d: a )/)[0].length === `+offsetOfCurrent, line))
		b.check(`[...document.querySelectorAll(".text mark")].every((mark) => mark.textContent === "narwhal")`)
	}
	b.open("search?q=narwhals")
	b.follow(".hits h3 a", "log.txt")
	atMatch("1 of 3", 300)
	b.check(`document.getElementById("query").value === "narwhals"`)
	b.follow(".matches button", "Next")
	atMatch("2 of 3", 400)
	b.press("n")
	atMatch("3 of 3", 3500)
	b.check(`document.activeElement.textContent.includes("Next") && document.activeElement.ariaDisabled === "true"`)
	b.do(chromedp.Reload())
	atMatch("3 of 3", 3500)
	b.press("p")
	atMatch("2 of 3", 400)
	b.run("history.back()")
	b.heading("1 document")

	b.open(reader(folder, "log.txt") + "&q=narwhal") // with no offset
	atMatch("1 of 3", 300)

	// Typing in the bars that stay on the screen moves nothing.
	scrolled := evaluate[int](b, "scrollY")
	b.press("/")
	b.do(chromedp.KeyEvent("abc"))
	b.focus("[name=words]", "")
	b.do(chromedp.KeyEvent("abc"))
	b.check(fmt.Sprintf("scrollY === %d && scrollY > 0", scrolled))
	b.run("document.activeElement.blur()")

	// Scrolling moves the place that Next starts from, and that a link leads to.
	b.run(find(".text span", "Line 600:") + ".scrollIntoView()")
	b.see(".matches", "3 matches")
	link := evaluate[string](b, "location.hash.slice(2)")
	b.press("n")
	atMatch("3 of 3", 3500)
	b.open(link)
	b.seeInView(".text span", "Line 600:")

	b.focus("[name=words]", "")
	b.enter("narwal") // which a search would take for a typo
	b.see(".matches", "not in its text")
	b.open(link + "&find=%25")
	b.see(".matches", "not in its text")
	b.open(link)
	b.focus("[name=words]", "")
	b.enter("line 2999")
	b.seeInView("mark.current", "Line")
	b.see("mark.current:last-of-type", "2999")

	b.open(reader(folder, "log.txt"))
	readToTheEnd(b)

	b.search("lighthouse")
	b.follow(".hits h3 a", "chart.pdf")
	b.see(".tools", "Page 2")
	b.focus("[name=page]", "")
	b.enter("3")
	b.await(`document.activeElement.previousElementSibling?.dataset.page === "Page 3 of 3"`)
	download(b, folder, "chart.pdf")

	b.open(reader(folder, "Sea/report-02.txt"))
	b.follow("summary", "Why these?")
	b.check(find(".formula p", "occurs 2 times here") + ".checkVisibility()")
	b.follow(".similar h3 a", "report-")
	b.await(`document.querySelector("h1").textContent !== "report-02.txt"`)
	b.follow(".keywords a", "whale")
	b.heading("whale")
	b.follow(".tiles a", "16")
	b.heading("16 documents")
}

// readToTheEnd checks that the parts make up the text.
func readToTheEnd(b *browser) {
	const part = `document.querySelector(".text").textContent`
	b.see(".onward", "0% to 2")
	text, parts := evaluate[string](b, part), 1
	for ; evaluate[bool](b, "Boolean("+find("button", "Read on")+")"); parts++ {
		b.follow("button", "Read on")
		b.check(`document.activeElement.matches(".text > :first-child")`)
		text += evaluate[string](b, part)
	}
	if text != longLog() || parts < 3 {
		b.t.Errorf("%d parts gave %d bytes of %d", parts, len(text), len(longLog()))
	}
	b.follow("button", "Earlier")
	b.seeInView("button", "Read on")
}

func download(b *browser, folder, name string) {
	saved := b.t.TempDir()
	_, err := chromedp.Call(b.ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: saved})
	must(b.t, err)
	b.follow("button", "Download")
	want, err := os.ReadFile(filepath.Join(folder, name))
	must(b.t, err)
	eventually(b.t, "the original", func() bool {
		got, _ := os.ReadFile(filepath.Join(saved, name))
		return string(got) == string(want)
	})
}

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

func readDocuments(b *browser, folder string) {
	atMatch := func(position string, line int) {
		b.t.Helper()
		b.see(".matches", position)
		b.seeInView("mark.current", "narwhal")
		b.check(fmt.Sprintf(`document.querySelector("mark.current").previousSibling.data.endsWith("Line %d: a ")`, line))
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
	readToTheEnd(b)

	b.search("lighthouse")
	b.follow(".hits h3 a", "chart.pdf")
	b.see(".tools", "match on page 2")
	b.focus("[name=page]", "")
	b.enter("3")
	b.await(`document.getElementById("here")?.nextElementSibling?.dataset.page === "Page 3 of 3"`)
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
	text, parts := evaluate[string](b, part), 1
	for ; evaluate[bool](b, "Boolean("+find("button", "Read on")+")"); parts++ {
		b.follow("button", "Read on")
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

package web_test

import (
	"fmt"
	"html"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/testkit/clitest"
)

const (
	markup     = `<img src=x onerror="window.broken=1">&amp;`
	markupName = markup + ".html"
	markupText = `The <b>jellyfish</b> <script>window.broken=1</script> &lt;stings&gt;`

	hebrewPath = "אחד/שתיים/שלוש.txt"
	longWord   = "donaudampfschifffahrtselektrizitaetenhauptbetriebswerk"

	newsroomSize = "55 documents"
)

// newsroom is a folder with something for every view, dated in March 2024:
//
//	Sea/, garden/   a report a day each, from the 1st to the 16th; the first two of the garden are copies
//	volcano/        twelve mails on the 20th and the 21st, by two authors
//	deutsch/        seven German texts, of which three mention the harbour
//	others          a long log, a PDF of three pages, markup, a Hebrew path, a failure and a picture
func newsroom(tb testing.TB) string {
	tb.Helper()
	folder := tb.TempDir()
	for i := range 16 {
		write(tb, folder, fmt.Sprintf("Sea/report-%02d.txt", i+1), story("The whale swam past the ship", i, "harbour harpoon anchor sailor island storm"), i+1)
		write(tb, folder, fmt.Sprintf("garden/note-%02d.txt", i+1), story("The tulips grow in the garden", max(i, 1), "roses compost hedge shovel orchard frost"), i+1)
	}
	for i := range 12 {
		body := story("The volcano threw lava over the fields", i, "crater ashes tremor village smoke harbour")
		write(tb, folder, fmt.Sprintf("volcano/mail-%02d.eml", i+1), mail([]string{"Ann", "Bob", "Bob"}[i%3], fmt.Sprintf("Eruption %d", i+1), body, 20+i%2), 20)
	}
	for i, word := range strings.Fields("Harbour Harbour Harbour Brücke Kirche Mühle Schule") {
		text := fmt.Sprintf("Der alte Bäcker ist am %d. Tag mit seinem Fahrrad durch die Stadt gefahren, und er hat sich über das Wetter und über %s gefreut.", i, word)
		write(tb, folder, fmt.Sprintf("deutsch/brief-%d.txt", i), text, 3+i)
	}
	write(tb, folder, "log.txt", longLog(), 17)
	write(tb, folder, "chart.pdf", clitest.PagedPDF([]string{"A chart of the coast"}, []string{"The lighthouse stands on a rock"}, []string{"Keep the lighthouse to port"}), 18)
	page := fmt.Sprintf(`<!doctype html><title>%s</title><meta name="author" content="%[1]s"><p>%s`, html.EscapeString(markup), html.EscapeString(markupText))
	write(tb, folder, filepath.Join(markup, markupName), page, 10)
	write(tb, folder, hebrewPath, "The two words are "+longWord+"north and "+longWord+"south, and there is a jellyfish.", 11)
	write(tb, folder, "broken.txt.gz", "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03\xff\xff\xff", 3)
	write(tb, folder, "picture.png", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x00\x01", 3)
	return folder
}

// story has a sentence, and those of some words whose bits are set in its number.
func story(sentence string, number int, words string) string {
	sentences := []string{fmt.Sprintf("%s, %d times in %d hours.", sentence, number, 20+number)}
	for i, word := range strings.Fields(words) {
		if (number*11+1)>>i&1 == 1 {
			sentences = append(sentences, fmt.Sprintf("There was also the %s, and then the %[1]s again.", word))
		}
	}
	return strings.Join(sentences, " ")
}

func mail(author, subject, body string, day int) string {
	return fmt.Sprintf("From: %q <desk@example.org>\r\nSubject: %s\r\nDate: %d Mar 2024 12:00:00 +0000\r\nContent-Type: text/plain; charset=utf-8\r\n\r\n%s\r\n",
		author, subject, day, body)
}

// longLog takes the reader several parts. Its letters of two and four bytes set offsets apart from JavaScript's.
func longLog() string {
	var text strings.Builder
	for line := range 4000 {
		if slices.Contains([]int{300, 400, 3500}, line) {
			fmt.Fprintf(&text, "Line %d: a narwhal is in sight\n", line)
		} else {
			fmt.Fprintf(&text, "Line %d: the café is calm 🌊\n", line)
		}
	}
	return text.String()
}

// serveNewsroom loads the newsroom and follows its changes, on the embedded servers or with the flags of real ones.
func serveNewsroom(t *testing.T, flags ...string) (root, folder string) {
	t.Helper()
	folder, args := loadNewsroom(t, flags...)
	return watch(t, args...), folder
}

// loadNewsroom also gives the arguments that it was loaded with.
func loadNewsroom(t *testing.T, flags ...string) (folder string, args []string) {
	t.Helper()
	folder = newsroom(t)
	args = append([]string{folder, "--data", filepath.Join(t.TempDir(), "data"), "--partitions", "2"}, flags...)
	load(t, args...)
	return folder, args
}

func watch(t *testing.T, args ...string) (root string) {
	t.Helper()
	return listen(t, append([]string{"run", "--watch", "--watch-interval", "100ms"}, args...)...)
}

// browseNewsroom opens its list of documents.
func browseNewsroom(t *testing.T, root string) *browser {
	t.Helper()
	b := openBrowser(t, root)
	b.tab("Documents")
	b.heading(newsroomSize)
	b.see("footer", "Settled")
	return b
}

package markup

import (
	"testing"
	"time"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

func TestAuthorAndDate(t *testing.T) {
	const none = "0001-01-01T00:00:00Z"
	for _, c := range []struct {
		read                 func([]byte, content.Check) (content.Content, error)
		source, author, time string
	}{
		{HTML, `<meta content="Ann" name=Author><meta name=dc.creator content="A."><meta name=date content=2024-01-31>`, "Ann", "2024-01-31T00:00:00Z"},
		{HTML, `<meta name=citation_author content=Ann><meta name=citation_author content=Bo><meta name=date content=soon>`, "Ann; Bo", none},
		{HTML, `<meta property=article:modified_time content=2025-01-01><meta property=article:published_time content="2024-01-31T10:00:00+01:00">`, "", "2024-01-31T09:00:00Z"},
		{HTML, `<meta property=article:author content="https://example.org/ann"><meta itemprop=dateModified content=2025-01-01>`, "", "2025-01-01T00:00:00Z"},
		{Markdown, "---\nauthor: \"Marlowe, Ann\"\ndate: 2024-01-31 10:00:00 +0100\n---\n", "Marlowe, Ann", "2024-01-31T09:00:00Z"},
		{Markdown, "+++\nauthors = ['Ann', 'Bo']\nlastmod = 2025-01-01\n+++\n", "Ann; Bo", "2025-01-01T00:00:00Z"},
		{Markdown, "---\nauthors:\n  - name: Ann\n    email: a@b.org\n  - Bo\ndate: 01/02/2024\n---\n", "Ann; Bo", none},
		{Notebook, `{"cells":[],"metadata":{"authors":[{"name":"Ann"}]}}`, "Ann", none},
	} {
		page, err := c.read([]byte(c.source), carryOn)
		if got := page.Time.UTC().Format(time.RFC3339); err != nil || page.Author != c.author || got != c.time || len(page.Text) > 0 {
			t.Errorf("%s: got %q, %s, %q, %v; want %q, %s", c.source, page.Author, got, page.Text, err, c.author, c.time)
		}
	}
}

package extract

import "github.com/termflow/termflow/internal/ingest/extract/markup"

const odfManifest = "META-INF/manifest.xml"

// readODF reads OpenDocument texts, and presentations, which are written alike.
func (c *container) readODF() markup.Page {
	c.elements(odfManifest, "encryption-data", func(markup.Token) { c.fail(encrypted(c.kind)) })
	var (
		out                markup.Builder
		paragraphs, hidden int
	)
	c.scan("content.xml", func(t markup.Token) {
		if t.Kind == markup.Text {
			if paragraphs > 0 && hidden == 0 {
				out.Write(t.Text)
			}
			return
		}
		switch t.Name {
		case "tracked-changes", "annotation", "note-citation", "ruby-text", "binary-data":
			hidden = nest(hidden, t)
		case "p", "h":
			paragraphs = nest(paragraphs, t)
			fallthrough
		case "line-break", "frame", "title", "desc":
			if hidden == 0 {
				out.Break()
			}
		case "s", "tab":
			out.Space()
		}
	})
	return markup.Page{Title: c.title("meta.xml"), Text: out.Bytes()}
}

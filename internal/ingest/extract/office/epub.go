package office

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/markup"
	"github.com/termflow/termflow/internal/ingest/extract/unzip"
)

const epubContainer = "META-INF/container.xml"

// EPUB reads a book's chapters in reading order, without its table of contents.
func EPUB(archive *unzip.Archive, host content.Host) (content.Content, error) {
	c := newContainer(archive, host)
	var root string
	c.scan(epubContainer, func(n *node) {
		if n.Name == "rootfile" {
			root = cmp.Or(root, resolve(archive, "", n.Attribute("full-path")))
		}
	})
	chapters, properties := c.readPackage(root)
	c.refuseLocked(chapters)
	c.fail(c.Expect(chapters...))
	var out content.Builder
	for _, chapter := range chapters {
		c.once(chapter, func() {
			source := c.text(chapter)
			// A chapter's head repeats the book's title or holds a file name.
			if _, body, found := bytes.Cut(source, []byte("</head>")); found {
				source = body
			}
			page, err := markup.HTML(source, c.check)
			c.fail(err)
			out.Paragraph()
			out.Append(page)
		})
	}
	return c.document(out.Content(properties))
}

func (c *container) readPackage(root string) (chapters []string, properties content.Properties) {
	var (
		pages    = map[string]string{}
		found    = metadata{}
		hasSpine bool
	)
	c.scan(root, func(n *node) {
		switch {
		case n.Name == "item" && strings.HasPrefix(n.Attribute("media-type"), "image/"):
			c.pictures = true
		case n.Name == "item" && len(pages) < unzip.MaxMembers:
			if !slices.Contains(strings.Fields(n.Attribute("properties")), "nav") {
				pages[n.Attribute("id")] = resolve(c.Archive, root, n.Attribute("href"))
			}
		case n.Name == "itemref":
			hasSpine = true
			if id := n.Attribute("idref"); pages[id] != "" {
				chapters = append(chapters, pages[id])
				delete(pages, id)
			}
		default:
			found.visit(n)
		}
	})
	if !hasSpine {
		c.fail(content.Damaged("it lists no chapters"))
	}
	return chapters, found.properties()
}

// refuseLocked looks only at the chapters, since free books encrypt their fonts too.
func (c *container) refuseLocked(chapters []string) {
	locked := map[string]bool{}
	c.scanOptional("META-INF/encryption.xml", func(n *node) {
		if n.Name == "CipherReference" && len(locked) < unzip.MaxMembers {
			locked[resolve(c.Archive, "", n.Attribute("URI"))] = true
		}
	})
	if slices.ContainsFunc(chapters, func(chapter string) bool { return locked[chapter] }) {
		c.fail(content.ErrEncrypted)
	}
}

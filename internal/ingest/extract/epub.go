package extract

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/markup"
)

const epubContainer = "META-INF/container.xml"

// readEPUB reads a book's chapters in reading order, without its table of contents.
func (c *container) readEPUB() content.Content {
	var root string
	c.elements(epubContainer, "rootfile", func(t markup.Token) { root = cmp.Or(root, c.resolve("", t.Attribute("full-path"))) })
	chapters := c.chapters(root)
	// Free books encrypt their fonts too, so only the chapters count.
	locked := map[string]bool{}
	c.elements("META-INF/encryption.xml", "CipherReference", func(t markup.Token) { locked[c.resolve("", t.Attribute("URI"))] = true })
	if slices.ContainsFunc(chapters, func(chapter string) bool { return locked[chapter] }) {
		c.fail(encrypted(c.kind))
	}
	c.fail(c.checkSizes(chapters...))
	var out content.Builder
	for _, chapter := range chapters {
		source := c.text(chapter)
		// A chapter's head repeats the book's title or holds a file name.
		if _, body, found := bytes.Cut(source, []byte("</head>")); found {
			source = body
		}
		page, err := markup.HTML(source, c.check)
		c.fail(err)
		out.WriteLine(page.Text)
	}
	return content.Content{Properties: content.Properties{Title: c.title(root)}, Text: out.Bytes()}
}

func (c *container) chapters(root string) []string {
	var (
		pages    = map[string]string{}
		chapters []string
		hasSpine bool
	)
	c.scan(root, func(t markup.Token) {
		switch {
		case starts(t, "item") && len(pages) < maxZipMembers:
			navigation := slices.Contains(strings.Fields(t.Attribute("properties")), "nav")
			if !navigation && !strings.HasPrefix(t.Attribute("media-type"), "image/") {
				pages[t.Attribute("id")] = c.resolve(root, t.Attribute("href"))
			}
		case starts(t, "itemref"):
			hasSpine = true
			if id := t.Attribute("idref"); pages[id] != "" {
				chapters = append(chapters, pages[id])
				delete(pages, id)
			}
		}
	})
	if !hasSpine {
		c.fail(corrupt(c.kind, errors.New("it lists no chapters")))
	}
	return chapters
}

package extract

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/markup"
)

const epubContainer = "META-INF/container.xml"

// readEPUB reads a book's chapters in reading order, without its table of contents.
func (c *container) readEPUB() (markup.Page, error) {
	var root string
	if err := c.scan(epubContainer, func(t markup.Token) {
		if root == "" && starts(t, "rootfile") {
			root = c.resolve("", t.Attribute("full-path"))
		}
	}); err != nil {
		return markup.Page{}, err
	}
	chapters, err := c.chapters(root)
	if err != nil {
		return markup.Page{}, err
	}
	if err := c.refuseDRM(chapters); err != nil {
		return markup.Page{}, err
	}
	if err := c.afford(chapters...); err != nil {
		return markup.Page{}, err
	}
	var out markup.Builder
	for _, chapter := range chapters {
		source, err := c.text(chapter)
		if err != nil {
			return markup.Page{}, err
		}
		// A chapter's head repeats the book's title or holds a file name.
		page, err := markup.HTML(withoutHead(source), c.check)
		if err != nil {
			return markup.Page{}, err
		}
		out.WriteVerbatim(page.Text)
		out.Break()
	}
	title, err := c.title(root)
	return markup.Page{Title: title, Text: out.Bytes()}, err
}

func withoutHead(source []byte) []byte {
	if _, body, found := bytes.Cut(source, []byte("</head>")); found {
		return body
	}
	return source
}

func (c *container) chapters(root string) ([]string, error) {
	var (
		pages    = map[string]string{}
		chapters []string
		hasSpine bool
	)
	err := c.scan(root, func(t markup.Token) {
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
	if err == nil && !hasSpine {
		err = corrupt(c.kind, errors.New("it lists no chapters"))
	}
	return chapters, err
}

// refuseDRM looks at the chapters alone, since free books encrypt their fonts too.
func (c *container) refuseDRM(chapters []string) error {
	locked := map[string]bool{}
	err := c.scanIfPresent("META-INF/encryption.xml", func(t markup.Token) {
		if starts(t, "CipherReference") && len(locked) < maxZipMembers {
			locked[c.resolve("", t.Attribute("URI"))] = true
		}
	})
	if err == nil && slices.ContainsFunc(chapters, func(chapter string) bool { return locked[chapter] }) {
		return encrypted(c.kind)
	}
	return err
}

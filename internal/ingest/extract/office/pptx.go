package office

import (
	"cmp"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/unzip"
)

// PPTX reads the slides in the order shown. Each is a page, with its notes and comments.
func PPTX(archive *unzip.Archive, host content.Host) (content.Content, error) {
	o := newOOXML(newContainer(archive, host))
	slides := o.slides(cmp.Or(mainPart(archive), "ppt/presentation.xml"))
	o.fail(o.Expect(slides...))
	for _, slide := range slides {
		o.out().Paragraph()
		o.breakPage(slideStart)
		o.once(slide, func() { o.read(slide, o.relationships(slide), 0) })
	}
	return o.document(o.content(o.officeProperties()))
}

func (c *container) slides(main string) []string {
	links := c.relationships(main).byID()
	var slides []string
	c.scan(main, func(n *node) {
		if link, ok := links[n.Attribute("*:id")]; ok && n.Name == "sldId" {
			slides = append(slides, link.target)
			delete(links, link.id)
		}
	})
	if len(slides) == 0 {
		return c.numbered("ppt/slides/slide")
	}
	return slides
}

// numbered stands in for a lost list of parts. Their names give the order: slide9 comes before slide10.
func (c *container) numbered(prefix string) []string {
	var parts []string
	for _, member := range c.Members {
		if strings.HasPrefix(strings.ToLower(member.Name), prefix) {
			parts = append(parts, member.Name)
		}
	}
	slices.SortFunc(parts, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	return parts
}

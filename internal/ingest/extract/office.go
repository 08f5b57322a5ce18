package extract

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/markup"
)

// relationship links one part of an Office file to another.
type relationship struct {
	id, kind, target string
}

func (c *container) relationships(part string) []relationship {
	dir, file := path.Split(part)
	var found []relationship
	c.elements(dir+"_rels/"+file+".rels", "Relationship", func(t markup.Token) {
		if t.Attribute("TargetMode") != "External" {
			found = append(found, relationship{t.Attribute("Id"), path.Base(t.Attribute("Type")), c.resolve(part, t.Attribute("Target"))})
		}
	})
	return found
}

// resolve finds the member that a link in another member points to.
func (c *container) resolve(from, link string) string {
	link, _, _ = strings.Cut(link, "#")
	if !strings.HasPrefix(link, "/") {
		link = path.Join(path.Dir(from), link)
	}
	if unescaped, err := url.PathUnescape(link); err == nil && !c.has(link) {
		link = unescaped
	}
	return strings.TrimPrefix(link, "/")
}

// officeMainPart is empty for a zip that is no Office file.
func (c *container) officeMainPart() string {
	for _, link := range c.relationships("") {
		if link.kind == "officeDocument" {
			return link.target
		}
	}
	for _, usual := range []string{"word/document.xml", "ppt/presentation.xml"} {
		if c.has(usual) {
			return usual
		}
	}
	return ""
}

// readDOCX reads the body and its notes. Running headers and comments are no
// part of the text.
func (c *container) readDOCX() content.Content {
	parts := []string{c.main}
	for _, notes := range []string{"word/footnotes.xml", "word/endnotes.xml"} {
		if c.has(notes) {
			parts = append(parts, notes)
		}
	}
	return c.readOfficeParts(parts)
}

// readPPTX reads the slides in the order shown, each with its speaker's notes.
func (c *container) readPPTX() content.Content {
	var parts []string
	for _, slide := range c.slides() {
		parts = append(parts, slide)
		for _, link := range c.relationships(slide) {
			if link.kind == "notesSlide" || link.kind == "diagramData" {
				parts = append(parts, link.target)
			}
		}
	}
	return c.readOfficeParts(parts)
}

func (c *container) slides() []string {
	targets := map[string]string{}
	for _, link := range c.relationships(c.main) {
		targets[link.id] = link.target
	}
	var slides []string
	c.elements(c.main, "sldId", func(t markup.Token) {
		if id := t.Attribute("*:id"); targets[id] != "" {
			slides = append(slides, targets[id])
			delete(targets, id)
		}
	})
	if len(slides) > 0 {
		return slides
	}
	// Without a list, the names give the order: slide9 comes before slide10.
	for name := range c.members {
		if strings.HasPrefix(name, "ppt/slides/slide") {
			slides = append(slides, name)
		}
	}
	slices.SortFunc(slides, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	return slides
}

func (c *container) readOfficeParts(parts []string) content.Content {
	c.fail(c.checkSizes(parts...))
	var text officeText
	for _, part := range parts {
		c.scan(part, text.visit)
	}
	title := c.title("docProps/core.xml")
	if title == "PowerPoint Presentation" || title == "Word Document" { // what templates leave there
		title = ""
	}
	return content.Content{Properties: content.Properties{Title: cmp.Or(strings.TrimSpace(title), text.title.Text)}, Text: text.out.Bytes()}
}

// officeText reads WordprocessingML and DrawingML, which both keep their text
// in <t> and split words over runs at will.
type officeText struct {
	out    content.Builder
	inText bool
	hidden int
	title  content.Capture // the first paragraph styled or placed as one
}

func (o *officeText) visit(t markup.Token) {
	if t.Kind == markup.Text {
		if o.inText && o.hidden == 0 {
			o.out.Write(t.Text)
		}
		return
	}
	switch t.Name {
	case "t":
		o.inText = t.Kind == markup.Start
	case "Fallback", "moveFrom", "rt", "fld": // a second copy, a reading aid, a slide's number
		o.hidden = nest(o.hidden, t)
	case "tab", "ptab":
		o.out.Space()
	case "rPr", "vertAlign": // a raised note mark is no part of the word before it
		if rise, _ := strconv.Atoi(t.Attribute("baseline")); rise > 0 || t.Attribute("*:val") == "superscript" {
			o.out.Space()
		}
	case "noBreakHyphen":
		if t.Kind == markup.Start {
			o.out.Write([]byte("-"))
		}
	case "br", "cr":
		o.out.Break()
	case "pStyle", "ph":
		if role := cmp.Or(t.Attribute("*:val"), t.Attribute("type")); strings.EqualFold(role, "title") || role == "ctrTitle" {
			o.title.Begin(&o.out)
		}
	case "p":
		if t.Kind == markup.End {
			o.title.End(&o.out)
		}
		o.out.Break()
	}
}

// nest follows the depth inside some kind of element.
func nest(depth int, t markup.Token) int {
	if t.Kind == markup.Start {
		return depth + 1
	}
	return max(depth-1, 0)
}

// readODF reads OpenDocument texts, and presentations, which are written alike.
func (c *container) readODF() content.Content {
	c.elements("META-INF/manifest.xml", "encryption-data", func(markup.Token) { c.fail(encrypted(c.kind)) })
	var (
		out                content.Builder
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
	return content.Content{Properties: content.Properties{Title: c.title("meta.xml")}, Text: out.Bytes()}
}

package extract

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/markup"
)

const officeProperties = "docProps/core.xml"

// relationship links one part of an Office file to another.
type relationship struct {
	id, kind, target string
}

func (c *container) relationships(part string) ([]relationship, error) {
	dir, file := path.Split(part)
	var found []relationship
	err := c.scanIfPresent(dir+"_rels/"+file+".rels", func(t markup.Token) {
		if starts(t, "Relationship") && t.Attribute("TargetMode") != "External" && len(found) < maxZipMembers {
			found = append(found, relationship{t.Attribute("Id"), path.Base(t.Attribute("Type")), c.resolve(part, t.Attribute("Target"))})
		}
	})
	return found, err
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
func (c *container) officeMainPart() (string, error) {
	links, err := c.relationships("")
	if err != nil {
		return "", err
	}
	for _, link := range links {
		if link.kind == "officeDocument" {
			return link.target, nil
		}
	}
	for _, usual := range []string{"word/document.xml", "ppt/presentation.xml"} {
		if c.has(usual) {
			return usual, nil
		}
	}
	return "", nil
}

// readDOCX reads the body and its notes. Running headers and comments are no
// part of the text.
func (c *container) readDOCX() (markup.Page, error) {
	parts := []string{c.main}
	for _, notes := range []string{"word/footnotes.xml", "word/endnotes.xml"} {
		if c.has(notes) {
			parts = append(parts, notes)
		}
	}
	return c.readOfficeParts(parts)
}

// readPPTX reads the slides in the order shown, each with its speaker's notes.
func (c *container) readPPTX() (markup.Page, error) {
	slides, err := c.slides(c.main)
	if err != nil {
		return markup.Page{}, err
	}
	var parts []string
	for _, slide := range slides {
		links, err := c.relationships(slide)
		if err != nil {
			return markup.Page{}, err
		}
		parts = append(parts, slide)
		for _, link := range links {
			if link.kind == "notesSlide" || link.kind == "diagramData" {
				parts = append(parts, link.target)
			}
		}
	}
	return c.readOfficeParts(parts)
}

func (c *container) slides(main string) ([]string, error) {
	links, err := c.relationships(main)
	if err != nil {
		return nil, err
	}
	targets := map[string]string{}
	for _, link := range links {
		targets[link.id] = link.target
	}
	var slides []string
	err = c.scanIfPresent(main, func(t markup.Token) {
		if !starts(t, "sldId") {
			return
		}
		if id := t.Attribute("*:id"); targets[id] != "" {
			slides = append(slides, targets[id])
			delete(targets, id)
		}
	})
	if err != nil || len(slides) > 0 {
		return slides, err
	}
	// Without a list, the names give the order: slide9 comes before slide10.
	for name := range c.members {
		if strings.HasPrefix(name, "ppt/slides/slide") {
			slides = append(slides, name)
		}
	}
	slices.SortFunc(slides, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	return slides, nil
}

func (c *container) readOfficeParts(parts []string) (markup.Page, error) {
	if err := c.afford(parts...); err != nil {
		return markup.Page{}, err
	}
	var text officeText
	for _, part := range parts {
		if err := c.scan(part, text.visit); err != nil {
			return markup.Page{}, err
		}
	}
	title, err := c.title(officeProperties)
	if title == "PowerPoint Presentation" || title == "Word Document" { // what templates leave there
		title = ""
	}
	return markup.Page{Title: cmp.Or(strings.TrimSpace(title), text.title), Text: text.out.Bytes()}, err
}

// officeText reads WordprocessingML and DrawingML, which both keep their text
// in <t> and split words over runs at will.
type officeText struct {
	out     markup.Builder
	inText  bool
	hidden  int
	title   string // the first paragraph styled or placed as one
	inTitle bool
	titleAt int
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
		if role := cmp.Or(t.Attribute("*:val"), t.Attribute("type")); o.title == "" && (strings.EqualFold(role, "title") || role == "ctrTitle") {
			o.inTitle, o.titleAt = true, len(o.out.Bytes())
		}
	case "p":
		if o.inTitle && t.Kind == markup.End {
			o.title, o.inTitle = string(o.out.Bytes()[o.titleAt:]), false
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

package office

import (
	"cmp"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/dates"
)

// metadata holds the first value of each Dublin Core element, and of the few that the formats add.
type metadata map[string]string

func (m metadata) visit(n *node) {
	switch name := n.Name; name {
	case "title", "creator", "initial-creator", "modified", "date", "created", "creation-date":
		n.gather(func(value string) { m[name] = cmp.Or(m[name], strings.TrimSpace(value)) })
	}
}

// properties prefers the date of the last change. In OpenDocument that is "date",
// and "creator" is whoever made it.
func (m metadata) properties() content.Properties {
	return content.Properties{
		Title:  m["title"],
		Author: cmp.Or(m["initial-creator"], m["creator"]),
		Time:   cmp.Or(parseDate(m["modified"]), parseDate(m["date"]), parseDate(m["created"]), parseDate(m["creation-date"])),
	}
}

// parseDate returns the zero time for what is no date.
func parseDate(value string) time.Time {
	switch len(value) { // a book often gives no day
	case len("2006"):
		value += "-01-01"
	case len("2006-01"):
		value += "-01"
	}
	t, err := dates.Parse(value)
	if err != nil || t.Year() <= 1601 { // Windows writes 1601 for "unknown", and Calibre 101
		return time.Time{}
	}
	return t
}

// properties reads a part of metadata, if there is one.
func (c *container) properties(part string) content.Properties {
	found := metadata{}
	c.scanOptional(part, found.visit)
	return found.properties()
}

// officeProperties reads the core properties of Office Open XML.
func (c *container) officeProperties() content.Properties {
	found := c.properties(c.relationships("").target("core-properties", "docProps/core.xml"))
	if found.Title == "PowerPoint Presentation" || found.Title == "Word Document" { // templates leave these, and the text has a better one
		found.Title = ""
	}
	return found
}

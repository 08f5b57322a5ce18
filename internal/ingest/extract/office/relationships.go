package office

import (
	"path"
	"slices"

	"github.com/termflow/termflow/internal/ingest/extract/unzip"
)

// relationship links one part of Office Open XML to another. Its kind is the
// last word of its type, which the strict and the transitional variant share.
type relationship struct{ id, kind, target string }

type relationships []relationship

func (c *container) relationships(part string) relationships {
	dir, file := path.Split(part)
	var found relationships
	c.scanOptional(dir+"_rels/"+file+".rels", func(n *node) {
		if n.Name == "Relationship" && n.Attribute("TargetMode") != "External" && len(found) < unzip.MaxMembers {
			found = append(found, relationship{n.Attribute("Id"), path.Base(n.Attribute("Type")), resolve(c.Archive, part, n.Attribute("Target"))})
		}
	})
	return found
}

// target returns the first part of a kind, or else its usual name.
func (r relationships) target(kind, usual string) string {
	if i := slices.IndexFunc(r, func(link relationship) bool { return link.kind == kind }); i >= 0 {
		return r[i].target
	}
	return usual
}

func (r relationships) byID() map[string]relationship {
	links := make(map[string]relationship, len(r))
	for _, link := range r {
		links[link.id] = link
	}
	delete(links, "")
	return links
}

// role says how a linked part is read.
type role uint8

const (
	inPlace  role = 1 << iota // where an element refers to it, and not after the part that links to it
	asAside                   // it is repeated on every page
	asFile                    // it is a file of any format
	asChart                   // it holds names among its numbers
	asLayout                  // its placeholders hold prompts
)

// textParts lists the kinds of relationship that lead to text, in the order of reading.
// A diagram's drawing is not among them, as it is a copy of the diagram's data.
var textParts = []struct {
	kind string
	role role
}{
	{"aFChunk", inPlace | asFile},
	{"package", inPlace | asFile},
	{"oleObject", inPlace | asFile},
	{"chart", inPlace | asChart},
	{"chartEx", inPlace | asChart},
	{"diagramData", inPlace},
	{"chartUserShapes", 0},
	{"drawing", 0},
	{"notesSlide", 0},
	{"endnotes", 0},
	{"threadedComment", 0},
	{"comments", 0},
	{"header", asAside},
	{"footer", asAside},
	{"slideLayout", asAside | asLayout},
	{"slideMaster", asAside | asLayout},
}

// roleOf reports how to read a kind of part that one with the role `from` links to, if at all.
func roleOf(kind string, from role) (role, bool) {
	for _, part := range textParts {
		isChartData := from&asChart != 0 && part.role&asFile != 0 // its names are in the chart too
		isUnusedLayout := from&asLayout != 0 && kind == "slideLayout"
		if part.kind == kind && !isChartData && !isUnusedLayout {
			return part.role, true
		}
	}
	return 0, false
}

// chunkExtensions tells the format of an altChunk, whose own name is often "afchunk.dat".
var chunkExtensions = []clue{{"html", ".html"}, {"rfc822", ".mht"}, {"multipart/related", ".mht"}, {"rtf", ".rtf"}, {"text/plain", ".txt"}}

// fileName names an embedded file so that its extension tells its format.
func (c *container) fileName(link relationship) string {
	name := path.Base(link.target)
	if link.kind != "aFChunk" {
		return name
	}
	if c.partTypes == nil {
		c.partTypes = readPartTypes(c.Archive)
	}
	if extension := firstMatch(c.partTypes.of(link.target), chunkExtensions); extension != path.Ext(name) {
		return name + extension
	}
	return name
}

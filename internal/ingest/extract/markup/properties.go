package markup

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/dates"
)

// maxAuthors is the length past which a list of authors takes no more names.
const maxAuthors = 1000

// addAuthor adds a name to a list. A link to a profile is no name.
func addAuthor(authors, name string) string {
	name = strings.TrimSpace(name)
	switch {
	case len(authors) > maxAuthors, strings.Contains(name, "://"), name == "", strings.Contains("; "+authors+";", "; "+name+";"):
		return authors
	case authors == "":
		return name
	}
	return authors + "; " + name
}

// firstDate keeps a date that is known. A value that is unreadable or ambiguous gives none.
func firstDate(known time.Time, value []byte) time.Time {
	if !known.IsZero() {
		return known
	}
	if t, err := dates.Parse(string(value)); err == nil {
		return t
	}
	return time.Time{}
}

// metaElements gathers a page's author and date. Pages repeat them in several vocabularies.
type metaElements struct {
	author, authorKey   string
	published, modified time.Time
}

func (m *metaElements) read(a *attributes) {
	switch key := string(bytes.ToLower(a.name)); key {
	case "author", "dc.creator", "dcterms.creator", "dc:creator", "citation_author", "article:author":
		if m.author == "" || key == m.authorKey {
			m.author, m.authorKey = addAuthor(m.author, string(a.value)), key
		}
	case "date", "created", "pubdate", "datepublished", "article:published_time", "citation_date", "citation_publication_date",
		"dc.date", "dc.date.issued", "dc.date.created", "dcterms.date", "dcterms.issued", "dcterms.created":
		m.published = firstDate(m.published, a.value)
	case "last-modified", "changed", "datemodified", "article:modified_time", "og:updated_time", "dcterms.modified":
		m.modified = firstDate(m.modified, a.value)
	}
}

func (m *metaElements) fill(p *content.Properties) {
	p.Author = cmp.Or(p.Author, m.author)
	p.Time = cmp.Or(p.Time, m.published, m.modified)
}

package markup

import (
	"bytes"
	"cmp"
	"time"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

// frontMatter is what a leading YAML or TOML block says.
type frontMatter struct {
	content.Properties
	prose    []byte
	modified time.Time
}

// cutFrontMatter reads line by line, since people write blocks that no parser accepts.
func cutFrontMatter(source []byte) (front frontMatter, body []byte) {
	marker, rest := cutLine(source)
	marker = bytes.TrimSpace(marker)
	if string(marker) != "---" && string(marker) != "+++" {
		return front, source
	}
	block, body, found := bytes.Cut(rest, append([]byte("\n"), marker...))
	first, _ := cutLine(bytes.TrimLeft(block, "\n"))
	if key := bytes.IndexAny(first, ":="); !found || len(block) > 0 && (key <= 0 || bytes.ContainsAny(bytes.TrimSpace(first[:key]), " \t")) {
		return front, source // a horizontal rule
	}
	var key string
	for line := range bytes.Lines(block) {
		i := bytes.IndexAny(line, ":=")
		isFirst := i > 0 && isLetter(line[0])
		if isFirst {
			key = string(bytes.ToLower(bytes.TrimSpace(line[:i])))
			line = bytes.Trim(line[i+1:], " \t\n\"'>|")
		}
		front.read(key, bytes.TrimSpace(line), isFirst)
	}
	front.Time = cmp.Or(front.Time, front.modified)
	_, body = cutLine(body)
	return front, body
}

// read takes a line of a key's value.
func (f *frontMatter) read(key string, line []byte, isFirst bool) {
	switch key {
	case "title", "description", "summary", "abstract", "tags", "keywords":
		f.prose = append(append(f.prose, line...), '\n')
		if key == "title" && (isFirst || f.Title == "") {
			f.Title = string(line)
		}
	case "author", "authors":
		f.readAuthors(line)
	case "date", "published", "pubdate", "publishdate", "created":
		f.Time = firstDate(f.Time, line)
	case "lastmod", "updated", "modified", "last_modified_at":
		f.modified = firstDate(f.modified, line)
	}
}

// readAuthors takes a name, a list in brackets, or a line of a list whose items may have fields.
func (f *frontMatter) readAuthors(line []byte) {
	names := [][]byte{bytes.TrimPrefix(line, []byte("- "))}
	if hasPrefix(line, "[") || hasPrefix(line, "{") {
		names = bytes.SplitN(line, []byte(","), maxAuthors)
	}
	for _, name := range names {
		name = bytes.Trim(name, " []{}")
		if i := bytes.IndexAny(name, ":="); i >= 0 {
			if !is(bytes.TrimSpace(name[:i]), "name") {
				continue
			}
			name = name[i+1:]
		}
		f.Author = addAuthor(f.Author, string(bytes.Trim(name, ` "',`)))
	}
}

package markup

import "strings"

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

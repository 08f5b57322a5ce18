package source

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

// DataMarker is the file that marks a local folder as termflow's own.
const DataMarker = "termflow-data.json"

// FilterOptions chooses among the objects of a source.
type FilterOptions struct {
	Include []string `flag:"include" placeholder:"GLOB" help:"Read only what matches one of these patterns, such as '*.pdf' or 'guides/**/*.md'. Repeat the flag or separate with commas."`
	Exclude []string `flag:"exclude" placeholder:"GLOB" help:"Leave out the files and folders that match one of these patterns, whatever --include says."`
	Hidden  bool     `flag:"hidden" help:"Also read files and folders whose names start with a dot."`
}

// Filter decides which objects of a source are documents. A nil Filter is the
// default one, which leaves out hidden files.
type Filter struct {
	include, exclude []glob
	hidden           bool
	own              []Source
}

// NewFilter checks the patterns. own names the places that termflow writes to,
// the data folder and the offload path, which are never read; empty ones are
// ignored.
func NewFilter(opts FilterOptions, own ...string) (*Filter, error) {
	include, includeErr := compileGlobs("--include", opts.Include)
	exclude, excludeErr := compileGlobs("--exclude", opts.Exclude)
	owned, ownErr := ParseAll(slices.DeleteFunc(slices.Clone(own), func(s string) bool { return s == "" }))
	return &Filter{include, exclude, opts.Hidden, owned}, cmp.Or(includeErr, excludeErr, ownErr)
}

func (f *Filter) allows(s Source, l location) bool {
	relative, ok := s.relative(l)
	if !ok || f.owns(l) {
		return false
	}
	if relative == "" {
		return true // it was asked for by name
	}
	included := len(f.include) == 0
	for end := range len(relative) + 1 {
		isFolder := end < len(relative)
		if isFolder && relative[end] != '/' {
			continue
		}
		if f.rejects(relative[:end], isFolder) {
			return false
		}
		included = included || matchAny(f.include, relative[:end], isFolder)
	}
	return included
}

// ExcludesMember judges a path inside an archive. --include has chosen the
// archive itself, and does not apply.
func (f *Filter) ExcludesMember(member string) bool {
	return f.rejectsPath(member, false)
}

// rejectsPath judges a path below a source, and the folders on the way to it.
func (f *Filter) rejectsPath(relative string, isFolder bool) bool {
	for end := range len(relative) {
		if relative[end] == '/' && f.rejects(relative[:end], true) {
			return true
		}
	}
	return f.rejects(relative, isFolder)
}

// rejects judges the last element of a path below a source.
func (f *Filter) rejects(relative string, isFolder bool) bool {
	name := lastElement(relative)
	// "." and ".." occur in keys such as ./a.txt, which nobody meant to hide.
	hidden := strings.HasPrefix(name, ".") && name != "." && name != ".."
	return hidden && !f.hidden || matchAny(f.exclude, relative, isFolder)
}

func (f *Filter) owns(l location) bool {
	return slices.ContainsFunc(f.own, func(own Source) bool { return own.holds(l) })
}

// ownsFolder recognises termflow's folders under any name, since a source may
// reach them through a link or a second mount.
func (f *Filter) ownsFolder(folder string, info fs.FileInfo) bool {
	if _, err := os.Lstat(path.Join(folder, DataMarker)); err == nil {
		return true
	}
	return slices.ContainsFunc(f.own, func(own Source) bool {
		if own.IsS3() {
			return false
		}
		ownInfo, err := os.Stat(own.root.path)
		return err == nil && os.SameFile(ownInfo, info)
	})
}

// glob follows .gitignore: without a slash it matches a name at any depth, with
// one a path from the source's root, and with one at the end only folders.
type glob struct {
	pattern    string
	anchored   bool
	folderOnly bool
}

func compileGlobs(flag string, patterns []string) ([]glob, error) {
	var globs []glob
	for _, text := range patterns {
		var g glob
		g.pattern, g.folderOnly = strings.CutSuffix(norm.NFC.String(text), "/")
		g.anchored = strings.Contains(g.pattern, "/")
		g.pattern = strings.TrimPrefix(strings.TrimPrefix(g.pattern, "./"), "/")
		if g.pattern == "" || strings.Contains(text, "://") || !doublestar.ValidatePattern(g.pattern) {
			return nil, fmt.Errorf("%s: %q is not a pattern: write a name or a path below the source, such as '*.pdf' or 'drafts/**', and close every [ and {", flag, text)
		}
		globs = append(globs, g)
	}
	return globs, nil
}

func matchAny(globs []glob, relative string, isFolder bool) bool {
	if len(globs) == 0 {
		return false
	}
	relative = norm.NFC.String(relative) // macOS stores accents decomposed
	return slices.ContainsFunc(globs, func(g glob) bool {
		subject := relative
		if !g.anchored {
			subject = lastElement(relative)
		}
		return (isFolder || !g.folderOnly) && doublestar.MatchUnvalidated(g.pattern, subject)
	})
}

func lastElement(relative string) string { return relative[strings.LastIndexByte(relative, '/')+1:] }

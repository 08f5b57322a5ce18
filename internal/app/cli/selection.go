package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/search"
)

// selectionFlags names the flags of a selection, for command.AddCommonFlags.
const selectionFlags = "match source language type metadata keyword term since until through"

// selector reads the selection of a command whose arguments are a query.
type selector struct {
	cmd     *cobra.Command
	filters query.Filters
}

// bindSelection gives a command the flags of a selection.
func bindSelection(cmd *cobra.Command) *selector {
	s := &selector{cmd: cmd}
	config.Bind(cmd.Flags(), "Selection", &s.filters)
	command.TakeQuery(cmd)
	return s
}

func (s *selector) selection(args []string) (search.Selection, error) {
	filters := s.filters
	filters.Sources = nil
	for _, list := range s.filters.Sources {
		for _, place := range splitSources(list) {
			filters.Sources = append(filters.Sources, idPrefix(place))
		}
	}
	selection, err := filters.Select(queryOf(args), time.Now())
	if variables := s.variables(); err != nil && variables != "" {
		err = fmt.Errorf("%w; set in the environment: %s", err, variables)
	}
	return selection, err
}

// severalWords matches what a shell leaves of author:"Ann Lee" or -"dry run".
var severalWords = regexp.MustCompile(`^(-?\pL[\pL\pN_.-]*:|-)([\pL\pN][^"]* [^"]+)$`)

// requoted gives such an argument its quotes back.
func requoted(arg string) string {
	name, _, _ := strings.Cut(strings.ToLower(strings.TrimPrefix(arg, "-")), ":")
	if name == search.FacetType || name == search.FacetLanguage { // whose values have no spaces
		return arg
	}
	return severalWords.ReplaceAllString(arg, `$1"$2"`)
}

// queryOf joins the arguments. One that stands alone may be a whole query in quotes, and is left as it is.
func queryOf(args []string) string {
	if len(args) == 1 {
		return args[0]
	}
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = requoted(arg)
	}
	return strings.Join(words, " ")
}

// variables names the variables that have set a filter.
func (s *selector) variables() string {
	var names []string
	for name := range strings.FieldsSeq(selectionFlags) {
		if config.FromVariable(s.cmd.Flag(name)) {
			names = append(names, config.EnvName(name))
		}
	}
	return strings.Join(names, ", ")
}

// inForce lists a selection's filters as they were understood, and says which came from variables.
func (s *selector) inForce(selection search.Selection) string {
	var filters []string
	add := func(flag string, values ...string) {
		for _, value := range values {
			filter := "--" + flag + " " + display.ShellWord(value)
			if config.FromVariable(s.cmd.Flag(flag)) {
				filter += " (from " + config.EnvName(flag) + ")"
			}
			if value != "" {
				filters = append(filters, filter)
			}
		}
	}
	add("source", selection.Sources...)
	add("language", selection.Language)
	add("type", selection.Type)
	for _, field := range selection.Metadata {
		add("metadata", field.Name+"="+field.Value)
	}
	add("keyword", selection.Keywords...)
	add("term", selection.Terms...)
	add("since", briefTime(selection.Since))
	if s.filters.Through == "" {
		add("until", briefTime(selection.Until))
	} else if !selection.Until.IsZero() {
		add("through", s.filters.Through)
	}
	return strings.Join(filters, ", ")
}

// sumUp says how many documents an answer is about, which filters chose them, and whatever else there is to know.
func (s *selector) sumUp(con *console, summary string, selection search.Selection, notes ...string) {
	if filters := s.inForce(selection); filters != "" {
		summary += ", with " + filters
	}
	con.say("%s.", summary)
	for _, note := range notes {
		if note != "" {
			con.say("%s", note)
		}
	}
}

// briefTime leaves out a time of midnight, and the zero time altogether.
func briefTime(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return strings.TrimSuffix(at.UTC().Format(time.RFC3339), "T00:00:00Z")
}

// splitSources reads a list of sources, as the loader takes in the same variable.
// A name may hold a comma too, so one separates only after a folder or before a place.
func splitSources(list string) []string {
	if exists(list) {
		return []string{list}
	}
	parts := strings.Split(list, ",")
	places := parts[:1:1]
	for _, part := range parts[1:] {
		last, next := &places[len(places)-1], strings.TrimSpace(part)
		if joined := *last + "," + part; exists(joined) || !isFolder(strings.TrimSpace(*last)) && !isPlace(next) {
			*last = joined
			continue
		}
		*last = strings.TrimSpace(*last)
		places = append(places, next)
	}
	return places
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFolder(name string) bool {
	return name == "" || strings.HasSuffix(name, "/") || exists(name+"/")
}

func isPlace(name string) bool {
	return name == "" || filepath.IsAbs(name) || strings.Contains(name, "://") || exists(name)
}

// idPrefix turns a path into the start of its documents' ids. Anything else is
// such a start already.
func idPrefix(prefix string) string {
	place, err := source.Parse(prefix)
	switch {
	case err != nil || strings.Contains(prefix, "://"):
		return prefix
	case exists(prefix+"/") || filepath.IsAbs(prefix) && strings.HasSuffix(prefix, "/"):
		return strings.TrimSuffix(place.String(), "/") + "/"
	case exists(prefix) || filepath.IsAbs(prefix) || exists(filepath.Dir(prefix)) && strings.Contains(prefix, "/"):
		return place.String()
	}
	return prefix
}

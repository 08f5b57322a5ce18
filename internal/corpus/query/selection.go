package query

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/ingest/extract/dates"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/search"
)

// Filters is a selection's filters as a person gives them. The flags of the commands and the
// parameters of the API have the same names. A filter that is empty keeps every document.
type Filters struct {
	Matching
	Sources  config.Repeated `flag:"source" placeholder:"PREFIX" help:"Only in this folder, or ids that start so. Repeatable."`
	Language string          `flag:"language" placeholder:"CODES" help:"Only this language, such as en, or one of a list: de,en."`
	Type     string          `flag:"type" placeholder:"TYPES" help:"Only this type, such as pdf, or one of a list: doc,docx."`
	Metadata config.Repeated `flag:"metadata" placeholder:"NAME=VALUE" help:"Only with this metadata value. Repeatable; all must hold."`
	Keywords []string        `flag:"keyword" placeholder:"WORDS" help:"Only with these keywords, as printed or as their stems."`
	Terms    config.Repeated `flag:"term" placeholder:"STEM" help:"Only with this term, as distinctive lists it. Repeatable."`
	Bounds
}

// Bounds is a selection's limits in time as a person gives them.
type Bounds struct {
	Since   string `flag:"since" placeholder:"TIME" help:"Only from this time on: 2024, 2024-03-04 (UTC), or 30d ago."`
	Until   string `flag:"until" placeholder:"TIME" help:"Only before this time; the same as --since means that period."`
	Through string `flag:"through" placeholder:"TIME" help:"Only up to the end of this day, month or year."`
}

// Select reads the filters and joins them with a query, which may be empty.
func (f Filters) Select(text string, now time.Time) (search.Selection, error) {
	selection := search.Selection{
		Text: text, Language: Languages(f.Language), Type: strings.TrimSpace(f.Type),
		Sources: withoutBlanks(f.Sources), Keywords: withoutBlanks(f.Keywords), Terms: withoutBlanks(f.Terms),
	}
	for _, filter := range withoutBlanks(f.Metadata) {
		name, value, ok := strings.Cut(filter, "=")
		if !ok || isBlank(name) {
			return selection, search.BadQuery("the metadata filter %q is not NAME=VALUE, such as author=Melville", filter)
		}
		selection.Metadata = append(selection.Metadata, search.Field{Name: name, Value: value})
	}
	var matchErr, boundsErr error
	selection.Match, matchErr = f.Mode()
	selection.Since, selection.Until, boundsErr = f.parse(now)
	if !dates.InRange(selection.Until) {
		selection.Until = time.Time{} // the end of the year 9999, which no document is past
	}
	return selection, cmp.Or(matchErr, boundsErr)
}

// Languages passes over the values that only mean something to `run`, whose
// --language has the same variable.
func Languages(list string) string {
	list = strings.TrimSpace(list)
	if strings.EqualFold(list, "auto") || strings.EqualFold(list, "none") {
		return ""
	}
	return list
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func withoutBlanks(list []string) []string { return slices.DeleteFunc(slices.Clone(list), isBlank) }

// Matching is how much of a query a document must have, as a person gives it.
type Matching struct {
	Match string `flag:"match" default:"all" enum:"all,best" placeholder:"MODE" help:"Whether every word is needed."`
}

// Mode reads the choice.
func (m Matching) Mode() (search.Match, error) {
	return choose("match", m.Match, search.MatchAll, search.MatchBest)
}

// Listing is how a search orders and counts its hits, as a person gives it.
type Listing struct {
	Sort   string   `flag:"sort" default:"relevance" enum:"relevance,time" placeholder:"ORDER" help:"Best or newest first."`
	Facets []string `flag:"facets" placeholder:"FIELDS" help:"Count the matches by type, folder, language, time, keyword or a metadata name."`
}

// Query returns the search for a selection. A number among the facets asks for that many keywords.
func (l Listing) Query(selection search.Selection, offset, limit int) (search.Query, error) {
	q := search.Query{Selection: selection, Offset: offset, Limit: limit}
	for field := range strings.SplitSeq(strings.Join(l.Facets, ","), ",") {
		field = strings.TrimSpace(field)
		count, notNumber := strconv.Atoi(field)
		switch {
		case notNumber == nil:
			q.Facets = count
		case strings.TrimSuffix(strings.ToLower(field), "s") == search.FacetKeyword:
			q.Facets = cmp.Or(q.Facets, search.DefaultLimit)
		case field != "" && !slices.Contains(q.FacetFields, field):
			q.FacetFields = append(q.FacetFields, field)
		}
	}
	var err error
	q.Sort, err = choose("sort", l.Sort, search.ByRelevance, search.ByTime)
	return q, err
}

// choose reads one of two words, of which the first is the default.
func choose[T ~string](name, given string, first, second T) (T, error) {
	choice := cmp.Or(T(strings.ToLower(strings.TrimSpace(given))), first)
	if choice != first && choice != second {
		return first, search.BadQuery("%s must be %s or %s, not %.60q", name, first, second, given)
	}
	return choice, nil
}

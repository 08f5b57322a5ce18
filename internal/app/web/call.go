package web

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/search"
)

// A parameter has the same type on every route. Those not listed are texts.
var (
	numbers  = []string{"offset", "limit", "facets", "top"}
	switches = []string{"series"}
	lists    = []string{"metadata", "keyword"}
)

// call is one request to the API, and the memory that it holds.
type call struct {
	holding

	explorer *query.Explorer
	values   url.Values
	body     []byte
}

// parseParameters refuses one that the route does not know, since a misspelt
// filter would otherwise give results that look right.
func parseParameters(rawQuery string, known []string) (url.Values, error) {
	values, err := url.ParseQuery(rawQuery)
	if err != nil {
		return nil, search.BadQuery("the query string cannot be read (%v); percent-encode each value", err)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		given, value := values[name], values.Get(name)
		_, notNumber := strconv.ParseInt(value, 10, 32)
		switch {
		case !slices.Contains(known, name):
			return nil, search.BadQuery("there is no parameter %q here; this route takes %s", name, cmp.Or(strings.Join(known, ", "), "none"))
		case len(given) > 1 && !slices.Contains(lists, name):
			return nil, search.BadQuery("the parameter %s is given %d times; give it once", name, len(given))
		case slices.ContainsFunc(given, func(value string) bool { return !utf8.ValidString(value) }):
			return nil, search.BadQuery("the parameter %s is not UTF-8; encode it as that", name)
		case slices.Contains(numbers, name) && notNumber != nil:
			return nil, search.BadQuery("the parameter %s must be a whole number within its limit, not %q", name, value)
		case slices.Contains(switches, name) && value != "true" && value != "false":
			return nil, search.BadQuery("the parameter %s must be true or false, not %q", name, value)
		}
	}
	return values, nil
}

func (c *call) text(name string) string { return c.values.Get(name) }

func (c *call) number(name string, absent int) int {
	if number, err := strconv.Atoi(c.text(name)); err == nil {
		return number
	}
	return absent
}

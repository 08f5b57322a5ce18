package web

import (
	"cmp"
	"maps"
	"net/http"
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

// call is a request whose parameters have been checked.
type call struct {
	values  url.Values
	body    []byte
	reserve query.Reserve
}

// newCall refuses a parameter that the route does not know, since a misspelt
// filter would otherwise give results that look right.
func newCall(request *http.Request, known []string) (*call, error) {
	values, err := url.ParseQuery(request.URL.RawQuery)
	if err != nil {
		return nil, search.BadQuery("the query string cannot be read (%v); percent-encode each value", err)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(known, name) {
			return nil, search.BadQuery("there is no parameter %q here; this route takes %s", name, cmp.Or(strings.Join(known, ", "), "none"))
		}
		if err := checkParameter(name, values[name]); err != nil {
			return nil, err
		}
	}
	return &call{values: values}, nil
}

func checkParameter(name string, values []string) error {
	value := values[0]
	_, notNumber := strconv.ParseInt(value, 10, 32)
	switch {
	case len(values) > 1 && !slices.Contains(lists, name):
		return search.BadQuery("the parameter %s is given %d times; give it once", name, len(values))
	case slices.ContainsFunc(values, func(value string) bool { return !utf8.ValidString(value) }):
		return search.BadQuery("the parameter %s is not UTF-8; encode it as that", name)
	case slices.Contains(numbers, name) && notNumber != nil:
		return search.BadQuery("the parameter %s must be a whole number within its limit, not %q", name, value)
	case slices.Contains(switches, name) && value != "true" && value != "false":
		return search.BadQuery("the parameter %s must be true or false, not %q", name, value)
	}
	return nil
}

func (c *call) text(name string) string { return c.values.Get(name) }

func (c *call) number(name string, absent int) int {
	if number, err := strconv.Atoi(c.text(name)); err == nil {
		return number
	}
	return absent
}

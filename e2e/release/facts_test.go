package release_test

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"testing"
)

// facts is anything observed, flattened to paths and their plain values:
//
//	search ship: [file:///docs/a.txt].keywords[0].df = 2
//
// A promise holds when each of the release's facts is also one of today's, so
// additions always pass.
type facts map[string]any

// add flattens a decoded JSON or YAML value.
func (f facts) add(path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			f.add(path+"."+name, field)
		}
		f[path] = "{}"
	case []any:
		for i, key := range keysOf(value) {
			f.add(path+"["+key+"]", value[i])
		}
		f[path] = length(len(value))
	default:
		f[path] = value
	}
}

// length is that of a list.
type length int

// exact is a value that must stay the same even where only fields are compared.
type exact string

// keysOf names a list's items by their ids if each has its own, and else by position.
func keysOf(items []any) []string {
	var ids, positions []string
	for i, item := range items {
		object, _ := item.(map[string]any)
		if id, _ := object["id"].(string); id != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
		positions = append(positions, strconv.Itoa(i))
	}
	if len(ids) == len(items) {
		return ids
	}
	return positions
}

var listKey = regexp.MustCompile(`\[[^\]]*\]`)

// fields keeps what a program relies on whatever the data: paths and their types.
func (f facts) fields() facts {
	fields := facts{}
	for path, value := range f {
		if _, isExact := value.(exact); isExact {
			fields[path] = value
		} else if value != nil {
			fields[fmt.Sprintf("%s of type %T", listKey.ReplaceAllString(path, "[]"), value)] = true
		}
	}
	return fields
}

// without leaves out the paths that match a pattern.
func (f facts) without(pattern string) facts {
	matches := regexp.MustCompile(pattern).MatchString
	rest := maps.Clone(f)
	maps.DeleteFunc(rest, func(path string, _ any) bool { return matches(path) })
	return rest
}

// lostIn lists the facts that are missing from others, or differ there.
func (f facts) lostIn(others facts) []string {
	var lost []string
	for _, path := range slices.Sorted(maps.Keys(f)) {
		if value, found := others[path]; !found {
			lost = append(lost, path+" is gone")
		} else if !same(f[path], value) {
			lost = append(lost, fmt.Sprintf("%s should be %.100s, and is %.100s", path, fmt.Sprint(f[path]), fmt.Sprint(value)))
		}
	}
	return lost
}

// same allows for sums that are added up in another order.
func same(a, b any) bool {
	x, isNumber := a.(float64)
	y, isNumberToo := b.(float64)
	return a == b || isNumber && isNumberToo && math.Abs(x-y) <= 1e-9*math.Abs(x)
}

func TestComparisonsCanFail(t *testing.T) {
	const hit = `{"id":"a","score":0.5,"keywords":[{"term":"whale"}]}` + "\n"
	observe := func(status int, jsonl, csv string) facts {
		f := facts{}
		must(t, f.addOutput("search", "jsonl", status, jsonl))
		must(t, f.addOutput("search csv", "csv", status, csv))
		return f
	}
	before := observe(0, hit, "id,score\n")
	for name, c := range map[string]struct {
		after          facts
		fields, values bool // whether each comparison fails
	}{
		"additions":         {observe(0, `{"new":1,`+hit[1:], "id,score,new\n"), false, false},
		"another status":    {observe(3, hit, "id,score\n"), true, true},
		"a renamed field":   {observe(0, `{"id":"a","score":0.5,"keywords":[{"stem":"whale"}]}`, "id,score\n"), true, true},
		"another type":      {observe(0, `{"id":"a","score":"0.5","keywords":[{"term":"whale"}]}`, "id,score\n"), true, true},
		"a moved column":    {observe(0, hit, "id,new,score\n"), true, true},
		"no output":         {observe(0, "", "id,score\n"), true, true},
		"another value":     {observe(0, `{"id":"a","score":0.500001,"keywords":[{"term":"whale"}]}`, "id,score\n"), false, true},
		"one document more": {observe(0, hit+`{"id":"b"}`, "id,score\n"), false, true},
	} {
		fields, values := before.fields().lostIn(c.after.fields()), before.lostIn(c.after)
		if len(fields) > 0 != c.fields || len(values) > 0 != c.values {
			t.Errorf("%s: the fields lost are %q, and the values %q", name, fields, values)
		}
	}
}

package searchtest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/search"
)

// The words of random documents and queries. Each also comes in capitals, with an accent, or with an s.
var nouns = []string{"cat", "catalog", "cart", "dog", "door", "fog", "frog", "lamp", "land", "pond"}

// sample is a random document, with its words as they are spelt without capitals and accents.
type sample struct {
	search.Header
	text, title, path []string
	shelf             string
}

// rule is a piece of a query, and what it means when worked out the slow and plain way.
type rule struct {
	typed string
	holds func(*sample) bool
}

type dice struct{ *rand.Rand }

func (d dice) of(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d dice) words(n int) (words []string) {
	for range n {
		words = append(words, d.of(nouns...)+d.of("", "", "s"))
	}
	return words
}

func (d dice) write(words []string, gaps ...string) string {
	var text strings.Builder
	for i, word := range words {
		if i > 0 {
			text.WriteString(d.of(gaps...))
		}
		text.WriteString(d.of(word, word, strings.ToUpper(word), strings.Replace(word, "o", "ó", 1)))
	}
	return text.String()
}

func (d dice) sample(id int) (*sample, search.Op) {
	s := &sample{text: d.words(d.IntN(12)), title: d.words(d.IntN(3)), path: d.words(1), shelf: d.of("top", "low one")}
	s.Header = search.Header{
		ID: fmt.Sprint(id), Title: d.write(s.title, " "), Type: d.of("pdf", "txt"), Language: "en", Metadata: json.RawMessage(`{"Shelf":"` + s.shelf + `"}`),
	}
	op := document(1, s.Header, d.write(s.text, " ", " ", ", ", ".\n", "_", "."))
	op.Document.Path = s.path[0]
	return s, op
}

func hasRun(words, run []string) bool {
	same := func(a, b string) bool { return strings.TrimSuffix(a, "s") == strings.TrimSuffix(b, "s") }
	for ; len(words) >= len(run); words = words[1:] {
		if slices.EqualFunc(words[:len(run)], run, same) {
			return true
		}
	}
	return false
}

func (d dice) atom() rule {
	run := d.words(1 + d.IntN(2))
	typed, in := d.write(run, "_", "."), func(words []string) bool { return hasRun(words, run) }
	switch d.IntN(8) {
	case 0:
		kind := d.of("pdf", "txt")
		return rule{"type:" + kind, func(s *sample) bool { return s.Type == kind }}
	case 1:
		shelf := d.of("top", "low one")
		return rule{`shelf:"` + strings.ToUpper(shelf) + `"`, func(s *sample) bool { return s.shelf == shelf }}
	case 2, 3:
		typed = d.of(`"`, "“") + d.write(run, " ", " - ") + d.of(`"`, "”")
	case 4:
		prefix := run[0][:1+d.IntN(len(run[0]))]
		typed = d.write([]string{prefix}) + "*"
		in = func(words []string) bool {
			return slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, prefix) })
		}
	}
	if d.IntN(5) == 0 {
		return rule{"title:" + typed, func(s *sample) bool { return in(s.title) }}
	}
	return rule{typed, func(s *sample) bool { return in(s.text) || in(s.title) || in(s.path) }}
}

func (d dice) query() rule {
	q := rule{holds: func(*sample) bool { return true }}
	for range 1 + d.IntN(3) {
		before, a, b := q.holds, d.atom(), d.atom()
		next := a
		switch d.IntN(4) {
		case 0:
			next = rule{"-" + a.typed, func(s *sample) bool { return !a.holds(s) }}
		case 1:
			next = rule{a.typed + " OR " + b.typed, func(s *sample) bool { return a.holds(s) || b.holds(s) }}
		}
		q = rule{q.typed + d.of(" ", "  ", "\t") + next.typed, func(s *sample) bool { return before(s) && next.holds(s) }}
	}
	return q
}

// naiveMatcher holds random queries, from parsing to postings, to their plain meaning.
func naiveMatcher(f *fixture) {
	f.start()
	d := dice{rand.New(rand.NewPCG(16, 1))}
	var samples []*sample
	var ops []search.Op
	for id := range 60 {
		s, op := d.sample(id)
		samples, ops = append(samples, s), append(ops, op, keywords(1, s.Header))
	}
	f.write(ops...)
	telling := 0
	for range 250 {
		q := d.query()
		var want []string
		for _, s := range samples {
			if q.holds(s) {
				want = append(want, s.ID)
			}
		}
		f.finds(text(q.typed), want...)
		if len(want) > 0 && len(want) < len(samples) {
			telling++
		}
	}
	f.equal("over half of the queries match some documents but not all", telling > 125, true)
}

package extract

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var appendHistories = flag.Int("append-histories", 2, "seeded histories for each kind of file that is appended to")

// result is all that a reading gives.
type result struct {
	docs  []Document
	notes Notes
	err   string
}

func (r result) differenceFrom(want result) string {
	for i := range min(len(r.docs), len(want.docs)) {
		if !reflect.DeepEqual(r.docs[i], want.docs[i]) {
			return fmt.Sprintf("got %+v, want %+v", r.docs[i], want.docs[i])
		}
	}
	r.notes.Bookmark, want.notes.Bookmark = nil, nil
	if len(r.docs) != len(want.docs) || r.err != want.err || !reflect.DeepEqual(r.notes, want.notes) {
		return fmt.Sprintf("got %d documents, %+v, %s; want %d, %+v, %s", len(r.docs), r.notes, r.err, len(want.docs), want.notes, want.err)
	}
	return ""
}

func inputOf(name, data string, notes *Notes) Input {
	return Input{Name: name, Content: strings.NewReader(data), Size: int64(len(data)), Notes: notes}
}

func readFresh(t *testing.T, e *Extractor, name, data string) (r result) {
	t.Helper()
	r.err = fmt.Sprint(e.Read(t.Context(), inputOf(name, data, &r.notes), func(doc Document) error {
		r.docs = append(r.docs, doc)
		return nil
	}))
	return r
}

// readOn goes on from an earlier result as the loader does, and reports whether it could.
func readOn(t *testing.T, e *Extractor, name, data string, earlier result) (r result, ok bool) {
	t.Helper()
	added, err := e.ReadAppended(t.Context(), inputOf(name, data, &r.notes), earlier.notes.Bookmark)
	repeats := slices.ContainsFunc(added, func(doc Document) bool {
		return slices.ContainsFunc(earlier.docs, func(old Document) bool { return old.Row == doc.Row })
	})
	r.docs, r.err = slices.Concat(earlier.docs, added), fmt.Sprint(err)
	return r, !repeats && (err == nil || errors.As(err, new(*Failed)))
}

// appendable is a kind of file. In its lines, @ stands for a new number and ~ for some words.
type appendable struct {
	name, head string
	options    Options
	usual      string
	odd        []string
}

var (
	withIDs  = Options{TextFields: []string{"text"}, IDField: "id", TimeField: "at", MetadataFields: []string{"*"}}
	numbered = Options{TextFields: []string{"text"}, TimeField: "at"}

	oddCSV = []string{
		"@,\"~\n~\",2024-01-02\n", "@,\"~,2024-01-02\n", "~\",2024-01-02\n", "@,~", "\n@,~,", "\n", "\r", "\r\n", "@,~,\r\n", "7,~,\n", ",~,\n", "@,~,,,too many\n",
		"id,text,at\n", "Total,,12\n", ",,\n", "word@,~,\n", "@,~,13/02/2024\n", "@,~,02/13/2024\n", "@,~,01/02/2024\n", "@,~,01.02.2024\n", "@,~,02.13.2024\n",
		"@,~,13.02.2024\n", "@,~,never\n", "@,caf\xe9 ~,\n", "@,café ~,\n", "@;~;\n", "@,\x1b[1m~\x00,\n", "```\n", "@,\"a \\\" b\",\n", "@,hi,\n",
	}
	oddJSON = []string{
		`{"id":@,"text":"~"}`, "\n", ",", ",\n", "\n" + `{"id":@,"text":"~"},`, `{"id":@,"te`, `xt":"~"}` + "\n", `{"id":7,"text":"~"}` + "\n", "[1]\n", "]\n", "{\n", "# note\n",
		`{"id":@,"text":"~","at":"01/02/2024"}` + "\n", `{"id":@,"text":"~","at":"13/02/2024"}` + "\n", `{"id":@,"text":"~","at":"02/13/2024","new@":1}` + "\n",
		`{"id":@}` + "\n", `{"id":@,"text":"caf` + "\xe9" + `"}` + "\r\n", `{"id":@,"text":"hi"}` + "\n",
	}
	message = "From a@example.org Mon Jan  1 00:00:00 2024\nFrom: a@example.org\nSubject: ~\n"

	appendables = []appendable{
		{"a.csv", "Tickets\nid,text,at\n", withIDs, "@,~,2024-01-02\n", oddCSV},
		{"a.csv", "id,text,at\n1,~,01/02/2024\n2,~,13/02/2024\n3,~,01.02.2024\n", numbered, "@,\"~\",\n", oddCSV},
		{"a.csv", "id,text,at\n1,~,01/02/2024\n", withIDs, "@,d\xe9j\xe0 vu \xe0 l'\xe9t\xe9 ~ ~ ~,\r\n", oddCSV},
		{"a.txt", "id\ttext\tat\n", withIDs, "@\t~\t\n", []string{"@\t\"~\t\n", "~\"\t\n", "@\t~", "\n", "@,~,\n"}},
		{"long.csv", "id,text,at\n", withIDs, "@," + strings.Repeat("~; ", 5) + ",\n", oddCSV},
		{"a.jsonl", "", withIDs, `{"id":@,"text":"~"}` + "\n", oddJSON},
		{"a.json", "", numbered, `{"text":"~ ~ ~","other":@}` + "\n", oddJSON},
		{"a.mbox", "", Options{}, message + "Message-Id: <@.a@example.org>\n\n~ ~ ~ ~\n\n", []string{
			message + "\n~\n\n", message + "\n~\n", "\n", "~\n\n", "From here on ~\n\n", message, message + "Message-Id: <7.a1example.org>\n\n~\n\n",
			message + "\ncaf\xe9 d\xe9j\xe0 ~\n\n", message + "Content-Type: application/pdf\nMessage-Id: <7.a@example.org>\n\n%PDF\n\n",
		}},
	}
)

// writer makes a seeded history of one file.
type writer struct {
	*rand.Rand
	appendable
	count int
}

func (w *writer) line(pattern string) string {
	w.count++
	pattern = strings.ReplaceAll(strings.ReplaceAll(pattern, "@", fmt.Sprint(w.count)), fmt.Sprintf("a%dexample", w.count), "a@example")
	return strings.ReplaceAll(pattern, "~", strings.Repeat("the printer is jammed ", 5+w.IntN(5))+fmt.Sprint(w.count))
}

func (w *writer) change(data string) string {
	at := w.IntN(len(data))
	switch kind := w.IntN(24); {
	case kind == 0:
		return data[:at] + "x" + data[at+1:] + w.line(w.usual)
	case kind == 1:
		return data[:at] + w.line(w.usual) + data[at:]
	case kind == 2:
		return data[:len(data)-w.IntN(40)]
	case kind < 14:
		return data + w.line(w.odd[w.IntN(len(w.odd))])
	}
	return data + w.line(w.usual) + w.line(w.usual)
}

func TestReadingOnFromABookmarkEqualsAFreshReading(t *testing.T) {
	t.Parallel()
	const steps = 25
	for i, kind := range appendables {
		e, resumed := newExtractor(t, kind.options), 0
		for seed := range *appendHistories {
			w := writer{Rand: rand.New(rand.NewPCG(uint64(i), uint64(seed))), appendable: kind, count: 3}
			data := w.line(kind.head)
			for len(data) < smallestBookmarked || strings.Contains(kind.usual, "\xe9") && len(data) < 2*smallestBookmarked {
				data += w.line(kind.usual)
			}
			earlier := readFresh(t, e, kind.name, data)
			for step := range steps {
				data = w.change(data)
				fresh := readFresh(t, e, kind.name, data)
				got, ok := readOn(t, e, kind.name, data, earlier)
				earlier = fresh
				if !ok {
					continue
				}
				resumed, earlier = resumed+1, got
				if differs := got.differenceFrom(fresh); differs != "" {
					t.Fatalf("kind %d, seed %d, step %d, ending in %q: %s", i, seed, step, data[len(data)-400:], differs)
				}
			}
		}
		if all := steps * *appendHistories; resumed < all/8 {
			t.Errorf("kind %d: only %d of %d changes were read as appends", i, resumed, all)
		}
	}
}

package searchtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/termflow/termflow/internal/search"
)

func writes(f *fixture) {
	f.start()
	f.run("versions", versions)
	f.run("concurrent versions", concurrentVersions)
	f.run("round trip", roundTrip)
	f.run("rejections", rejections)
	f.run("large entries", largeEntries)
	f.run("phrases anywhere", phrasesAnywhere)
	f.run("interruptions", interruptions)
}

func versions(f *fixture) {
	header := english("versioned")
	put := func(version int64, text string) []search.Op {
		return []search.Op{document(version, header, text), keywords(version, header, keyword(text, 1)), vector(version, header, text)}
	}
	remove := func(version int64) []search.Op {
		var ops []search.Op
		for _, kind := range search.Kinds() {
			ops = append(ops, deletion(version, kind, header.ID))
		}
		return ops
	}
	for _, step := range []struct {
		name    string
		ops     []search.Op
		text    string // "" if deleted
		version int64
	}{
		{"a deletion of nothing", remove(0), "", 0},
		{"a first write", put(5, "five"), "five", 5},
		{"a stale write", put(4, "four"), "five", 5},
		{"an equal version", put(5, "again"), "again", 5},
		{"a stale deletion", remove(4), "again", 5},
		{"two versions, newest first", append(put(7, "seven"), put(6, "six")...), "seven", 7},
		{"a deletion", remove(9), "", 0},
		{"a write from before the deletion", put(8, "eight"), "", 0},
		{"a version beyond 32 bits", put(1<<40, "back"), "back", 1 << 40},
	} {
		f.write(step.ops...)
		d, hasText := f.scan(search.KindDocuments)[header.ID]
		k, hasKeywords := f.scan(search.KindKeywords)[header.ID]
		v, hasVector := f.scan(search.KindVectors)[header.ID]
		_, err := f.index.Get(f.Context(), header.ID)
		if step.text == "" {
			f.equal(step.name, []bool{hasText, hasKeywords, hasVector}, []bool{false, false, false})
			f.is(step.name, err, search.ErrNotFound)
			f.finds(search.Query{})
			continue
		}
		f.must(err)
		f.equal(step.name, []any{d.Version, d.TextHash, k.Version, k.Keywords},
			[]any{step.version, search.HashText(step.text), step.version, []search.Keyword{keyword(step.text, 1)}})
		f.equal(step.name, v, search.Entry{Header: header, Version: step.version, Vector: vector(0, header, step.text).Vector})
	}
}

func concurrentVersions(f *fixture) {
	var writers sync.WaitGroup
	for version := range int64(8) {
		writers.Go(func() {
			outcomes, err := f.index.Write(f.Context(), 1, []search.Op{document(7-version, english("raced"), fmt.Sprint(7-version))})
			f.equal("result", []any{outcomes[0], err}, []any{search.Outcome{State: search.Done}, nil})
		})
	}
	writers.Wait()
	f.equal("the surviving text", f.scan(search.KindDocuments)["raced"].TextHash, search.HashText("7"))
}

func roundTrip(f *fixture) {
	const odd = "\"quoted\" \\ <b>&amp;</b>\n\t\r\x01\x7f \u2028 é 鯨 🐳"
	header := search.Header{
		ID:       "s3://bucket/" + strings.Repeat("long/", 200) + odd,
		Title:    odd,
		Language: "xx",
		Time:     time.Date(1851, 10, 18, 12, 30, 0, 123456789, time.UTC),
		Revision: odd,
		Metadata: json.RawMessage("{\"z\": 1.10,\n \"a\": {\"b.\": [12345678901234567890, null]}, \"\": \"<\", \"z\": 1e400}"),
	}
	entry := search.Keywords{
		Header: header, N: 1 << 40,
		Keywords: []search.Keyword{
			keyword("node.js", math.Pi*1e5), keyword(".", 1.0/3), keyword("%2E", 0.1), keyword(odd, 1e-30), keyword("tiny", 1e-300), keyword("zero", 0),
		},
		Phrases: []search.Keyword{keyword("white whale", 0.25)},
	}
	undated := search.Header{ID: "undated", Time: time.Date(12000, 1, 1, 0, 0, 0, 0, time.UTC)}
	f.write(document(3, header, odd+"\x00"), search.Op{Version: 4, Keywords: &entry}, document(0, undated, ""), keywords(0, undated))

	documents := f.scan(search.KindDocuments)
	f.equal("document", documents[header.ID], search.Entry{Header: header, Version: 3, TextHash: search.HashText(odd + "\x00")})
	f.equal("empty document", documents["undated"], search.Entry{Header: search.Header{ID: "undated"}, TextHash: search.HashText("")})
	f.equal("keywords", f.scan(search.KindKeywords)[header.ID],
		search.Entry{Header: header, Version: 4, N: entry.N, Keywords: entry.Keywords, Phrases: entry.Phrases})

	f.write(document(5, header, odd))
	detail, err := f.index.Get(f.Context(), header.ID)
	f.must(err)
	f.equal("Get", detail, search.Detail{Header: header, Size: int64(len(odd)), Excerpt: odd, N: entry.N, Keywords: entry.Keywords, Phrases: entry.Phrases})
	detail, err = f.index.Get(f.Context(), "undated")
	f.must(err)
	f.alike("Get of an empty document", detail, search.Detail{Header: search.Header{ID: "undated"}, N: 100, Keywords: []search.Keyword{}})
	f.finds(search.Query{Selection: search.Selection{Text: "quoted", Sources: []string{header.ID[:1000]}}}, header.ID)
}

func rejections(f *fixture) {
	withMetadata := func(metadata string) search.Header {
		return search.Header{ID: "bad", Metadata: json.RawMessage(metadata)}
	}
	bad := []struct {
		op   search.Op
		says string
	}{
		{document(1, english("bad"), strings.Repeat("a", search.MaxRequestBytes+1)), "100 MB"},
		{document(1, english("bad"), "caf\xe9"), "UTF-8"},
		{document(1, english(""), "text"), "id is empty"},
		{document(1, english(strings.Repeat("i", 40000)), "text"), "shorten"},
		{document(-1, english("bad"), "text"), "negative"},
		{document(1, withMetadata(`[1]`), "text"), "JSON object"},
		{keywords(1, withMetadata(`{"a":`)), "not valid JSON"},
		{keywords(1, english("bad"), keyword("term", math.NaN())), "NaN"},
		{vector(1, english("bad"), ""), "empty"},
		{vector(1, english("bad"), "two\nlines"), "line feed"},
		{deletion(1, "other", "bad"), "kind"},
		{search.Op{}, "exactly one"},
	}
	var ops []search.Op
	for i, b := range bad {
		ops = append(ops, b.op, document(1, english(fmt.Sprint("good-", i)), "unharmed"))
	}
	outcomes, err := f.index.Write(f.Context(), 1, ops)
	f.must(err)
	for i, b := range bad {
		if got := outcomes[2*i]; got.State != search.Rejected || !strings.Contains(got.Err.Error(), b.says) {
			f.Errorf("got %v, want a rejection that says %q", got, b.says)
		}
		f.equal("the op after a bad one", outcomes[2*i+1], search.Outcome{State: search.Done})
	}
	f.must(f.index.Refresh(f.Context(), 1))
	f.equal("good documents", f.search(search.Query{Selection: search.Selection{Text: "unharmed"}}).Total, int64(len(bad)))
	f.finds(search.Query{Selection: search.Selection{Sources: []string{"bad"}}})
}

func largeEntries(f *fixture) {
	// The phrase is sparse on purpose: should highlighting turn quadratic again,
	// a dense one would occupy a server for hours.
	chapter := strings.Repeat("Some years ago I thought I would sail about a little. ", 1000) + "I saw the watery part of the world. "
	text := strings.Repeat(chapter, 5<<20/len(chapter)+1) + "And last of all came Rachel"
	vocabulary := make([]search.Keyword, 5000)
	fields := map[string]int{}
	for i := range vocabulary {
		vocabulary[i] = keyword(fmt.Sprint("term.", i), float64(len(vocabulary)-1-i))
		fields[fmt.Sprint("name", i)] = i
	}
	header := english("large")
	var err error
	header.Metadata, err = json.Marshal(fields)
	f.must(err)
	ops := []search.Op{document(1, header, text), keywords(1, header, vocabulary...)}
	for i := range 450 {
		ops = append(ops, document(1, english(fmt.Sprint("small-", i)), "pebble"))
	}
	f.write(ops...)

	hits := f.search(search.Query{Selection: search.Selection{Text: "rachel", Keywords: []string{"term.4999"}, Metadata: []search.Field{{Name: "name4999", Value: "4999"}}}}).Hits
	if len(hits) != 1 || !strings.HasSuffix(marked(hits[0]), "came [Rachel]") || len(marked(hits[0])) > 500 {
		f.Fatalf("the last word of a large text: got %s", brief(hits))
	}
	f.equal("keywords of a hit", hits[0].Keywords, vocabulary[:search.HitKeywords])
	f.equal("snippets of a common phrase", len(f.search(search.Query{Selection: search.Selection{Text: `"watery part"`}}).Hits[0].Snippets), search.MaxSnippets)

	detail, err := f.index.Get(f.Context(), "large")
	f.must(err)
	if n := len(detail.Excerpt); !strings.HasPrefix(text, detail.Excerpt) || n > search.ExcerptBytes || n < search.ExcerptBytes-50 {
		f.Errorf("the excerpt has %d bytes: %.100q", n, detail.Excerpt)
	}
	f.equal("keywords", detail.Keywords, vocabulary)

	entries := f.scan(search.KindDocuments)
	for _, op := range ops {
		if d := op.Document; d != nil {
			f.equal("scanned text of "+d.ID, entries[d.ID].TextHash, search.HashText(d.Text))
		}
	}
}

// phrasesAnywhere looks for overlapping phrases that together cover a text, so
// some must span whatever pieces a back end keeps it in.
func phrasesAnywhere(f *fixture) {
	words := make([]string, 400)
	for i := range words {
		words[i] = fmt.Sprint("numbered", i)
	}
	f.write(document(1, english("numbered"), strings.Join(words, " ")))
	// Whether a highlighter copes with a cut depends on where in the phrase it falls.
	for i := 150; i < 250; i++ {
		hits := f.search(search.Query{Selection: search.Selection{Text: `"` + words[i] + " " + words[i+1] + `"`}}).Hits
		if len(hits) != 1 || !strings.Contains(marked(hits[0]), "["+words[i]) {
			f.Errorf("the phrase from %s: got %v, want one hit with a mark there", words[i], hits)
		}
	}
	for ; len(words) > 40; words = words[40:] {
		f.finds(search.Query{Selection: search.Selection{Text: `"` + strings.Join(words[:41], " ") + `"`}}, "numbered")
	}
}

func interruptions(f *fixture) {
	f.write(document(1, english("one"), "text"), document(1, english("two"), "text"))
	enough, visits := errors.New("enough"), 0
	f.is("Scan", f.index.Scan(f.Context(), 1, search.KindDocuments, func(search.Entry) error { visits++; return enough }), enough)
	f.equal("visits", visits, 1)

	ended, cancel := context.WithCancel(f.Context())
	cancel()
	outcomes, err := f.index.Write(ended, 1, []search.Op{document(1, english("late"), "text")})
	f.must(err)
	f.equal("status", outcomes[0].State, search.Retryable)
	f.is("Write", outcomes[0].Err, context.Canceled)
	_, err = f.index.Search(ended, search.Query{Selection: search.Selection{Text: "text"}})
	f.is("Search", err, context.Canceled)
}

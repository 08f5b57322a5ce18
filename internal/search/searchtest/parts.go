package searchtest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/fulltext"
)

// prose is a way of writing, and phrases that it is full of.
type prose struct {
	name        string
	words, gaps []string
	phrases     []string
}

var kindsOfProse = []prose{
	{"lines", strings.Fields("white whale whales café Ahab os.path 𝒳 of"), []string{" ", " ", " ", ", ", ".\n", " __ "}, []string{"white whale", "cafe", "of os.path"}},
	{"no spaces", strings.Fields("東 京 都 猫 の ｶﾞ"), []string{"", "", "", "", "", "。"}, []string{"東京都", "猫の"}},
	{"wide gaps", strings.Fields("white whale sea"), []string{" ", "\n", strings.Repeat(" -", 900), strings.Repeat("—", 7000)}, []string{"white whale sea"}},
	{"one long match", []string{"whale"}, []string{" "}, []string{"whale whale"}},
}

func (p prose) write(random *rand.Rand, size int) string {
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(p.words[random.IntN(len(p.words))] + p.gaps[random.IntN(len(p.gaps))])
	}
	return strings.ToValidUTF8(text.String()[:size], "")
}

// matches analyzes the text in one go, as no reading of a part does.
func (p prose) matches(d *search.Document) []search.Place {
	var analyzers fulltext.Analyzers
	var clauses []fulltext.Clause
	for _, phrase := range p.phrases {
		clauses = append(clauses, fulltext.Clause{Text: phrase})
	}
	var places []search.Place
	for mark := range fulltext.Merged(analyzers.Matcher("en", clauses).Marks(d.Text, analyzers.NewReader("en").Read(d.Text).Layout)) {
		places = append(places, search.Place{Start: mark.Start, End: mark.End, Page: pageOf(d, mark.Start)})
	}
	return places
}

func pageOf(d *search.Document, offset int) int {
	page, _ := slices.BinarySearch(d.Pages, int64(offset)+1)
	return page
}

func parts(f *fixture) {
	f.start()
	random := rand.New(rand.NewPCG(5, 6))
	for i, p := range kindsOfProse {
		for _, sizes := range [][2]int{{0, 10}, {10, 1}, {50, 7}, {9000, 1500}, {search.LongTextBytes + 100, search.BlockBytes - i%2*1001}} {
			op := document(1, english(fmt.Sprint(p.name, " ", sizes[0])), p.write(random, sizes[0]))
			d := op.Document
			for start := 0; i%2 == 0 && start < len(d.Text); start += 1 + random.IntN(len(d.Text)/2) {
				d.Pages = append(d.Pages, int64(start))
			}
			f.write(op)
			f.tiles(random, d, p, sizes[1])
		}
	}
}

// tiles reads a text part by part, each with all matches and then quickly.
func (f *fixture) tiles(random *rand.Rand, d *search.Document, p prose, size int) {
	f.Helper()
	q := search.PieceQuery{ID: d.ID, Text: `"` + strings.Join(p.phrases, `" "`) + `"`, Size: size, Part: true}
	matches := p.matches(d)
	if len(d.Text) > search.LongTextBytes && len(matches) == 0 {
		f.Fatalf("%s has no match to look for", d.ID)
	}
	for from, more := 0, true; more; {
		q.From, q.Quick = from, false
		part := f.piece(q)
		if part.From != from || part.Text != d.Text[from:part.To] || !utf8.ValidString(part.Text) || len(part.Text) > size+size/4+utf8.UTFMax ||
			part.More != (part.To < len(d.Text)) || part.More && len(part.Text) < max(1, size-size/4-utf8.UTFMax) || part.Page != pageOf(d, from) {
			f.Fatalf("%s at %d: got %s", d.ID, from, brief(part))
		}
		before, _ := slices.BinarySearchFunc(matches, part.From, byStart)
		through, _ := slices.BinarySearchFunc(matches, part.To, byStart)
		what := fmt.Sprint("the matches of ", d.ID, " at ", from)
		f.alike(what, []any{part.MatchesBefore, part.TotalMatches}, []any{before, len(matches)})
		f.alike(what, part.Matches, matches[before:through])
		f.equal(what+", outside", []*search.Place{part.Previous, part.Next}, []*search.Place{placeAt(matches, before-1), placeAt(matches, through)})

		want := part
		want.TotalMatches, want.MatchesBefore, want.Previous, want.Next = len(part.Matches), 0, nil, nil
		q.From, q.Quick = from+random.IntN(max(1, len(part.Text))), true
		if !part.More && random.IntN(2) == 0 {
			q.From = part.To + random.IntN(1<<30)
		}
		f.equal(fmt.Sprint("the quick part of ", d.ID, " at ", q.From), f.piece(q), want)
		from, more = part.To, part.More
	}
}

func byStart(place search.Place, start int) int { return place.Start - start }

func placeAt(places []search.Place, i int) *search.Place {
	if i < 0 || i >= len(places) {
		return nil
	}
	return &places[i]
}

// longTexts replaces one with texts of other lengths, each of which says its version in every word.
func longTexts(f *fixture) {
	f.start()
	revised := func(version, size int) search.Op {
		word := fmt.Sprintf("word%c ", 'a'+version)
		op := document(int64(version), search.Header{ID: "long", Language: "en", Revision: word, Metadata: []byte(`{"a": "<1.0>"}`)}, strings.Repeat(word, size/len(word)))
		op.Document.Pages = []int64{0, int64(size / 12 * 6)}
		return op
	}
	f.write(revised(0, 600_000))
	done := make(chan struct{})
	var reader sync.WaitGroup
	defer reader.Wait()
	stop := sync.OnceFunc(func() { close(done) })
	defer stop()
	reader.Go(func() { f.readsOneRevision(done) })
	for version, size := range []int{600_000, 900_000, 1200, 600_000} {
		op := revised(version+1, size)
		f.write(op, op)
		f.write(revised(version, 700_000)) // which comes too late
		page := f.piece(search.PieceQuery{ID: "long", Text: op.Document.Revision, Page: 2, Size: search.MaxPieceBytes})
		f.equal("the second page", []any{page.Header, page.Text, page.TotalMatches}, []any{op.Document.Header, op.Document.Text[size/2:], size / 6})
		f.equal("the text for verify", f.scan(search.KindDocuments)["long"].TextHash, search.HashText(op.Document.Text))
	}
	stop()
	reader.Wait()
	f.write(deletion(9, search.KindDocuments, "long"))
	_, err := f.index.Piece(f.Context(), search.PieceQuery{ID: "long", From: 300_000, Part: true})
	f.is("a deleted text", err, search.ErrNotFound)
}

func (f *fixture) readsOneRevision(done <-chan struct{}) {
	for at := 0; ; at += 100_001 {
		part, err := f.index.Piece(f.Context(), search.PieceQuery{ID: "long", Text: "word*", From: at % 1_000_000, Part: true, Quick: at%2 == 0})
		words := len(part.Text) / 6
		if err != nil || part.Text != strings.Repeat(part.Revision, words) || len(part.Matches) != words || at%2 == 1 && part.TotalMatches != part.Size/6 {
			f.Errorf("while it is replaced: got %s, %v", brief(part), err)
			return
		}
		select {
		case <-done:
			return
		default:
		}
	}
}

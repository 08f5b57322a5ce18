package nlp

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func mustNew(t testing.TB, options Options) *Analyzer {
	t.Helper()
	analyzer, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	return analyzer
}

func cloneVector(v Vector) Vector {
	return Vector{v.Language, slices.Clone(v.Terms), slices.Clone(v.Phrases)}
}

func equalVectors(a, b Vector) bool {
	return a.Language == b.Language && slices.Equal(a.Terms, b.Terms) && slices.Equal(a.Phrases, b.Phrases)
}

func counts(terms []Term) map[string]int {
	byTerm := map[string]int{}
	for _, term := range terms {
		byTerm[term.Term] = term.Count
	}
	return byTerm
}

// checkInvariants holds a used analyzer to everything that is promised for any text.
func checkInvariants(t *testing.T, used *Analyzer, text []byte, code string) {
	t.Helper()
	original := bytes.Clone(text)
	vector := cloneVector(used.Analyze(text, code))
	if fresh := mustNew(t, used.options).Analyze(text, code); !equalVectors(vector, fresh) {
		t.Fatalf("%q in %q:\nwith a warm cache %v\nwith a cold one   %v", text, code, vector, fresh)
	}
	for i, term := range slices.Concat(vector.Terms, vector.Phrases) {
		if term.Term == "" || term.Word == "" || len(term.Term) > MaxTermBytes || !utf8.ValidString(term.Term) || !utf8.ValidString(term.Word) ||
			strings.Contains(term.Word, "\n") || (term.Weight > 0) != (i >= len(vector.Terms)) || strings.Contains(term.Term, " ") && i < len(vector.Terms) {
			t.Fatalf("%q in %q: bad term %q / %q", text, code, term.Term, term.Word)
		}
	}
	if len(counts(vector.Phrases)) != len(vector.Phrases) {
		t.Fatalf("%q in %q: a phrase is listed twice in %v", text, code, vector.Phrases)
	}
	fromTokens := map[string]int{}
	for token := range used.Tokens(text, code) {
		if token.Start >= token.End || token.End > len(text) || token.Term == "" {
			t.Fatalf("%q in %q: bad token %+v", text, code, token)
		}
		if token.Kind == Content {
			fromTokens[token.Term]++
		}
	}
	if len(vector.Terms) != len(fromTokens) || !maps.Equal(counts(vector.Terms), fromTokens) {
		t.Fatalf("%q in %q:\nterms  %v\ntokens %v", text, code, vector.Terms, fromTokens)
	}
	searchable, start := map[string]bool{}, 0
	for token := range used.SearchTokens(text, code) {
		if token.Start < start || token.End > len(text) {
			t.Fatalf("%q in %q: search token %+v is out of order", text, code, token)
		}
		start = token.Start
		if token.Kind == Content {
			searchable[token.Term] = true
		}
	}
	if !slices.Equal(slices.Sorted(maps.Keys(searchable)), slices.Sorted(maps.Keys(fromTokens))) {
		t.Fatalf("%q in %q:\nterms         %v\nsearch tokens %v", text, code, vector.Terms, searchable)
	}
	if !bytes.Equal(text, original) {
		t.Fatalf("%q was changed to %q", original, text)
	}
}

func TestInvariantsHoldInEveryLanguage(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	standard, plain := mustNew(t, Options{Phrases: true}), mustNew(t, Options{Analyzer: "plain", Phrases: true})
	for _, code := range append(Languages(), "", "none", "vi") {
		for range 40 {
			checkInvariants(t, standard, randomText(random, allPieces), code)
		}
		checkInvariants(t, plain, randomText(random, allPieces), code)
	}
}

// plainByTheBook is the plain analyzer's rule, written as it is stated.
func plainByTheBook(text string) map[string]int {
	byTerm := map[string]int{}
	for _, field := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n\v\f\r", r) }) {
		term := strings.TrimFunc(strings.ToLower(field), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
		if term != "" && len(term) <= MaxTermBytes {
			byTerm[term]++
		}
	}
	return byTerm
}

func TestPlainFollowsItsRule(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	analyzer := mustNew(t, Options{Analyzer: "plain"})
	for range 3_000 {
		text := randomText(random, allPieces)
		if got, want := counts(analyzer.Analyze(text, "en").Terms), plainByTheBook(string(text)); !maps.Equal(got, want) {
			t.Fatalf("%q:\ngot  %v\nwant %v", text, got, want)
		}
	}
}

func FuzzAnalyze(f *testing.F) {
	for i, piece := range allPieces {
		f.Add([]byte("l'a"+piece+"b "+piece), uint8(i))
	}
	standard, plain := mustNew(f, Options{Phrases: true}), mustNew(f, Options{Analyzer: "plain", Phrases: true})
	codes := append(Languages(), "")
	f.Fuzz(func(t *testing.T, text []byte, language uint8) {
		if fast, slow := bothPaths(text); !slices.Equal(fast, slow) {
			t.Fatalf("%q:\nfast %v\nslow %v", text, fast, slow)
		}
		checkInvariants(t, standard, text, codes[int(language)%len(codes)])
		checkInvariants(t, plain, text, "en")
	})
}

func TestCacheIsBoundedAndOldTermsSurviveIt(t *testing.T) {
	analyzer := mustNew(t, Options{Analyzer: "plain"})
	kept := analyzer.Analyze([]byte("Whale"), "en").Terms[0]
	const perText = maxCachedStrings/2 + 1
	for round := range 3 {
		var text []byte
		for i := range perText {
			text = fmt.Appendf(text, "w%d ", round*perText+i)
		}
		if got := len(analyzer.Analyze(text, "en").Terms); got != perText {
			t.Fatalf("round %d: %d terms, want %d", round, got, perText)
		}
		for _, lex := range analyzer.lexicons {
			if len(lex.entries) > maxCachedStrings {
				t.Fatalf("round %d: the cache holds %d strings", round, len(lex.entries))
			}
		}
	}
	if kept != (Term{Term: "whale", Word: "whale", Count: 1}) {
		t.Errorf("a term from before the cache was emptied became %v", kept)
	}
}

func TestKnownWordsAllocateNothing(t *testing.T) {
	text := []byte(strings.Repeat("The whale’s “internationalisation” of 内核文档, naïve 3.14 http://a.b/c Привет. ", 500))
	for _, name := range []string{"standard", "plain"} {
		analyzer := mustNew(t, Options{Analyzer: name})
		// A few allocations are per text.
		if allocations := testing.AllocsPerRun(3, func() { analyzer.Analyze(text, "en") }); allocations > 4 {
			t.Errorf("%s: %v allocations", name, allocations)
		}
	}
}

func TestLargeTextIsNotCopied(t *testing.T) {
	var text []byte
	for i := range 100_000 {
		text = fmt.Appendf(text, "The page cache holds %d “whales” of 内核文档.\n", i)
	}
	analyzer := mustNew(t, Options{Phrases: true})
	analyzer.Analyze(text[:5_000], "")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	analyzer.Analyze(text, "")
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > uint64(len(text)/10) {
		t.Errorf("allocated %d bytes for a text of %d", allocated, len(text))
	}
}

package duplicates

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/testkit/nearcopy"
)

// prose returns texts with the skewed word counts of real ones.
func prose(lengths ...int) []string {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 1)), 1.1, 2, 20_000)
	texts := make([]string, len(lengths))
	for i, length := range lengths {
		words := make([]string, length)
		for j := range words {
			words[j] = fmt.Sprint("w", zipf.Uint64())
		}
		texts[i] = strings.Join(words, " ")
	}
	return texts
}

// group also returns how many texts were read again.
func group(t *testing.T, threshold float64, texts ...string) (groups []Group, reads int) {
	t.Helper()
	var finder Finder
	tokens := make([]Text, len(texts))
	for i, text := range texts {
		tokens[i] = Tokenize([]byte(text))
		finder.Add(tokens[i])
	}
	read := func(number int) (Text, error) {
		reads++
		return tokens[number], nil
	}
	groups, err := finder.Groups(threshold, Source{Text: read, Progress: func(int, int) error { return nil }})
	if err != nil {
		t.Fatal(err)
	}
	return groups, reads
}

func TestSimilarity(t *testing.T) {
	const ten = "one two three four five six seven eight nine ten"
	texts := prose(200, 5000, 30_000)
	terms, book, tome := texts[0], texts[1], texts[2]
	for name, c := range map[string]struct {
		a, b string
		want float64
	}{
		"layout":               {"The ﬁrst CAFÉ, co\u00adop — at 1,234.50.", "the first\n\tcafe\u0301 coop at (1,234.50)", 1},
		"a replaced word":      {ten, strings.Replace(ten, "five", "cinq", 1), 0.9},
		"a deleted word":       {ten, strings.Replace(ten, "five", "", 1), 0.9},
		"a stop word":          {"it is not so and it never was to be", "it is so and it never was to be", 0.9},
		"order":                {ten, "six seven eight nine ten one two three four five", 0.5},
		"a path is one word":   {ten + " " + ten + " /a/b/c/d", ten + " " + ten + " /a/b/x/y", 0.9762},
		"Chinese":              {"鲸鱼在大海里唱歌跳舞", "鲸鱼在大湖里 唱歌跳舞。", 0.9},
		"figures":              {"No 17 of 2024-03-04 for 9.50 at 5 pct " + terms, "No 18 of 2024-03-04 for 95.0 at 5 pct " + terms, 0.5},
		"only a figure":        {"Pay 5 by 9 " + ten + " " + ten, "Pay 6 by 9 " + ten + " " + ten, 0.5},
		"a figure among edits": {"Pay 5 by 9 " + ten + " " + ten, "Send 6 by 9 now " + ten + " and " + ten, 0.8462},
		"an added figure":      {ten + " 5 " + ten[4:], ten + " 5 2 " + ten[4:], 0.9524},
		"a book's new date":    {"Printed 2023 " + book, "Printed 2024 " + book, 0.99},
		"a word in many more":  {tome + " end", tome, 0.9999},
	} {
		a, b := Tokenize([]byte(c.a)), Tokenize([]byte(c.b))
		var l aligner
		if got, back := l.similarity(a, b, MinThreshold), l.similarity(b, a, MinThreshold); got != c.want || back != c.want {
			t.Errorf("%s: got %v and %v, want %v", name, got, back, c.want)
		}
	}
}

func TestPlantedCopiesAreFound(t *testing.T) {
	for _, length := range []int{20, 30, 50, 200, 3000} {
		originals := prose(slices.Repeat([]int{length}, min(600, 100_000/length))...)
		planter, texts := nearcopy.New(originals), slices.Clone(originals)
		for i, text := range originals {
			texts = append(texts, planter.Copy(text, nearcopy.Change(i%nearcopy.Changes)))
		}
		groups, _ := group(t, 0.9, texts...)
		if len(groups) != len(originals) {
			t.Errorf("%d words: %d groups, want %d", length, len(groups), len(originals))
		}
		for _, g := range groups {
			if len(g.Members) != 2 || g.Members[0]%len(originals) != g.Members[1]%len(originals) {
				t.Errorf("%d words: %v is no planted pair", length, g)
			}
		}
	}
}

func TestVariantsGatherAroundTheirOriginal(t *testing.T) {
	original := prose(100)
	planter := nearcopy.New(original)
	var texts []string
	for range 2000 {
		texts = append(texts, planter.Copy(original[0], nearcopy.Invented))
	}
	groups, reads := group(t, 0.95, append(texts, original[0])...)
	if len(groups) != 1 || len(groups[0].Members) != 2001 || groups[0].Members[0] != 2000 || groups[0].Similarity != 0.95 || reads > 2*2000 {
		t.Errorf("got %d groups after %d reads: %.200s", len(groups), reads, fmt.Sprint(groups))
	}
}

func TestExactCopiesAreNeverCompared(t *testing.T) {
	groups, reads := group(t, 0.9, slices.Repeat([]string{"", "the", "?!", "42"}, 25_000)...)
	if len(groups) != 2 || len(groups[0].Members) != 25_000 || groups[0].Members[0] != 1 || groups[1].Members[0] != 3 || reads != 0 {
		t.Errorf("got %d groups after %d reads", len(groups), reads)
	}
}

func TestOneTemplateCostsLittleAndHidesNoCopy(t *testing.T) {
	const invoices, copies = 3000, 200
	terms := prose(300)
	planter := nearcopy.New(terms)
	var texts []string
	for i := range invoices {
		texts = append(texts, fmt.Sprintf("Invoice %d to customer %d of 2024-03-04 for %d.50 euros. %s", i, 7*i, 13*i, terms[0]))
	}
	for _, text := range texts[invoices-copies:] {
		head, _, _ := strings.Cut(text, "euros.")
		texts = append(texts, head+"euros. "+planter.Copy(terms[0], nearcopy.Mixed))
	}
	groups, reads := group(t, 0.9, texts...)
	if len(groups) != copies || reads > (maxCandidates+1)*len(texts) {
		t.Errorf("got %d groups after %d reads, want %d", len(groups), reads, copies)
	}
	for _, g := range groups {
		if len(g.Members) != 2 || slices.Max(g.Members)-slices.Min(g.Members) != copies {
			t.Errorf("%v is no planted pair", g)
		}
	}
}

func TestAChainDoesNotJoinItsEnds(t *testing.T) {
	texts := prose(200)
	planter := nearcopy.New(texts)
	for i := range 40 {
		texts = append(texts, planter.Copy(texts[i], nearcopy.Invented))
	}
	groups, _ := group(t, 0.9, texts...)
	again, _ := group(t, 0.9, texts...)
	if len(groups) < 8 || !reflect.DeepEqual(groups, again) {
		t.Fatalf("got %v, and then %v", groups, again)
	}
	for _, g := range groups {
		lowest := 1.0
		for _, member := range g.Members {
			lowest = min(lowest, float64(longestCommon(Tokenize([]byte(texts[g.Members[0]])), Tokenize([]byte(texts[member]))))/200)
		}
		if lowest != g.Similarity || lowest < 0.9 {
			t.Errorf("the lowest similarity in %v is %v", g, lowest)
		}
	}
}

func TestGroupingStopsWhenTold(t *testing.T) {
	var finder Finder
	finder.Add(Tokenize([]byte("whale")))
	_, err := finder.Groups(0.9, Source{Progress: func(int, int) error { return context.Canceled }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

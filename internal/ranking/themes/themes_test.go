package themes

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/ranking/standout"
	"github.com/termflow/termflow/internal/testkit/planted"
	"github.com/termflow/termflow/pkg/nlp"
)

// sampleOf gives each text its place as its id.
func sampleOf[T any](texts []T) *Sample {
	s := &Sample{}
	for i, text := range texts {
		s.Add(Document{ID: strconv.Itoa(i)}, planted.Terms(strings.Fields(fmt.Sprint(text))), nil)
	}
	return s
}

func fit(t *testing.T, s *Sample, count int) *Model {
	t.Helper()
	m, err := s.Fit(t.Context(), count)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestPlantedTopicsAreCountedFoundAndNamed(t *testing.T) {
	for _, sizes := range [][]int{{40, 40}, {300, 300}, {8, 8, 8}, {60, 60, 60}, {400, 120, 60, 30, 15}, slices.Repeat([]int{25}, 12), slices.Repeat([]int{15}, 20)} {
		texts := planted.Texts(sizes...)
		m := fit(t, sampleOf(texts), 0)
		if len(m.Themes) != len(sizes) {
			t.Errorf("topics of %v gave %d themes", sizes, len(m.Themes))
			continue
		}
		for place, theme := range m.Themes {
			first, _ := strconv.Atoi(theme.Examples[0].ID)
			topic := texts[first].Topic
			for _, id := range theme.IDs {
				i, _ := strconv.Atoi(id)
				if assigned := m.Assign(planted.Terms(texts[i].Words)); texts[i].Topic != topic || assigned != place {
					t.Errorf("topics of %v: theme %d is topic %d, but has a text of %d, which is assigned to %d", sizes, place, topic, texts[i].Topic, assigned)
				}
			}
			if len(theme.IDs) != sizes[topic] || slices.ContainsFunc(theme.Words[:3], func(word string) bool { return !strings.HasPrefix(word, planted.Prefix(topic)) }) {
				t.Errorf("topics of %v: topic %d has %d texts and the name %q", sizes, topic, len(theme.IDs), theme.Words)
			}
		}
	}
}

func TestWordsWithTheSameHoldersGoByTheirUses(t *testing.T) {
	texts := slices.Repeat([]string{"anchor whale whale whale", "acorn oak oak oak"}, 4)
	for _, theme := range fit(t, sampleOf(texts), 2).Themes {
		if first := theme.Words[0]; first != "whale" && first != "oak" {
			t.Errorf("a theme is named %q", theme.Words)
		}
	}
}

// The least sum of distances, which k-means seeks, would part the first two kinds and join the others.
func TestALargeTopicIsNotSplitAtTheCostOfSmallOnes(t *testing.T) {
	points := slices.Concat(
		slices.Repeat([][]float64{{1, 0, 0, 0}, {0.8, 0.6, 0, 0}}, 200),
		slices.Repeat([][]float64{{0, 0, 1, 0}, {0, 0, 0, 1}}, 15),
	)
	if p, err := group(t.Context(), points, 3); err != nil || !slices.Equal(p.sizes, []int{400, 15, 15}) {
		t.Errorf("the sizes are %v: %v", p.sizes, err)
	}
}

func TestAnOutlierDoesNotForceTwoTopicsTogether(t *testing.T) {
	points := append(slices.Repeat([][]float64{{1, 0, 0}, {0.75, math.Sqrt(1 - 0.75*0.75), 0}}, 30), []float64{0, 0, 1})
	if p, err := group(t.Context(), points, 2); err != nil || !slices.Equal(p.sizes, []int{31, 30}) {
		t.Errorf("the sizes are %v: %v", p.sizes, err)
	}
}

func TestOrderMakesNoDifference(t *testing.T) {
	texts := planted.Texts(150) // one topic has no right split, so any change would show
	reversed := &Sample{}
	for i, text := range slices.Backward(texts) {
		terms := planted.Terms(text.Words)
		slices.Reverse(terms)
		reversed.Add(Document{ID: strconv.Itoa(i)}, terms, nil)
	}
	if a, b := fit(t, sampleOf(texts), 6), fit(t, reversed, 6); len(a.Themes) != 6 || !reflect.DeepEqual(a, b) {
		t.Errorf("one order gives %v\nand the other %v", a.Themes, b.Themes)
	}
}

func TestTinySamples(t *testing.T) {
	for _, c := range []struct {
		name  string
		texts []string
		count int
		want  string // each theme's ids, examples and words
	}{
		{"no document", nil, 3, ""},
		{"no terms", []string{"", ""}, 0, ""},
		{"one document", []string{"sea whale whale"}, 0, "0/0/whale sea"},
		{"one with terms", []string{"", "whale"}, 2, "1/1/whale"},
		{"copies", []string{"whale", "whale", "whale"}, 2, "0 1 2/0/whale"},
		{"too high a count", []string{"whale", "rose", "haus"}, MaxCount, "0/0/whale; 1/1/rose; 2/2/haus"},
		{"two pairs", []string{"whale", "rose", "whale", "rose"}, 0, "0 2/0/whale; 1 3/1/rose"},
		{"one theme", []string{"whale", "whale ship", "whale"}, 1, "0 1 2/0 1/whale ship"},
	} {
		var got []string
		for _, theme := range fit(t, sampleOf(c.texts), c.count).Themes {
			var typical []string
			for _, d := range theme.Examples {
				typical = append(typical, d.ID)
			}
			got = append(got, strings.Join(slices.Sorted(slices.Values(theme.IDs)), " ")+"/"+strings.Join(typical, " ")+"/"+strings.Join(theme.Words, " "))
		}
		if slices.Sort(got); strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestADocumentWithNoKnownTermHasNoTheme(t *testing.T) {
	for _, texts := range [][]string{nil, {"whale", "rose"}} {
		m := fit(t, sampleOf(texts), 2)
		if empty, unknown := m.Assign(nil), m.Assign(planted.Terms([]string{"haus"})); empty != None || unknown != None {
			t.Errorf("among %q, an empty document has the theme %d and an unknown one %d", texts, empty, unknown)
		}
	}
}

func TestNamesHavePhrasesAndTheCommonestSpellings(t *testing.T) {
	texts := planted.Texts(30, 30)
	s := &Sample{}
	for i, text := range texts {
		terms, phrases := planted.Terms(text.Words), []nlp.Term(nil)
		if text.Topic == 0 {
			terms = append(terms, nlp.Term{Term: "rate", Word: []string{"rate", "rates", "rates", "rates"}[i%4], Count: 1})
			phrases = []nlp.Term{{Term: "bank england", Word: "Bank of England", Count: 1}, {Term: "rate", Word: "RATE", Count: 1}}
		}
		s.Add(Document{ID: strconv.Itoa(i)}, terms, phrases)
	}
	m := fit(t, s, 2)
	name := m.Themes[m.Assign(planted.Terms([]string{"rate"}))].Words
	if !slices.Contains(name, "Bank of England") || !slices.Contains(name, "rates") || slices.Contains(name, "RATE") {
		t.Errorf("the name is %q", name)
	}
}

func TestALongDocumentIsKeptByItsCommonestTerms(t *testing.T) {
	var terms, phrases []nlp.Term
	for i := range 20_000 {
		terms = append(terms, nlp.Term{Term: fmt.Sprint("w", i), Word: fmt.Sprint("w", i), Count: 1 + i})
		phrases = append(phrases, nlp.Term{Term: fmt.Sprint("w ", i), Word: fmt.Sprint("w ", i), Count: 1})
	}
	s := &Sample{}
	s.Add(Document{ID: "long"}, terms, phrases)
	if kept := len(s.entries[0].terms.GetCounts()) + len(s.entries[0].phrases.GetCounts()); kept != 2*documentTerms {
		t.Errorf("the sample keeps %d terms and phrases of a document", kept)
	}
	if name := fit(t, s, 0).Themes[0].Words; name[0] != "w19999" {
		t.Errorf("the name is %q", name)
	}
}

func TestFitEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := sampleOf(planted.Texts(10, 10)).Fit(ctx, 0); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestTheSampleIsBoundedEvenAndStable(t *testing.T) {
	sampled := func(folder string, size int) (numbers []int) {
		ids := make([]string, size)
		for i := range ids {
			ids[i] = fmt.Sprintf("%s%05d", folder, i)
		}
		sample, rest := Split(ids)
		if len(sample) != MaxSample || !slices.Equal(slices.Sorted(slices.Values(slices.Concat(sample, rest))), ids) {
			t.Fatalf("%d ids are split into %d and %d", size, len(sample), len(rest))
		}
		for _, id := range sample {
			number, _ := strconv.Atoi(strings.TrimPrefix(id, folder))
			numbers = append(numbers, number)
		}
		return numbers
	}
	sample := sampled("file:///a/", 30_000)
	if middle := sample[MaxSample/2]; middle < 14_000 || middle > 16_000 {
		t.Errorf("the sample's middle is document %d of 30,000", middle)
	}
	isOld := func(number int) bool {
		_, found := slices.BinarySearch(sample, number)
		return found
	}
	if fresh := slices.DeleteFunc(sampled("s3://moved/", 30_001), isOld); len(fresh) > 1 {
		t.Errorf("a move and one more document changed %d of the sample", len(fresh))
	}
}

func TestAWordGivesWayToThePhrasesThatAccountForIt(t *testing.T) {
	ranked := []standout.Term{
		{Term: "common", Documents: 100}, {Term: "wheat", Documents: 90}, {Term: "share", Documents: 200},
		{Term: "common share", Documents: 30}, {Term: "winter wheat", Documents: 25}, {Term: "common stock", Documents: 20},
	}
	var got []string
	for _, term := range preferPhrases(ranked) {
		got = append(got, term.Term)
	}
	if want := []string{"common share", "wheat", "share", "winter wheat", "common stock"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

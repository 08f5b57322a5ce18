// Package naive is batch TF-IDF written the obvious way, for tests to hold the
// pipeline to. It shares no code with the product.
package naive

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// exactness allows for sums that are added up in another order.
const exactness = 1e-9

// Plain counts terms as the plain analyzer is defined to.
func Plain(text string) map[string]int {
	counts := map[string]int{}
	for _, field := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n\v\f\r", r) }) {
		term := strings.TrimFunc(strings.ToLower(field), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
		if term != "" && len(term) <= 255 {
			counts[term]++
		}
	}
	return counts
}

// Keyword is a scored term, with the JSON names that termflow prints.
type Keyword struct {
	Term  string  `json:"term"`
	Count int     `json:"count"`
	DF    int     `json:"df"`
	Score float64 `json:"score"`
}

// Recount is a set of counted documents. Empty formula fields mean the defaults.
type Recount struct {
	TF, IDF, Norm string

	Documents map[string]map[string]int
	DF        map[string]int
}

// New counts texts, given by id, with Plain.
func New(texts map[string]string) *Recount {
	c := &Recount{Documents: map[string]map[string]int{}, DF: map[string]int{}}
	for id, text := range texts {
		c.Documents[id] = Plain(text)
		for term := range c.Documents[id] {
			c.DF[term]++
		}
	}
	return c
}

// Scores returns all of a document's terms, best first.
func (c *Recount) Scores(id string) []Keyword {
	largest := 0
	for _, count := range c.Documents[id] {
		largest = max(largest, count)
	}
	n := float64(len(c.Documents))
	var keywords []Keyword
	var squares float64
	for term, count := range c.Documents[id] {
		df := float64(c.DF[term])
		tf, idf := float64(count)/float64(largest), math.Log(n/df)
		switch c.TF {
		case "raw":
			tf = float64(count)
		case "log":
			tf = 1 + math.Log(float64(count))
		}
		if c.IDF == "smooth" {
			idf = math.Log((1+n)/(1+df)) + 1
		}
		keywords = append(keywords, Keyword{term, count, c.DF[term], tf * idf})
		squares += tf * idf * tf * idf
	}
	if c.Norm == "l2" && squares > 0 {
		for i := range keywords {
			keywords[i].Score /= math.Sqrt(squares)
		}
	}
	slices.SortFunc(keywords, func(a, b Keyword) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(b.Count, a.Count), cmp.Compare(a.Term, b.Term))
	})
	return keywords
}

// Check holds a whole published corpus to the guarantee: the same documents,
// each with its top terms (all, if top is 0) within the tolerance. With a
// tolerance of 0, frequencies must match too.
func (c *Recount) Check(published map[string][]Keyword, top int, tolerance float64) error {
	var problems []error
	for id := range published {
		if _, live := c.Documents[id]; !live {
			problems = append(problems, fmt.Errorf("%s is published but does not exist", id))
		}
	}
	for id := range c.Documents {
		keywords, found := published[id]
		if !found {
			problems = append(problems, fmt.Errorf("%s is lost", id))
		} else if err := c.checkDocument(id, keywords, top, tolerance); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", id, err))
		}
	}
	const shown = 10
	if len(problems) > shown {
		problems = append(problems[:shown], fmt.Errorf("and %d more", len(problems)-shown))
	}
	return errors.Join(problems...)
}

func (c *Recount) checkDocument(id string, published []Keyword, top int, tolerance float64) error {
	exact := c.Scores(id)
	if want := min(cmp.Or(top, len(exact)), len(exact)); len(published) != want {
		return fmt.Errorf("%d keywords, want %d", len(published), want)
	}
	if len(exact) == 0 {
		return nil
	}
	slack := tolerance*exact[0].Score + exactness
	outside := map[string]Keyword{}
	for _, keyword := range exact {
		outside[keyword.Term] = keyword
	}
	weakest := math.Inf(1)
	for i, got := range published {
		want := outside[got.Term]
		if got.Count != want.Count || math.Abs(got.Score-want.Score) > slack || tolerance == 0 && got.DF != want.DF {
			return fmt.Errorf("got %+v, want %+v", got, want)
		}
		if i > 0 && got.Score > published[i-1].Score {
			return fmt.Errorf("%+v comes after %+v", got, published[i-1])
		}
		weakest = min(weakest, want.Score)
		delete(outside, got.Term)
	}
	for _, left := range outside {
		if left.Score-weakest > slack {
			return fmt.Errorf("%+v is left out, though a published term scores only %v", left, weakest)
		}
	}
	return nil
}

package embedded

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/termflow/termflow/internal/search/find"
	"github.com/termflow/termflow/internal/search/fulltext"
)

// evaluator finds the entries of a view that meet conditions. A search evaluates
// the same words several times, so it remembers what it has read.
type evaluator struct {
	*view
	analyzers *fulltext.Analyzers
	// Those of the same epoch. Only a termEngine has the vectors.
	keywordsIndex, vectorsIndex *evaluator

	documents, usualWords float64

	sizes      map[string]int64
	byLanguage map[string]scope
	terms      map[[2]string][]posting // by field and term
	matches    map[wordKey][]match
	phrases    map[string]*phrase
	joined     map[string]scope // by the condition on another index
	timeOf     []entryTime      // by number
}

func newEvaluator(v *view, analyzers *fulltext.Analyzers) *evaluator {
	return &evaluator{
		view: v, analyzers: analyzers, joined: map[string]scope{},
		byLanguage: map[string]scope{}, terms: map[[2]string][]posting{}, matches: map[wordKey][]match{}, phrases: map[string]*phrase{},
	}
}

// scope is the entries that are still in question. Nil means all that are live.
type scope = *roaring.Bitmap

func scopeOf(matches []match) scope {
	numbers := make([]uint32, len(matches))
	for i, m := range matches {
		numbers[i] = uint32(m.number)
	}
	return roaring.BitmapOf(numbers...)
}

// keep drops the matches outside the scope.
func keep(matches []match, within scope) []match {
	if within == nil {
		return matches
	}
	return slices.DeleteFunc(matches, func(m match) bool { return !within.Contains(uint32(m.number)) })
}

func (e *evaluator) everything(within scope) []match {
	if within == nil {
		return e.postings(fieldLive, liveTerm)
	}
	matches := make([]match, 0, within.GetCardinality())
	for number := range roaring.Values(within) {
		matches = append(matches, match{number: uint64(number)})
	}
	return matches
}

// evaluate returns the entries in the scope that meet the condition, with their scores.
func (e *evaluator) evaluate(node find.Node, within scope) []match {
	if within != nil && within.IsEmpty() || !e.ok() {
		return nil
	}
	switch node := node.(type) {
	case find.All:
		return e.all(node, within)
	case find.Any:
		lists := make([][]match, len(node))
		for i, part := range node {
			lists[i] = e.evaluate(part, within)
		}
		return unionOf(lists)
	case find.Not:
		unwanted := scopeOf(e.evaluate(node.Node, within))
		return slices.DeleteFunc(e.everything(within), func(m match) bool { return unwanted.Contains(uint32(m.number)) })
	case find.Optional:
		return union(e.everything(within), e.evaluate(node.Node, within))
	case find.Bonus:
		return union(e.everything(within), withScore(e.evaluate(node.Node, within), find.BonusScore))
	case find.Words:
		return e.words(node, within)
	default:
		return e.filter(node, within)
	}
}

func (e *evaluator) all(parts find.All, within scope) []match {
	if len(parts) == 0 {
		return e.everything(within)
	}
	parts = slices.Clone(parts)
	slices.SortStableFunc(parts, func(a, b find.Node) int { return cost(a) - cost(b) })
	matches := e.evaluate(parts[0], within)
	for _, part := range parts[1:] {
		matches = intersect(matches, e.evaluate(part, scopeOf(matches)))
	}
	return matches
}

// The order in which the parts of a condition are evaluated, so that the dear ones see the fewest entries.
const (
	readsPostings = iota
	readsEachEntry
	readsTexts
	narrowsLittle
)

func cost(node find.Node) int {
	highest := func(parts []find.Node) (most int) {
		for _, part := range parts {
			most = max(most, min(cost(part), readsTexts))
		}
		return most
	}
	switch node := node.(type) {
	case find.All:
		return highest(node)
	case find.Any:
		return highest(node)
	case find.Has, find.Holds:
		return readsPostings
	case find.Words:
		if strings.ContainsAny(node.Text, " ._-") {
			return readsTexts
		}
		return readsPostings
	case find.Not, find.Optional, find.Bonus:
		return narrowsLittle
	default:
		return readsEachEntry
	}
}

var fieldOf = map[find.Field]string{
	find.FieldLanguage: fieldLanguage, find.FieldType: fieldType, find.FieldFacet: fieldFacets,
	find.FieldMetadata: fieldMetadata, find.FieldKeyword: fieldScore, find.FieldPhrase: fieldPhrase,
}

func (e *evaluator) filter(node find.Node, within scope) []match {
	switch node := node.(type) {
	case find.Has:
		return e.has(node, within)
	case find.Under:
		return slices.DeleteFunc(e.everything(within), func(m match) bool {
			id := e.id(m)
			return !slices.ContainsFunc(node, func(prefix string) bool { return strings.HasPrefix(id, prefix) })
		})
	case find.During:
		return withScore(slices.DeleteFunc(e.times(e.everything(within), math.NaN()), func(m match) bool {
			return math.IsNaN(m.score) || !node.Since.IsZero() && int64(m.score) < node.Since.UnixMilli() ||
				!node.Until.IsZero() && int64(m.score) >= node.Until.UnixMilli()
		}), 0)
	case find.Scored:
		if e.keywordsIndex == e {
			return e.evaluate(node.Node, within)
		}
		return e.join(e.keywordsIndex, node, within)
	case find.Holds:
		if e.vectorsIndex == e || e.outdated {
			return e.holding(node.Term, within)
		}
		return e.join(e.vectorsIndex, node, within)
	default:
		panic(fmt.Sprintf("a condition of type %T cannot be evaluated", node))
	}
}

// join carries the matches of a condition over from the index that can evaluate it.
func (e *evaluator) join(from *evaluator, node find.Node, within scope) []match {
	key := fmt.Sprintf("%#v", node)
	if e.joined[key] == nil {
		e.joined[key] = e.withIDs(from.ids(from.evaluate(node, nil)))
	}
	return keep(e.everything(within), e.joined[key])
}

func (e *evaluator) has(node find.Has, within scope) []match {
	if node.Field == find.FieldID {
		return keep(e.everything(within), e.withIDs(node.Values))
	}
	lists := make([][]match, len(node.Values))
	for i, value := range node.Values {
		if node.Field == find.FieldLanguage || node.Field == find.FieldType {
			value = choiceTerm(value)
		}
		lists[i] = e.postings(fieldOf[node.Field], value)
	}
	return keep(unionOf(lists), within)
}

// times scores the matches by their time in milliseconds, or with none if they have no time.
func (e *evaluator) times(matches []match, none float64) []match {
	unread := slices.DeleteFunc(slices.Clone(matches), func(m match) bool { return m.number < uint64(len(e.timeOf)) && e.timeOf[m.number].read })
	for _, m := range unread {
		e.timeOf = append(e.timeOf, make([]entryTime, max(0, int(m.number)+1-len(e.timeOf)))...)
		e.timeOf[m.number].read = true
	}
	e.visitTimes(unread, func(m match, milliseconds int64) {
		e.timeOf[m.number] = entryTime{milliseconds: milliseconds, read: true, dated: true}
	})
	timed := withScore(slices.Clone(matches), none)
	for i, m := range timed {
		if at := e.timeOf[m.number]; at.dated {
			timed[i].score = float64(at.milliseconds)
		}
	}
	return timed
}

type entryTime struct {
	milliseconds int64
	read, dated  bool
}

// languageSizes counts the live entries of each language.
func (e *evaluator) languageSizes() map[string]int64 {
	if e.sizes == nil {
		e.sizes = e.languages()
	}
	return e.sizes
}

// inLanguage narrows a scope to one language.
func (e *evaluator) inLanguage(language string, within scope) scope {
	if sizes := e.languageSizes(); len(sizes) == 1 && sizes[language] > 0 {
		return within
	}
	if e.byLanguage[language] == nil {
		e.byLanguage[language] = scopeOf(e.postings(fieldLanguage, choiceTerm(language)))
	}
	if within == nil {
		return e.byLanguage[language]
	}
	return roaring.And(within, e.byLanguage[language])
}

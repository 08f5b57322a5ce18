package embedded

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	bleve "github.com/blevesearch/bleve_index_api"

	"github.com/termflow/termflow/internal/platform/admit"
)

// view reads one snapshot of a store. After its first failure, or once its
// context has ended, it answers with nothing and keeps the error in err.
type view struct {
	ctx    context.Context
	store  *store
	reader bleve.IndexReader
	lease  admit.Lease // for the entry loaded last
	last   decodedBlock
	err    error

	outdated bool // it is the documents index of an epoch of format 1
}

// view keeps the store open until the view is closed. The caller must be
// keeping it open meanwhile.
func (s *store) view(ctx context.Context) *view {
	s.users.Add(1)
	reader, err := s.engine.Reader()
	v := &view{ctx: ctx, store: s, reader: reader}
	v.check(err)
	return v
}

func (v *view) close() {
	v.lease.Release()
	if v.reader != nil {
		v.check(v.reader.Close())
	}
	v.store.users.Done()
}

func (v *view) check(err error) bool {
	if err != nil && v.err == nil {
		v.err = fmt.Errorf("reading %s: %w", v.store.path, err)
	}
	return v.err == nil
}

func (v *view) ok() bool { return v.check(v.ctx.Err()) }

func (v *view) totals() totals {
	if !v.ok() {
		return totals{}
	}
	encoded, err := v.reader.GetInternal([]byte(totalsKey))
	v.check(err)
	return decodeTotals(encoded)
}

// visit counts the term's postings and, unless each is nil, walks them in order of their entries' numbers.
func (v *view) visit(field, term string, frequencies bool, each func(posting *bleve.TermFieldDoc, total uint64)) (total uint64) {
	if !v.ok() {
		return 0
	}
	postings, err := v.reader.TermFieldReader(v.ctx, []byte(term), field, frequencies, frequencies, false)
	if !v.check(err) {
		return 0
	}
	total = postings.Count()
	var buffer bleve.TermFieldDoc
	for each != nil {
		posting, err := postings.Next(&buffer)
		if !v.check(err) || posting == nil {
			break
		}
		each(posting, total)
	}
	v.check(postings.Close())
	return total
}

// postings returns the entries that have the term, with no score.
func (v *view) postings(field, term string) []match { return v.scored(field, term, nil) }

func (v *view) scored(field, term string, score func(posting *bleve.TermFieldDoc, total uint64) float64) []match {
	var matches []match
	v.visit(field, term, score != nil, func(posting *bleve.TermFieldDoc, total uint64) {
		if matches == nil {
			matches = make([]match, 0, total)
		}
		m := match{number: posting.ID.Value()}
		if score != nil {
			m.score = score(posting, total)
		}
		matches = append(matches, m)
	})
	return matches
}

func (v *view) count(field, term string) int64 { return int64(v.visit(field, term, false, nil)) }

// languages counts the live entries of each language.
func (v *view) languages() map[string]int64 { return v.choices(fieldLanguage) }

// choices counts the live entries with each of a field's choiceTerms.
func (v *view) choices(field string) map[string]int64 {
	counts := map[string]int64{}
	for _, term := range v.listTerms(func() (bleve.FieldDict, error) { return v.reader.FieldDict(field) }) {
		if n := v.count(field, term); n > 0 {
			counts[strings.TrimPrefix(term, choiceTerm(""))] = n
		}
	}
	return counts
}

// termsUnder lists the terms with a prefix that an entry's field has or recently had.
func (v *view) termsUnder(field, prefix string) []string {
	return v.listTerms(func() (bleve.FieldDict, error) { return v.reader.FieldDictPrefix(field, []byte(prefix)) })
}

// termsNear is termsUnder for the terms within one or two edits of another.
func (v *view) termsNear(field, term string, edits int) []string {
	fuzzy, ok := v.reader.(bleve.IndexReaderFuzzy)
	if !ok {
		return nil
	}
	return v.listTerms(func() (bleve.FieldDict, error) { return fuzzy.FieldDictFuzzy(field, term, edits, "") })
}

func (v *view) listTerms(open func() (bleve.FieldDict, error)) (terms []string) {
	if !v.ok() {
		return nil
	}
	dictionary, err := open()
	if !v.check(err) {
		return nil
	}
	for {
		entry, err := dictionary.Next()
		if !v.check(err) || entry == nil {
			break
		}
		terms = append(terms, entry.Term)
	}
	v.check(dictionary.Close())
	return terms
}

// values visits the doc values of the matches, fastest in order of number.
func (v *view) values(field string, matches []match, each func(m match, value []byte)) {
	if !v.ok() {
		return
	}
	values, err := v.reader.DocValueReader([]string{field})
	var id bleve.IndexInternalID
	for i := 0; v.check(err) && i < len(matches); i++ {
		id = bleve.NewIndexInternalID(id, matches[i].number)
		err = values.VisitDocValues(id, func(_ string, value []byte) { each(matches[i], value) })
	}
}

// visitTimes visits those of the matches that have a time, in order of number.
func (v *view) visitTimes(matches []match, each func(m match, milliseconds int64)) {
	v.values(fieldTime, matches, func(m match, value []byte) {
		if milliseconds, err := strconv.ParseInt(string(value), 10, 64); v.check(err) {
			each(m, milliseconds)
		}
	})
}

func (v *view) id(m match) string {
	if v.err != nil {
		return ""
	}
	id, err := v.reader.ExternalID(bleve.NewIndexInternalID(nil, m.number))
	v.check(err)
	return id
}

func (v *view) ids(matches []match) []string {
	ids := make([]string, len(matches))
	for i, m := range matches {
		ids[i] = v.id(m)
	}
	return ids
}

// ranked is a match with its document id.
type ranked struct {
	match
	id string
}

// best returns the first n matches by score and then id.
func (v *view) best(matches []match, n int) []ranked {
	var highest []float64 // the n highest scores so far, rising
	for _, m := range matches {
		if len(highest) < n || m.score > highest[0] {
			i, _ := slices.BinarySearch(highest, m.score)
			highest = slices.Insert(highest, i, m.score)[max(0, len(highest)+1-n):]
		}
	}
	var list []ranked
	for _, m := range matches {
		if m.score >= highest[0] {
			list = append(list, ranked{match: m, id: v.id(m)})
		}
	}
	slices.SortFunc(list, func(a, b ranked) int { return cmp.Or(cmp.Compare(b.score, a.score), strings.Compare(a.id, b.id)) })
	return list[:min(n, len(list))]
}

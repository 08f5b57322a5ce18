package embedded

import (
	"cmp"
	"context"
	"fmt"
	"slices"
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
	err    error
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

// match is an entry's number within a view, and its score so far.
type match struct {
	number uint64
	score  float64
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

// languages lists every language that an entry has or recently had.
func (v *view) languages() []string {
	if !v.ok() {
		return nil
	}
	dictionary, err := v.reader.FieldDict(fieldLanguage)
	if !v.check(err) {
		return nil
	}
	var languages []string
	for {
		entry, err := dictionary.Next()
		if !v.check(err) || entry == nil {
			break
		}
		languages = append(languages, strings.TrimPrefix(entry.Term, choiceTerm("")))
	}
	v.check(dictionary.Close())
	return languages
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

// find returns the entries with the ids, in order of number.
func (v *view) find(ids []string) []match {
	var matches []match
	for _, id := range ids {
		matches = append(matches, v.postings(fieldID, id)...)
	}
	slices.SortFunc(matches, func(a, b match) int { return cmp.Compare(a.number, b.number) })
	return matches
}

// ranked is a match with its document id.
type ranked struct {
	id    string
	score float64
}

// best returns the first n matches by score and then id.
func (v *view) best(matches []match, n int) []ranked {
	matches = slices.Clone(matches)
	slices.SortFunc(matches, func(a, b match) int { return cmp.Compare(b.score, a.score) })
	var list []ranked
	for i, m := range matches {
		if i >= n && m.score < matches[n-1].score {
			break
		}
		list = append(list, ranked{id: v.id(m), score: m.score})
	}
	slices.SortFunc(list, func(a, b ranked) int { return cmp.Or(cmp.Compare(b.score, a.score), strings.Compare(a.id, b.id)) })
	return list[:min(n, len(list))]
}

// intersect keeps the entries that are in both lists and adds their scores. It
// overwrites a.
func intersect(a, b []match) []match {
	both := a[:0]
	for _, m := range a {
		for len(b) > 0 && b[0].number < m.number {
			b = b[1:]
		}
		if len(b) > 0 && b[0].number == m.number {
			both = append(both, match{number: m.number, score: m.score + b[0].score})
		}
	}
	return both
}

// union keeps the entries that are in either list and adds their scores.
func union(a, b []match) []match {
	either := make([]match, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].number < b[0].number:
			either, a = append(either, a[0]), a[1:]
		case a[0].number > b[0].number:
			either, b = append(either, b[0]), b[1:]
		default:
			either = append(either, match{number: a[0].number, score: a[0].score + b[0].score})
			a, b = a[1:], b[1:]
		}
	}
	return append(append(either, a...), b...)
}

package searches_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/ranking/searches"
)

type (
	search = searches.Search
	counts = searches.Counts
	next   = []searches.Next
)

// tallyOf gives each search a key that no other of its partition has.
func tallyOf(partitions ...[]search) *searches.Tally {
	tally := searches.NewTally(strings.ToLower)
	for _, partition := range partitions {
		for i, s := range partition {
			tally.Put(fmt.Append(nil, i), s)
		}
		tally.EndPartition()
	}
	return tally
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestReport(t *testing.T) {
	tally := tallyOf([]search{
		{Session: "a", Query: "oil", Ranks: []uint32{1, 4}},
		{Session: "a", Query: "Oil", Previous: "oil"},
		{Session: "a", Query: "tin", Previous: "Oil", Empty: true, Dropped: 2},
		{Session: "a", Query: "zinc", Previous: "tin"},
		{Session: "b", Query: "Oil", Previous: "before the period", Ranks: []uint32{4}},
		{Late: true, Query: "oil", Dropped: 100},
	}, []search{
		{Session: "c", Query: "tin", Dropped: 1},
		{Session: "c", Query: "gold", Previous: "tin", Empty: true},
		{Session: "c", Query: "gold", Previous: "gold", Empty: true},
		{Session: "c", Query: "OIL", Previous: "gold", Ranks: []uint32{1}},
		{Late: true},
	})
	oil := searches.Row{Query: "Oil", Counts: counts{Searches: 4, Clicked: 3, MeanRank: 2.5}, Next: next{{Query: "tin", Searches: 1}}}
	gold := searches.Row{Query: "gold", Counts: counts{Searches: 2, Empty: 2}, Next: next{{Query: "Oil", Searches: 1, Clicked: 1}}}
	tin := searches.Row{Query: "tin", Counts: counts{Searches: 2, Empty: 1}, Next: next{{Query: "gold", Searches: 1}, {Query: "zinc", Searches: 1}}}
	zinc := searches.Row{Query: "zinc", Counts: counts{Searches: 1}, Next: next{}}
	want := searches.Report{
		Counts: counts{Searches: 9, Clicked: 3, Empty: 3, MeanRank: 2.5}, Sessions: 3, Queries: 4, Late: 2, Dropped: 3,
		Commonest: []searches.Row{oil, gold, tin, zinc}, EmptyQueries: []searches.Row{gold, tin}, Unopened: []searches.Row{tin, zinc},
	}
	equal(t, tally.Report(0), want)
	want.Commonest, want.EmptyQueries, want.Unopened = []searches.Row{oil}, []searches.Row{gold}, []searches.Row{tin}
	equal(t, tally.Report(1), want)
}

func TestTheLastVersionHolds(t *testing.T) {
	tally := searches.NewTally(strings.ToLower)
	tally.Put([]byte("1"), search{Session: "1", Query: "oil"})
	tally.Put([]byte("2"), search{Session: "2", Query: "tin", Previous: "lead"})
	tally.Put([]byte("3"), search{Session: "3", Query: "zinc", Previous: "tin"})
	tally.Put([]byte("3 late"), search{Late: true})
	tally.Put([]byte("2"), search{Session: "1", Query: "tin", Previous: "oil", Ranks: []uint32{3}})
	tally.Withdraw([]byte("3"))
	tally.Withdraw([]byte("3 late"))
	tally.Withdraw([]byte("never put"))
	tally.EndPartition()
	oil := searches.Row{Query: "oil", Counts: counts{Searches: 1}, Next: next{{Query: "tin", Searches: 1, Clicked: 1}}}
	tin := searches.Row{Query: "tin", Counts: counts{Searches: 1, Clicked: 1, MeanRank: 3}, Next: next{}}
	equal(t, tally.Report(0), searches.Report{
		Counts: counts{Searches: 2, Clicked: 1, MeanRank: 3}, Sessions: 1, Queries: 2,
		Commonest: []searches.Row{oil, tin}, EmptyQueries: []searches.Row{}, Unopened: []searches.Row{oil},
	})
}

func TestTiesAndTheFiveCommonestNext(t *testing.T) {
	all := []search{{Query: "Oil"}, {Query: "oil"}, {Query: "OIL"}}
	for query := range strings.FieldsSeq("g f e d c b a g") {
		all = append(all, search{Query: query, Previous: "OIL"})
	}
	equal(t, tallyOf(all).Report(1).Commonest, []searches.Row{{Query: "oil", Counts: counts{Searches: 3}, Next: next{
		{Query: "g", Searches: 2}, {Query: "a", Searches: 1}, {Query: "b", Searches: 1}, {Query: "c", Searches: 1}, {Query: "d", Searches: 1},
	}}})
}

package searchtest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/termflow/termflow/internal/ranking/standout"
	"github.com/termflow/termflow/internal/search"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
)

// firstWeek starts before 1970, so that times of both signs are covered.
var firstWeek = time.Date(1969, 12, 22, 0, 0, 0, 0, time.UTC)

func weeks(from, to int) search.Window {
	return search.Window{From: firstWeek.Add(time.Duration(from) * week), To: firstWeek.Add(time.Duration(to) * week)}
}

// daily is a document of random common words, dated at the very start of a day.
func daily(version int64, n int, extra string) search.Op {
	random := rand.New(rand.NewPCG(uint64(n), 7))
	terms := []string{"report"}
	for range 40 {
		terms = append(terms, fmt.Sprint("topic", random.IntN(60)))
	}
	header := english(fmt.Sprint("day-", n))
	header.Time = firstWeek.Add(time.Duration(n) * day).In(time.FixedZone("", -5*3600))
	if extra != "" {
		terms = append(terms, extra)
	}
	return vector(version, header, terms...)
}

func (f *fixture) trending(window search.Window) (standout.Sizes, []standout.Term) {
	f.Helper()
	got := f.compare(search.Comparison{Group: search.Selection{Since: window.From, Until: window.To}, Limit: 5})
	return standout.Sizes{Documents: got.Groups[0].Documents, Corpus: got.Corpus}, got.Groups[0].Terms
}

// plantedIn checks, for each of four weeks, how many documents hold the
// planted term, and that it tops the given week and shows in no other.
func (f *fixture) plantedIn(top int, documents, planted []int64) {
	f.Helper()
	buckets, err := f.index.Series(f.Context(), search.SeriesQuery{Window: weeks(0, 4), Step: week, Terms: []string{"volcano", "report", "erupt"}})
	f.must(err)
	var want []search.Bucket
	for w := range 4 {
		want = append(want, search.Bucket{Window: weeks(w, w+1), Documents: documents[w], Counts: []int64{planted[w], documents[w], 0}})
		sizes, terms := f.trending(weeks(w, w+1))
		f.equal("documents of the week", sizes.Documents, documents[w])
		place := slices.IndexFunc(terms, func(t standout.Term) bool { return t.Term == "volcano" })
		if w == top && place != 0 || w != top && place != -1 {
			f.Errorf("week %d has the planted term in place %d: %v", w, place, terms)
		}
	}
	f.equal("series", buckets, want)
}

func trends(f *fixture) {
	f.start()
	f.alike("trends of nothing", fmt.Sprint(f.trending(weeks(0, 1))), "{0 0} []")
	plant := func(version int64, w int, extra string) (ops []search.Op) {
		for n := 7 * w; n < 7*w+7; n++ {
			ops = append(ops, daily(version, n, extra))
		}
		return ops
	}
	// Only vectors count: a text may not trend.
	dated := english("day-7")
	dated.Time = weeks(1, 2).From
	f.write(slices.Concat(plant(1, 0, ""), plant(1, 1, "volcano"), plant(1, 2, ""), plant(1, 3, ""),
		[]search.Op{vector(1, english("undated"), "volcano"), document(1, dated, "the eruption")})...)
	f.plantedIn(1, []int64{7, 7, 7, 7}, []int64{0, 7, 0, 0})
	sizes, terms := f.trending(weeks(1, 2))
	f.equal("sizes", []int64{sizes.Documents, sizes.Corpus, int64(len(terms))}, []int64{7, 29, 5})
	volcano := standout.Term{Term: "volcano", Word: "volcanos", Documents: 7, Corpus: 8, Uses: 7}
	volcano.Score = sizes.Score(volcano)
	f.equal("top term", terms[0], volcano)

	f.write(append(plant(2, 1, ""), plant(2, 2, "volcano")...)...)
	f.plantedIn(2, []int64{7, 7, 7, 7}, []int64{0, 0, 7, 0})
	_, terms = f.trending(weeks(2, 3))
	f.equal("documents with the term after updates", terms[0].Corpus, int64(8))

	deletions := []search.Op{deletion(3, search.KindVectors, "undated")}
	for n := 14; n < 21; n++ {
		deletions = append(deletions, deletion(3, search.KindVectors, fmt.Sprint("day-", n)))
	}
	f.write(deletions...)
	f.plantedIn(-1, []int64{7, 7, 0, 7}, []int64{0, 0, 0, 0})
	f.alike("trends of everything", fmt.Sprint(f.trending(weeks(0, 4))), "{21 21} []")

	f.write(daily(4, 0, "lava"))
	_, terms = f.trending(search.Window{From: firstWeek, To: firstWeek.Add(day)})
	f.equal("a window of one document", terms[0].Word, "lavas")
	buckets, err := f.index.Series(f.Context(), search.SeriesQuery{Window: weeks(0, 1), Step: 5 * day})
	f.must(err)
	f.alike("a short last bucket", buckets[1:], []search.Bucket{
		{Window: search.Window{From: firstWeek.Add(5 * day), To: firstWeek.Add(week)}, Documents: 2, Counts: []int64{}},
	})

	buckets, err = f.index.Series(f.Context(), search.SeriesQuery{Window: weeks(0, 1), Selection: search.Selection{Sources: []string{"day-0", "day-1"}}, Step: week, Terms: []string{"lava"}})
	f.must(err)
	f.alike("a selection's series", buckets, []search.Bucket{{Window: weeks(0, 1), Documents: 2, Counts: []int64{1}}})

	_, err = f.index.Series(f.Context(), search.SeriesQuery{Window: weeks(1, 0), Step: day})
	f.refused("a backward window", err)
	for _, step := range []time.Duration{0, time.Minute} {
		_, err = f.index.Series(f.Context(), search.SeriesQuery{Window: weeks(0, 4), Step: step})
		f.refused(fmt.Sprint("a step of ", step), err)
	}
}

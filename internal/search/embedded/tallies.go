package embedded

import (
	"maps"
	"slices"
	"strconv"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/find"
)

// tallies counts for several requests at once.
type tallies struct {
	*evaluator
	list    []*tally
	members *roaring.Bitmap // of any
	touched []*tally        // by the term in hand

	// Entries that are in the same tallies are of one class, and class 0 is in none. Every
	// posting looks its class up, and so few bytes an entry stay in the processor's cache.
	classOf []uint32
	classes [][]*tally

	shortness []float64 // by entry number, once an example is needed
}

// tally is one request's counts so far.
type tally struct {
	find.TermTally
	answer find.Holders
	wanted map[string]bool

	holders []match // of the term in hand
	leaders []find.Bucket
}

func newTallies(e *evaluator) *tallies {
	return &tallies{evaluator: e, members: roaring.New(), classes: [][]*tally{nil}}
}

// add takes a request, with the entries that it is about.
func (t *tallies) add(request find.TermTally, members scope) {
	one := &tally{TermTally: request, wanted: map[string]bool{}}
	one.answer = find.Holders{Documents: int64(members.GetCardinality()), Terms: map[string]int64{}}
	t.list = append(t.list, one)
	if one.answer.Documents <= int64(request.Members) {
		one.answer.Examples = t.ids(t.everything(members))
	}
	if request.Size == 0 && len(request.Only) == 0 || members.IsEmpty() {
		return
	}
	for _, term := range request.Only {
		one.wanted[term] = true
	}
	t.members.Or(members)
	t.classOf = append(t.classOf, make([]uint32, int(t.members.Maximum())+1-len(t.classOf))...)
	joined := map[uint32]uint32{} // the class that each becomes
	for number := range roaring.Values(members) {
		class := t.classOf[number]
		if joined[class] == 0 {
			joined[class] = uint32(len(t.classes))
			t.classes = append(t.classes, append(slices.Clip(t.classes[class]), one))
		}
		t.classOf[number] = joined[class]
	}
}

// eachTerm visits, in order, the terms that some request may want, with the lookups that may have them.
func (t *tallies) eachTerm(field string, visit func(term string, in []*lookup)) {
	lookups, named := t.lookups(field, t.members), map[string]bool{}
	for _, one := range t.list {
		if one.Size > 0 {
			t.vocabulary(lookups, visit)
			return
		}
		maps.Copy(named, one.wanted)
	}
	for _, term := range slices.Sorted(maps.Keys(named)) {
		if t.ok() {
			visit(term, lookups)
		}
	}
}

// hold notes an entry that holds the term in hand.
func (t *tallies) hold(number uint64) {
	if number >= uint64(len(t.classOf)) {
		return
	}
	for _, one := range t.classes[t.classOf[number]] {
		if len(one.holders) == 0 {
			t.touched = append(t.touched, one)
		}
		one.holders = append(one.holders, match{number: number})
	}
}

// close ends the term in hand.
func (t *tallies) close(term string) {
	for _, one := range t.touched {
		count := int64(len(one.holders))
		switch {
		case one.wanted[term]:
			one.answer.Terms[term] = count
			one.answer.Examples = append(one.answer.Examples, t.shortest(one.holders, one.Examples)...)
		case one.Size > 0 && count >= one.MinDocuments:
			one.offer(find.Bucket{Value: term, Count: count})
		}
		one.holders = one.holders[:0]
	}
	t.touched = t.touched[:0]
}

// offer gathers terms until there are twice as many as were asked for. Then the worse half goes and sets the bar for the rest.
func (t *tally) offer(term find.Bucket) {
	t.leaders = append(t.leaders, term)
	if len(t.leaders) == 2*t.Size {
		t.leaders = largest(t.leaders, t.Size)
		t.MinDocuments = t.leaders[t.Size-1].Count + 1
	}
}

func (t *tallies) shortest(holders []match, n int) (ids []string) {
	if n == 0 {
		return nil
	}
	if t.shortness == nil {
		t.shortness = make([]float64, len(t.classOf))
		t.values(divisorField(frequency.Terms, search.ByLength), t.everything(t.members), func(m match, value []byte) {
			length, err := strconv.ParseFloat(string(value), 64)
			t.check(err)
			t.shortness[m.number] = -length
		})
	}
	for i, m := range holders {
		holders[i].score = t.shortness[m.number]
	}
	for _, r := range t.best(holders, n) {
		ids = append(ids, r.id)
	}
	return ids
}

func (t *tallies) answers() []find.Holders {
	answers := make([]find.Holders, len(t.list))
	for i, one := range t.list {
		for _, term := range largest(one.leaders, one.Size) {
			one.answer.Terms[term.Value] = term.Count
		}
		answers[i] = one.answer
	}
	return answers
}

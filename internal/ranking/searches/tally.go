// Package searches counts what people searched for, and what came of it.
package searches

import "hash/maphash"

// Search is one logged search. Of one that is late, nothing else counts.
type Search struct {
	Query string
	// Previous is the query before it in its session, or "".
	Previous, Session string
	// Ranks are those of the hits that were opened.
	Ranks       []uint32
	Empty, Late bool
	// Dropped events were lost just before it.
	Dropped int64
}

// Tally counts searches, one partition at a time. It keeps each query's text once,
// and a few words for each search of the partition in hand.
type Tally struct {
	fold      func(string) string
	seed      maphash.Seed
	spellings map[string]*spelling
	queries   map[string]*query // by their folded text
	steps     map[step]counts

	pending map[uint64]outcome // by the hash of their key

	all                     counts
	sessions, late, dropped int64
}

// query stands for all spellings that fold alike.
type query struct {
	counts

	commonest *spelling // nil until one is counted
}

type spelling struct {
	text     string
	query    *query
	searches int64
}

// step is from one query of a session to the next.
type step struct{ from, to *query }

// outcome is a Search without its texts. A late one has no spelling.
type outcome struct {
	spelling        *spelling
	previous        *query
	session         uint64
	opened, rankSum int64
	dropped         int64
	empty           bool
}

type counts struct{ searches, clicked, empty, opened, rankSum int64 }

func (c *counts) add(o outcome) {
	c.searches++
	c.opened += o.opened
	c.rankSum += o.rankSum
	if o.opened > 0 {
		c.clicked++
	}
	if o.empty {
		c.empty++
	}
}

// NewTally returns a tally in which queries are one if they fold alike.
func NewTally(fold func(string) string) *Tally {
	return &Tally{
		fold: fold, seed: maphash.MakeSeed(), spellings: map[string]*spelling{}, queries: map[string]*query{},
		steps: map[step]counts{}, pending: map[uint64]outcome{},
	}
}

// Put notes a search, in place of any that has its key in this partition.
func (t *Tally) Put(key []byte, s Search) {
	var o outcome
	if !s.Late {
		o = t.outcomeOf(s)
	}
	t.pending[maphash.Bytes(t.seed, key)] = o
}

// Withdraw undoes Put.
func (t *Tally) Withdraw(key []byte) { delete(t.pending, maphash.Bytes(t.seed, key)) }

func (t *Tally) outcomeOf(s Search) outcome {
	o := outcome{
		spelling: t.spellingOf(s.Query), session: maphash.String(t.seed, s.Session),
		opened: int64(len(s.Ranks)), dropped: s.Dropped, empty: s.Empty,
	}
	for _, rank := range s.Ranks {
		o.rankSum += int64(rank)
	}
	if s.Previous != "" {
		o.previous = t.spellingOf(s.Previous).query
	}
	return o
}

func (t *Tally) spellingOf(text string) *spelling {
	if known := t.spellings[text]; known != nil {
		return known
	}
	folded := t.fold(text)
	s := &spelling{text: text, query: t.queries[folded]}
	if s.query == nil {
		s.query = &query{}
		t.queries[folded] = s.query
	}
	t.spellings[text] = s
	return s
}

// EndPartition counts the searches that were put since the last call. No key or session may span two partitions.
func (t *Tally) EndPartition() {
	sessions := map[uint64]struct{}{}
	for _, o := range t.pending {
		if o.spelling == nil {
			t.late++
			continue
		}
		sessions[o.session] = struct{}{}
		t.count(o)
	}
	t.sessions += int64(len(sessions))
	clear(t.pending)
}

func (t *Tally) count(o outcome) {
	q := o.spelling.query
	t.all.add(o)
	t.dropped += o.dropped
	q.add(o)
	o.spelling.searches++
	if q.commonest == nil || o.spelling.beats(q.commonest) {
		q.commonest = o.spelling
	}
	if o.previous != nil && o.previous != q {
		taken := t.steps[step{o.previous, q}]
		taken.add(o)
		t.steps[step{o.previous, q}] = taken
	}
}

// beats gives a tie to the later text, which is the one in lower case.
func (s *spelling) beats(other *spelling) bool {
	return s.searches > other.searches || s.searches == other.searches && s.text > other.text
}

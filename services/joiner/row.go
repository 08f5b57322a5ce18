package joiner

import (
	"cmp"
	"strings"

	"github.com/termflow/termflow/internal/pipeline/searchlog"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

type kind uint8

const (
	// withdrawn is a row whose key has no value.
	withdrawn kind = iota
	search
	opening
)

// row is what a key of the joined topic should hold. It is a JoinedSearch
// made flat, which takes under half the memory.
type row struct {
	key  string
	time int64
	// text is a search's query, or the id of an opening's hit.
	text              string
	hits, dropped     uint64
	ranks             []uint32
	session, previous string

	// offset is that of the row's last record, and changed means that it needs another.
	offset  int64
	changed bool
	kind    kind
	late    bool
	rank    uint32 // an opening's
}

func newRow(key string, value *pb.JoinedSearch) *row {
	if o := value.GetOpening(); o != nil {
		return &row{kind: opening, key: key, time: o.GetTime(), text: o.GetDocument(), rank: o.GetRank(), late: value.GetLate()}
	}
	s := value.GetSearch()
	return &row{
		kind: search, key: key, time: s.GetTime(), text: s.GetQuery(), hits: s.GetHits(), dropped: s.GetDropped(),
		ranks: value.GetRanks(), session: value.GetSession(), previous: value.GetPreviousQuery(), late: value.GetLate(),
	}
}

func (r *row) value() *pb.JoinedSearch {
	if r.kind == opening {
		return &pb.JoinedSearch{Opening: &pb.Opening{Time: r.time, Rank: r.rank, Document: r.text}, Late: r.late}
	}
	return &pb.JoinedSearch{
		Search: &pb.Search{Time: r.time, Query: r.text, Hits: r.hits, Dropped: r.dropped},
		Ranks:  r.ranks, Session: r.session, PreviousQuery: r.previous, Late: r.late,
	}
}

// id returns the start of the key.
func (r *row) id() searchlog.ID {
	id, _, _ := strings.Cut(r.key, " ")
	return searchlog.ID(id)
}

func byTime(a, b *row) int { return cmp.Or(cmp.Compare(a.time, b.time), strings.Compare(a.key, b.key)) }

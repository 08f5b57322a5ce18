package scoring

import (
	"math"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/ranking/vector"
	"github.com/termflow/termflow/pkg/nlp"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Range is the counts from Low to High.
type Range struct{ Low, High int64 }

// Unbounded holds every count.
var Unbounded = Range{0, math.MaxInt64}

// Holds reports whether a count is in the range.
func (r Range) Holds(count int64) bool { return r.Low <= count && count <= r.High }

// Intersect returns the counts that are in both ranges.
func (r Range) Intersect(other Range) Range {
	return Range{max(r.Low, other.Low), min(r.High, other.High)}
}

// Leeway is how far the frequencies may move before a document's published scores can have drifted.
type Leeway struct {
	// Documents is how far N may move, up or down.
	Documents int64
	// Limits leaves out the terms that cannot matter whatever their df.
	Limits []Limit
}

// Limit is the range in which a term's df must stay.
type Limit struct {
	Unit frequency.Unit
	Term string
	Range
}

// HasLeeway reports whether Leeway may be asked. With a norm, every term moves every score.
func (r *Ranker) HasLeeway() bool { return r.options.Tolerance > 0 && !r.normed }

// room is how far one term's exact score may move.
type room struct {
	nlp.Keyword

	unit     frequency.Unit
	up, down float64
	// slope is the most that the score moves when ln N or ln df moves by one.
	slope float64
	// tied means that only the same df keeps it behind or ahead of a phrase that it overlaps.
	tied bool
}

// Leeway takes published scores that have not drifted. Its result is valid until the next call.
//
// An idf moves by no more than ln N and ln df do together. N gets half the room
// of the term that has least, and each term's df gets the rest of its own.
func (r *Ranker) Leeway(published *pb.Scores, document *pb.TermCounts, corpus Frequencies) Leeway {
	r.rooms, r.limits = r.rooms[:0], r.limits[:0]
	r.addRooms(published.GetKeywords(), frequency.Terms, document.GetTerms(), corpus)
	r.addRooms(published.GetPhrases(), frequency.Phrases, document.GetPhrases(), corpus)
	forN := math.Inf(1)
	for i := range r.rooms {
		forN = min(forN, min(r.rooms[i].up, r.rooms[i].down)/r.rooms[i].slope/2)
	}
	for i := range r.rooms {
		term := &r.rooms[i]
		limit := Range{term.DF, term.DF}
		if !term.tied {
			limit = around(term.DF, term.up/term.slope-forN, term.down/term.slope-forN)
		}
		if limit.Low > 1 || limit.High < Unbounded.High { // the document itself holds the term
			r.limits = append(r.limits, Limit{term.unit, term.Term, limit})
		}
	}
	return Leeway{Documents: corpus.Size() - around(corpus.Size(), forN, 0).Low, Limits: r.limits}
}

// around returns the counts whose logarithm is at most so far below and above this one's.
func around(count int64, below, above float64) Range {
	const safe = 0.999 // against rounding
	limit := Range{int64(math.Ceil(float64(count) * math.Exp(-safe*below))), Unbounded.High}
	if high := float64(count) * math.Exp(safe*above); high < math.MaxInt32 {
		limit.High = int64(high)
	}
	return limit
}

// addRooms adds the room of each of a document's words, or of its phrases.
func (r *Ranker) addRooms(published []*pb.Keyword, unit frequency.Unit, packed *pb.Vector, corpus Frequencies) {
	if len(published) == 0 {
		return
	}
	rooms := r.scoreAll(unit, packed, corpus)
	var hidden map[string]bool
	if unit == frequency.Phrases {
		hidden = keepOrder(rooms, r.options.Top)
	}
	inside := make(map[string]float64, len(published))
	for _, keyword := range published {
		inside[keyword.GetTerm()] = keyword.GetScore()
	}
	best, offBy, weakest, rival := &rooms[0], 0.0, math.Inf(1), math.Inf(-1)
	for i := range rooms {
		term := &rooms[i]
		if term.Score > best.Score {
			best = term
		}
		if score, ok := inside[term.Term]; ok {
			offBy, weakest = max(offBy, math.Abs(score-term.Score)), min(weakest, score, term.Score)
		} else if !hidden[term.Term] {
			rival = max(rival, term.Score)
		}
	}
	// At worst the published terms all fall by the same amount, the best rival
	// rises by it, and the slack shrinks with the top score.
	tolerance := r.options.Tolerance
	slack := tolerance * best.Score
	move := max(0, min((slack-offBy)/(1+tolerance), (slack-(rival-weakest))/(2+tolerance)))
	ceiling := weakest + slack - move*(1+tolerance)
	best.down = min(best.down, move)
	for i := range rooms {
		term := &rooms[i]
		if _, ok := inside[term.Term]; ok {
			term.up, term.down = min(term.up, move), min(term.down, move)
		} else if !hidden[term.Term] {
			term.up = min(term.up, max(0, ceiling-term.Score))
		}
	}
}

// scoreAll adds a vector's terms to the rooms, with no bounds yet, and returns them.
func (r *Ranker) scoreAll(unit frequency.Unit, packed *pb.Vector, corpus Frequencies) []room {
	r.terms = vector.AppendTerms(r.terms[:0], packed, 1)
	r.dfs = corpus.AppendDFs(r.dfs[:0], unit, r.terms)
	first, maxCount, n := len(r.rooms), nlp.MaxCount(r.terms), corpus.Size()
	for i, term := range r.terms {
		keyword := nlp.Keyword{Term: term.Term, Count: term.Count, DF: r.dfs[i], Weight: term.Weight}
		tf, idf := Factors(r.scorer, keyword, maxCount, n)
		keyword.Score = tf * idf
		if keyword.Weight > 0 {
			tf /= idf + 1 // its idf is a root, of a number that is at least 1
		}
		r.rooms = append(r.rooms, room{Keyword: keyword, unit: unit, up: math.Inf(1), down: math.Inf(1), slope: tf})
	}
	return r.rooms[first:]
}

// keepOrder narrows the rooms so that no phrase down to the last of the top k changes places with one that it
// overlaps. So the same ones among them stay hidden behind a better one, and those are returned.
func keepOrder(phrases []room, k int) (hidden map[string]bool) {
	slices.SortFunc(phrases, func(a, b room) int { return a.Compare(b.Keyword) })
	ranked := make([]nlp.Keyword, len(phrases))
	for i := range phrases {
		ranked[i] = phrases[i].Keyword
	}
	distinct := nlp.DistinctPhrases(ranked, k)
	if k > 0 && len(distinct) == k {
		ranked = ranked[:slices.Index(ranked, distinct[k-1])+1]
	}
	hidden = map[string]bool{}
	for i := range ranked {
		better := &phrases[i]
		hidden[better.Term] = !slices.Contains(distinct, better.Keyword)
		for j := i + 1; j < len(phrases); j++ {
			worse := &phrases[j]
			switch half := (better.Score - worse.Score) / 2; {
			case !shareAWord(better.Term, worse.Term):
			case half == 0 && better.DF == worse.DF: // N moves them alike
				better.tied, worse.tied = true, true
			default:
				better.down, worse.up = min(better.down, half), min(worse.up, half)
			}
		}
	}
	return hidden
}

// shareAWord may take part of a word for a whole one, which only narrows a room.
func shareAWord(a, b string) bool {
	for word := range strings.SplitSeq(a, " ") {
		if strings.Contains(b, word) {
			return true
		}
	}
	return false
}

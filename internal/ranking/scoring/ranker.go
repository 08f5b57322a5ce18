// Package scoring turns a term vector and the corpus's frequencies into scores,
// and says when published scores have drifted too far from those.
package scoring

import (
	"math"
	"slices"

	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/ranking/vector"
	"github.com/termflow/termflow/pkg/nlp"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Options says how much to publish and how closely to keep it right.
type Options struct {
	Top       int     `flag:"top" default:"10" min:"0" placeholder:"K" help:"Keywords per document; 0 means all its terms."`
	Tolerance float64 `flag:"tolerance" default:"0.01" min:"0" max:"1" help:"How far a published score may be from the exact one, as a fraction of its document's top score. 0 republishes nearly every document after any change."`
}

// Frequencies gives the frequencies to score against.
type Frequencies interface {
	Size() int64
	// AppendDFs appends the df of each term.
	AppendDFs(dfs []int64, unit frequency.Unit, terms []nlp.Term) []int64
}

// Ranker scores documents. It reuses memory, so it is not safe for concurrent use.
type Ranker struct {
	options Options
	scorer  nlp.Scorer
	normed  bool
	terms   []nlp.Term
	dfs     []int64
	rooms   []room
	limits  []Limit
}

// NewRanker returns a ranker for an epoch's formula.
func NewRanker(analysis *pb.Analysis, options Options) (*Ranker, error) {
	scorer, err := Formula(analysis).Scorer()
	return &Ranker{options: options, scorer: scorer, normed: analysis.GetNorm() == "l2"}, err
}

// Score returns a document's exact scores.
func (r *Ranker) Score(document *pb.TermCounts, corpus Frequencies) *pb.Scores {
	return &pb.Scores{
		Description: document.GetDescription(),
		Path:        document.GetPath(),
		CorpusSize:  corpus.Size(),
		Keywords:    toMessages(r.rank(frequency.Terms, document.GetTerms(), corpus, r.options.Top)),
		Phrases:     toMessages(r.rank(frequency.Phrases, document.GetPhrases(), corpus, r.options.Top)),
	}
}

// rank scores a vector and returns its top k, or all if k is 0.
func (r *Ranker) rank(unit frequency.Unit, packed *pb.Vector, corpus Frequencies, k int) []nlp.Keyword {
	if packed == nil {
		return nil
	}
	// Most of a long document's terms occur too seldom to matter whatever their
	// df, so the others go first. A norm needs them all, and so does telling phrases apart.
	const firstFloor, longPerKeyword = 3, 10
	if k == 0 || r.normed || unit == frequency.Phrases || len(packed.GetCounts())/longPerKeyword < k {
		return r.rankFrom(1, unit, packed, corpus, k)
	}
	best := r.rankFrom(firstFloor, unit, packed, corpus, k)
	floor, largest := 1, int(slices.Max(packed.GetCounts()))
	for len(best) == k && floor < firstFloor && r.scorer.TF(floor, largest)*r.scorer.IDF(corpus.Size(), 1) < best[k-1].Score {
		floor++
	}
	if floor == firstFloor {
		return best
	}
	return r.rankFrom(floor, unit, packed, corpus, k)
}

// rankFrom ranks the terms that occur at least floor times.
func (r *Ranker) rankFrom(floor int, unit frequency.Unit, packed *pb.Vector, corpus Frequencies, k int) []nlp.Keyword {
	r.terms = vector.AppendTerms(r.terms[:0], packed, floor)
	r.dfs = corpus.AppendDFs(r.dfs[:0], unit, r.terms)
	best, _ := Top(r.scorer, unit, r.terms, r.dfs, corpus.Size(), k)
	return best
}

// Top returns the best k of a document's words or phrases, or all if k is 0, and
// the norm that their scores were divided by. Every score that termflow publishes
// or prints comes from here. A phrase that nearly repeats a better one is left out.
func Top(scorer nlp.Scorer, unit frequency.Unit, terms []nlp.Term, dfs []int64, n int64, k int) (best []nlp.Keyword, norm float64) {
	if unit == frequency.Terms {
		return scorer.Rank(terms, n, dfs, k)
	}
	// The best few nearly always have k distinct ones, which spares sorting the rest.
	const depthPerPhrase = 2
	for depth := depthPerPhrase * min(k, len(terms)); ; depth *= depthPerPhrase {
		ranked, norm := scorer.Rank(terms, n, dfs, depth)
		best = nlp.DistinctPhrases(ranked, k)
		if len(best) == k || len(ranked) == len(terms) {
			return best, norm
		}
	}
}

// One returns the score that Top would give one of a document's words or phrases, if it holds that.
func One(scorer nlp.Scorer, term string, terms []nlp.Term, corpus Frequencies) (keyword nlp.Keyword, held bool) {
	i := slices.IndexFunc(terms, func(t nlp.Term) bool { return t.Term == term })
	if i < 0 {
		return keyword, false
	}
	n, dfs := corpus.Size(), corpus.AppendDFs(nil, frequency.UnitOf(term), terms)
	_, norm := scorer.Rank(terms, n, dfs, 1)
	keyword = nlp.Keyword{Term: term, Word: terms[i].Word, Count: terms[i].Count, DF: dfs[i], Weight: terms[i].Weight}
	tf, idf := Factors(scorer, keyword, nlp.MaxCount(terms), n)
	keyword.Score = tf * idf / norm
	return keyword, true
}

// Factors returns the two numbers whose product is a score before its norm. A phrase's weight stands for its tf.
func Factors(scorer nlp.Scorer, keyword nlp.Keyword, maxCount int, n int64) (tf, idf float64) {
	if keyword.Weight > 0 {
		return keyword.Weight, nlp.PhraseIDF(n, keyword.DF)
	}
	return scorer.TF(keyword.Count, maxCount), scorer.IDF(n, keyword.DF)
}

// Drifted reports whether published scores of this vector break the guarantee:
// one is off by more than the tolerance, or a term left out beats one of them
// by more than that.
func (r *Ranker) Drifted(published *pb.Scores, document *pb.TermCounts, corpus Frequencies) bool {
	if r.options.Tolerance == 0 && published.GetCorpusSize() != corpus.Size() {
		return true
	}
	return r.listDrifted(published.GetKeywords(), frequency.Terms, document.GetTerms(), corpus) ||
		r.listDrifted(published.GetPhrases(), frequency.Phrases, document.GetPhrases(), corpus)
}

func (r *Ranker) listDrifted(published []*pb.Keyword, unit frequency.Unit, packed *pb.Vector, corpus Frequencies) bool {
	// A few runners-up nearly always include the published terms that have slipped.
	const runnersUp = 8
	depth := r.options.Top
	if depth > 0 {
		depth = min(depth, len(packed.GetCounts())) + runnersUp
	}
	exact := r.rank(unit, packed, corpus, depth)
	wanted := exact
	if r.options.Top > 0 {
		wanted = exact[:min(len(exact), r.options.Top)]
	}
	switch {
	case len(published) != len(wanted):
		return true
	case r.options.Tolerance == 0:
		return !slices.EqualFunc(published, wanted, func(p *pb.Keyword, w nlp.Keyword) bool {
			return p.GetTerm() == w.Term && p.GetDf() == w.DF && p.GetScore() == w.Score
		})
	case len(published) == 0:
		return false
	}
	slack := r.options.Tolerance * exact[0].Score
	drifted, certain := compare(published, exact, exact, slack)
	if !certain {
		// Every score is needed, even of the phrases that Top leaves out.
		terms := vector.Unpack(packed)
		all, _ := r.scorer.Rank(terms, corpus.Size(), corpus.AppendDFs(nil, unit, terms), 0)
		drifted, _ = compare(published, all, exact, slack)
	}
	return drifted
}

// compare judges a published list by the exact scores in known and the rivals
// for a place in it. It is not certain if known lacks a published term.
func compare(published []*pb.Keyword, known, rivals []nlp.Keyword, slack float64) (drifted, certain bool) {
	inside := make(map[string]float64, len(published))
	for _, keyword := range published {
		inside[keyword.GetTerm()] = keyword.GetScore()
	}
	weakest, found := math.Inf(1), 0
	for _, keyword := range known {
		if score, ok := inside[keyword.Term]; ok {
			if math.Abs(score-keyword.Score) > slack {
				return true, true
			}
			weakest, found = min(weakest, score, keyword.Score), found+1
		}
	}
	for _, rival := range rivals {
		if _, ok := inside[rival.Term]; !ok && rival.Score-weakest > slack {
			return true, true
		}
	}
	return found < len(published), found == len(published)
}

func toMessages(keywords []nlp.Keyword) []*pb.Keyword {
	block := make([]pb.Keyword, len(keywords))
	messages := make([]*pb.Keyword, len(keywords))
	for i, keyword := range keywords {
		m := &block[i]
		m.Term, m.Word, m.Df, m.Score = keyword.Term, keyword.Word, keyword.DF, keyword.Score
		m.Count = uint32(keyword.Count)
		messages[i] = m
	}
	return messages
}

// Formula returns the scoring part of an epoch's settings.
func Formula(a *pb.Analysis) nlp.Formula {
	return nlp.Formula{TF: a.GetTf(), IDF: a.GetIdf(), Norm: a.GetNorm()}
}

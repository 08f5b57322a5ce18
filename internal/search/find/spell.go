package find

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/fulltext"
)

const (
	minCorrectedLetters = 4 // nearly every shorter word is one edit from another
	twoEditLetters      = 7
	maxCorrectedLetters = 40
	maxCorrections      = 8
	timesCommoner       = 10 // a correction must be, than a word that some documents match
)

// Edits is how many typing mistakes a spelling may hold.
func Edits(spelling string) int {
	if utf8.RuneCountInString(spelling) < twoEditLetters {
		return 1
	}
	return 2
}

func (w *word) onlyLetters() bool {
	return !strings.ContainsFunc(w.text, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Mark) })
}

func (w *word) looksMisspelt() bool {
	letters := utf8.RuneCountInString(w.text)
	return w.foreign && len(w.ignoredIn) == 0 && w.onlyLetters() && letters >= minCorrectedLetters && letters <= maxCorrectedLetters
}

// correctWords gives the words that no document has their nearest in the corpus.
func (p *plan) correctWords(ctx context.Context) error {
	var words []*word
	var spellings []string
	for _, w := range p.words {
		if !w.looksMisspelt() || len(words) == maxCorrections || p.Outdated {
			continue
		}
		// A typo can have the stem of a word in another language, but is not spelt so there either.
		var found Ranking
		var err error
		if w.documents > 0 {
			found, err = p.bestWith(ctx, w.text)
		}
		if err != nil {
			return err
		}
		if found.Total == 0 {
			words, spellings = append(words, w), append(spellings, fulltext.Spelling(w.text))
		}
	}
	if len(words) == 0 {
		return nil
	}
	candidates, err := p.engine.Near(ctx, spellings)
	for i := 0; err == nil && i < len(words); i++ {
		err = p.correct(ctx, words[i], likeliest(spellings[i], candidates[i]))
	}
	return err
}

// bestWith finds the best document that spells a word so.
func (p *plan) bestWith(ctx context.Context, spelling string) (Ranking, error) {
	return p.engine.Rank(ctx, Set{Index: search.KindDocuments, Node: p.asTyped(spelling, Everywhere)}, search.ByRelevance, 0, 1)
}

// likeliest orders the candidates by the fewest edits, and then by the most documents.
func likeliest(typed string, candidates []Candidate) []Candidate {
	candidates = slices.DeleteFunc(candidates, func(c Candidate) bool { return distance(typed, c.Spelling) > Edits(typed) })
	slices.SortFunc(candidates, func(a, b Candidate) int {
		return cmp.Or(distance(typed, a.Spelling)-distance(typed, b.Spelling), cmp.Compare(b.Documents, a.Documents), strings.Compare(a.Spelling, b.Spelling))
	})
	return candidates
}

// correct takes the first candidate that a live document has, since a dictionary
// keeps the words of deleted ones, and takes its accents from that document.
func (p *plan) correct(ctx context.Context, w *word, candidates []Candidate) error {
	for _, candidate := range candidates {
		if candidate.Documents <= timesCommoner*w.documents {
			continue
		}
		found, err := p.bestWith(ctx, candidate.Spelling)
		if err != nil {
			return err
		}
		if found.Total == 0 {
			continue
		}
		w.correction = candidate.Spelling
		if p.match != search.MatchAll && !p.isAnyStopWord(w.correction) {
			w.corrected, w.languages, w.documents = true, p.languages, found.Total
		}
		return p.engine.Texts(ctx, found.Hits, func(text Text) {
			for mark := range p.marker([]Words{p.asTyped(candidate.Spelling, InText)}).marks(text) {
				w.correction = strings.ToLower(text.Text[mark.Start:mark.End])
				break
			}
		})
	}
	return nil
}

var letterRuns = regexp.MustCompile(`[\pL\pM]+`)

// suggestion returns the query with its corrections, or "" if it has none.
func (p *plan) suggestion(query string) string {
	var corrected strings.Builder
	done := 0
	for _, at := range letterRuns.FindAllStringIndex(query, -1) {
		if w := p.known(query[at[0]:at[1]]); w != nil && w.correction != "" {
			corrected.WriteString(query[done:at[0]] + w.correction)
			done = at[1]
		}
	}
	if done == 0 {
		return ""
	}
	return corrected.String() + query[done:]
}

// distance counts the insertions, deletions, replacements and swaps of neighbours that make one word of the other.
func distance(from, to string) int {
	a, b := []rune(from), []rune(to)
	rows := make([][]int, len(a)+1)
	for i := range rows {
		rows[i] = make([]int, len(b)+1)
		for j := range rows[i] {
			switch {
			case i == 0 || j == 0:
				rows[i][j] = i + j
			case a[i-1] == b[j-1]:
				rows[i][j] = rows[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				rows[i][j] = 1 + min(rows[i-2][j-2], rows[i-1][j], rows[i][j-1])
			default:
				rows[i][j] = 1 + min(rows[i-1][j-1], rows[i-1][j], rows[i][j-1])
			}
		}
	}
	return rows[len(a)][len(b)]
}

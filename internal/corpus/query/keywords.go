package query

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/charset"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/ranking/scoring"
	"github.com/termflow/termflow/internal/ranking/vector"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/pkg/nlp"
)

// MaxTextBytes is the size of the longest text that can be pasted.
const MaxTextBytes = 10_000_000

// ErrTextTooLong refuses a text of more than MaxTextBytes.
var ErrTextTooLong = search.BadQuery("the text is over the limit of %s; shorten it, or load it with `termflow run`", display.Bytes(MaxTextBytes))

// Explanation is the best terms of a document or a text, scored against the
// frequencies of this moment.
type Explanation struct {
	ID       string `json:"id,omitempty"`
	Title    string `json:"title,omitempty"`
	Type     string `json:"type,omitempty"`
	Language string `json:"language"`

	Formula Formula `json:"formula"`
	// Working is the formula written out for people.
	Working string `json:"working"`
	// PhraseWorking is the formula of phrases with weights.
	PhraseWorking string `json:"phrase_working,omitempty"`
	N             int64  `json:"n"`
	// Terms counts the distinct terms, of which the commonest occurs MaxCount times.
	Terms    int `json:"terms"`
	MaxCount int `json:"max_count"`

	Keywords []ExplainedKeyword `json:"keywords"`
	Phrases  []ExplainedKeyword `json:"phrases,omitempty"`
}

// Formula names the corpus's variant of TF-IDF, in the words of its flags.
type Formula struct {
	TF   string `json:"tf"`
	IDF  string `json:"idf"`
	Norm string `json:"norm"`
	// IDFText is the idf written out for people.
	IDFText string `json:"idf_text"`
}

// ExplainedKeyword is a score with its working: Score = TF × IDF / Norm. A phrase's TF is its weight.
type ExplainedKeyword struct {
	Term  string  `json:"term"`
	Word  string  `json:"word"`
	Count int     `json:"count"`
	TF    float64 `json:"tf"`
	DF    int64   `json:"df"`
	N     int64   `json:"n"`
	IDF   float64 `json:"idf"`
	Norm  float64 `json:"norm"`
	Score float64 `json:"score"`
}

// Explain scores a document's top keywords, or all its terms if top is 0.
func (e *Explorer) Explain(ctx context.Context, id string, top int, reserve Reserve) (Explanation, error) {
	if err := checkTop(top); err != nil {
		return Explanation{}, err
	}
	return withEpoch(ctx, e, func(ctx context.Context, active *epoch) (Explanation, error) {
		return lookUp(id, func(id string) (Explanation, error) { return active.explainDocument(ctx, id, top, reserve) })
	})
}

func (e *epoch) explainDocument(ctx context.Context, id string, top int, reserve Reserve) (Explanation, error) {
	counts, err := e.vector(ctx, id, reserve)
	if err != nil {
		return Explanation{}, err
	}
	answer := e.explain(nlp.Vector{
		Language: counts.GetDescription().GetLanguage(),
		Terms:    vector.Unpack(counts.GetTerms()), Phrases: vector.Unpack(counts.GetPhrases()),
	}, top)
	answer.ID, answer.Title, answer.Type = id, counts.GetDescription().GetTitle(), counts.GetDescription().GetType()
	return answer, nil
}

// ReadText reads a pasted text, in whatever encoding it was saved.
func ReadText(r io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(r, MaxTextBytes+1))
	if err != nil {
		return nil, search.BadQuery("the text cannot be read: %v", err)
	}
	return DecodeText(text)
}

// DecodeText is ReadText for a text that is in memory.
func DecodeText(text []byte) ([]byte, error) {
	switch {
	case len(text) > MaxTextBytes:
		return nil, ErrTextTooLong
	case len(text) > 0 && !charset.IsText(text):
		return nil, search.BadQuery("this is binary data, not text; load such a file with `termflow run`")
	}
	text, _, err := charset.Decode(text, "", "")
	if err != nil {
		return nil, search.BadQuery("the text cannot be read: %v; save it as UTF-8", err)
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, search.BadQuery("the text is empty; give some words to score")
	}
	return text, nil
}

// ExplainText scores a text against the corpus without adding it, so a term
// that no document holds has a df of 0. Its language is detected, among the
// given ones if there are any.
func (e *Explorer) ExplainText(ctx context.Context, text []byte, languages string, top int, reserve Reserve) (Explanation, error) {
	wanted, err := parseLanguages(languages)
	if err := cmp.Or(checkTop(top), err); err != nil {
		return Explanation{}, err
	}
	return withEpoch(ctx, e, func(ctx context.Context, active *epoch) (Explanation, error) {
		if err := reserve(ctx, active.textCost(text)); err != nil {
			return Explanation{}, err
		}
		language, _ := nlp.Detect(text, settings.Languages(active.Analysis, wanted...)...)
		analyzer := active.analyzers.Take()
		answer := active.explain(analyzer.Analyze(text, language), top)
		answer.Language = language
		if len(text) <= longText {
			active.analyzers.Give(analyzer)
		}
		return answer, nil
	})
}

func checkTop(top int) error {
	if top < 0 {
		return search.BadQuery("top must be a count, or 0 for all terms, not %d", top)
	}
	return nil
}

func parseLanguages(list string) ([]string, error) {
	languages := search.Choices(list)
	for _, language := range languages {
		if !slices.Contains(nlp.Languages(), language) {
			return nil, search.BadQuery("there are no rules for the language %q; use one of %s", language, strings.Join(nlp.Languages(), ", "))
		}
	}
	return languages, nil
}

func (e *epoch) formula() Formula {
	return Formula{TF: e.Analysis.GetTf(), IDF: e.Analysis.GetIdf(), Norm: e.Analysis.GetNorm(), IDFText: e.scorer.DescribeIDF()}
}

func (e *epoch) explain(vector nlp.Vector, top int) Explanation {
	answer := Explanation{Language: vector.Language, Formula: e.formula(), Terms: len(vector.Terms), MaxCount: nlp.MaxCount(vector.Terms)}
	answer.Working = e.scorer.Describe(display.Count(answer.MaxCount) + " (the largest count)")
	if len(vector.Phrases) > 0 && vector.Phrases[0].Weight > 0 {
		answer.PhraseWorking = e.scorer.DescribePhrases()
	}
	// Only the looking up holds the table still: ranking a long text takes seconds.
	var termDFs, phraseDFs []int64
	e.frequencies.View(func(corpus frequency.View) {
		answer.N = corpus.Size()
		termDFs = corpus.AppendDFs(make([]int64, 0, len(vector.Terms)), frequency.Terms, vector.Terms)
		phraseDFs = corpus.AppendDFs(make([]int64, 0, len(vector.Phrases)), frequency.Phrases, vector.Phrases)
	})
	answer.Keywords = e.rank(frequency.Terms, vector.Terms, answer.N, termDFs, top)
	answer.Phrases = e.rank(frequency.Phrases, vector.Phrases, answer.N, phraseDFs, top)
	return answer
}

// rank adds their working to the scores that the pipeline would publish.
func (e *epoch) rank(unit frequency.Unit, terms []nlp.Term, n int64, dfs []int64, top int) []ExplainedKeyword {
	best, norm := scoring.Top(e.scorer, unit, terms, dfs, n, top)
	largest := nlp.MaxCount(terms)
	keywords := make([]ExplainedKeyword, len(best))
	for i, k := range best {
		tf, idf := scoring.Factors(e.scorer, k, largest, n)
		keywords[i] = ExplainedKeyword{Term: k.Term, Word: k.Word, Count: k.Count, TF: tf, DF: k.DF, N: n, IDF: idf, Norm: norm, Score: k.Score}
	}
	return keywords
}

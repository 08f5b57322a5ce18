package nlp

import (
	"errors"
	"math"
)

// Formula names a variant of TF-IDF. An empty field takes the first of its values.
type Formula struct {
	// TF is "max" (count / largest count in the document), "raw" (count) or "log" (1 + ln count).
	TF string
	// IDF is "plain" (ln(N / df)) or "smooth" (ln((1 + N) / (1 + df)) + 1).
	IDF string
	// Norm is "none", or "l2" to scale each document's scores to a vector of length 1.
	Norm string
}

// Validate reports the fields that name no variant.
func (f Formula) Validate() error {
	return errors.Join(
		checkChoice("tf", f.TF, "max", "raw", "log"),
		checkChoice("idf", f.IDF, "plain", "smooth"),
		checkChoice("norm", f.Norm, "none", "l2"),
	)
}

// Scorer returns the formula ready for use, or the error of [Formula.Validate].
func (f Formula) Scorer() (Scorer, error) {
	if err := f.Validate(); err != nil {
		return Scorer{}, err
	}
	return Scorer{rawTF: f.TF == "raw", logTF: f.TF == "log", smoothIDF: f.IDF == "smooth", l2: f.Norm == "l2"}, nil
}

// Scorer computes one [Formula]: a term scores TF × IDF / Norm. The zero value is the default
// formula. It is safe for concurrent use.
type Scorer struct {
	rawTF, logTF, smoothIDF, l2 bool
}

// TF weighs a term that occurs count times in a document whose commonest term occurs maxCount times.
func (s Scorer) TF(count, maxCount int) float64 {
	switch {
	case s.rawTF:
		return float64(count)
	case s.logTF:
		return 1 + math.Log(float64(count))
	default:
		return float64(count) / float64(maxCount)
	}
}

// IDF weighs a term that df of n documents contain. While a corpus changes its counts may disagree,
// so df is taken as at least 1 and n as at least df: the result is always finite and never negative.
func (s Scorer) IDF(n, df int64) float64 {
	df = max(df, 1)
	n = max(n, df)
	if s.smoothIDF {
		return math.Log(float64(1+n)/float64(1+df)) + 1
	}
	return math.Log(float64(n) / float64(df))
}

// PhraseIDF is the corpus's part in the score of a phrase, whatever the formula. It is the root of the
// smooth idf, since a phrase's own text says more than its rarity does. It is at least 1, so the
// weights still rank the phrases of a corpus that has one document.
func PhraseIDF(n, df int64) float64 {
	return math.Sqrt(Scorer{smoothIDF: true}.IDF(n, df))
}

// DescribePhraseIDF writes out the formula of [PhraseIDF].
func DescribePhraseIDF() string { return "√(" + Scorer{smoothIDF: true}.DescribeIDF() + ")" }

// Norm returns what to divide a document's TF × IDF values by, given the sum of their squares.
// It is never 0.
func (s Scorer) Norm(sumOfSquares float64) float64 {
	if !s.l2 || sumOfSquares == 0 {
		return 1
	}
	return math.Sqrt(sumOfSquares)
}

// Describe writes the formula out for people. maxCount stands for the count of the document's
// commonest term.
func (s Scorer) Describe(maxCount string) string {
	score, tf := "tf × idf", "count / "+maxCount
	if s.l2 {
		score += " / norm"
	}
	switch {
	case s.rawTF:
		tf = "count"
	case s.logTF:
		tf = "1 + ln(count)"
	}
	return "score = " + score + ", with tf = " + tf + " and idf = " + s.DescribeIDF()
}

// DescribeIDF writes out the formula of [Scorer.IDF].
func (s Scorer) DescribeIDF() string {
	if s.smoothIDF {
		return "ln((1 + N) / (1 + df)) + 1"
	}
	return "ln(N / df)"
}

// DescribePhrases is [Scorer.Describe] for phrases with weights.
func (s Scorer) DescribePhrases() string {
	score := "weight × idf"
	if s.l2 {
		score += " / norm"
	}
	return "score = " + score + ", with the weight that a model gives it in this text and idf = " + DescribePhraseIDF()
}

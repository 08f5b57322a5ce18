package settings

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/termflow/termflow/internal/ranking/scoring"
	"github.com/termflow/termflow/pkg/nlp"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// AnalysisOptions decide terms and scores, so every instance must agree on them.
type AnalysisOptions struct {
	Analyzer  string `flag:"analyzer" default:"standard" enum:"standard,plain" help:"How text becomes terms. standard: Unicode words, normalised, without stop words, stemmed. plain: split at white space and lower-cased."`
	Language  string `flag:"language" default:"auto" placeholder:"CODES" help:"Whose stop words and stemmer to use: auto, none, a code such as en, or a choice with its fallback first: de,en."`
	StopWords string `flag:"stop-words" placeholder:"FILE" help:"A file of further words to leave out."`
	Phrases   bool   `flag:"phrases" help:"Also find key phrases."`
	Numbers   bool   `flag:"numbers" help:"Let bare numbers be keywords."`
	TF        string `flag:"tf" default:"max" enum:"max,raw,log" help:"Term frequency: count / largest count, count, or 1 + ln count."`
	IDF       string `flag:"idf" default:"plain" enum:"plain,smooth" help:"Inverse document frequency: ln(N/df), or ln((1+N)/(1+df)) + 1."`
	Norm      string `flag:"norm" default:"none" enum:"none,l2" help:"l2 scales each document's scores to a vector of length 1."`
}

// Analysis checks the options and returns them in their stored form.
func (o *AnalysisOptions) Analysis() (*pb.Analysis, error) {
	analysis := &pb.Analysis{
		Version: strconv.Itoa(nlp.Version), Analyzer: o.Analyzer, Language: normalLanguage(o.Language),
		Phrases: o.Phrases, Numbers: o.Numbers, Tf: o.TF, Idf: o.IDF, Norm: o.Norm,
	}
	if o.StopWords != "" {
		words, err := readStopWords(o.StopWords)
		if err != nil {
			return nil, fmt.Errorf("--stop-words: %w", err)
		}
		analysis.StopWords = words
	}
	return analysis, errors.Join(AnalyzerOptions(analysis).Validate(), scoring.Formula(analysis).Validate())
}

func readStopWords(path string) ([]string, error) {
	// The words are stored in one Kafka record, once per live epoch.
	const largestFile = 250_000
	if info, err := os.Stat(path); err == nil && info.Size() > largestFile {
		return nil, fmt.Errorf("%s has %d bytes; shorten it to %d", path, info.Size(), largestFile)
	}
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	words, err := nlp.ParseStopWords(file)
	slices.Sort(words)
	return slices.Compact(words), err
}

// AnalyzerOptions returns the tokenizer's part of the settings.
func AnalyzerOptions(a *pb.Analysis) nlp.Options {
	return nlp.Options{
		Analyzer: a.GetAnalyzer(), Language: a.GetLanguage(), StopWords: a.GetStopWords(),
		Phrases: a.GetPhrases(), KeepNumbers: a.GetNumbers(),
	}
}

// Format writes an analysis out, one entry per setting.
func Format(a *pb.Analysis) []string {
	stopWords := "none"
	if words := a.GetStopWords(); len(words) > 0 {
		stopWords = fmt.Sprintf("(%d words, hash %016x)", len(words), xxhash.Sum64String(strings.Join(words, "\n")))
	}
	return []string{
		"--analyzer=" + a.GetAnalyzer(), "--language=" + a.GetLanguage(), "--stop-words=" + stopWords,
		"--phrases=" + strconv.FormatBool(a.GetPhrases()), "--numbers=" + strconv.FormatBool(a.GetNumbers()),
		"--tf=" + a.GetTf(), "--idf=" + a.GetIdf(), "--norm=" + a.GetNorm(),
		"analyzer version " + a.GetVersion(),
	}
}

// Difference says how one analysis departs from another, as "X, not Y", or
// returns "" if they are the same.
func Difference(have, want *pb.Analysis) string {
	var haves, wants []string
	wanted := Format(want)
	for i, setting := range Format(have) {
		if setting != wanted[i] {
			haves, wants = append(haves, setting), append(wants, wanted[i])
		}
	}
	if haves == nil {
		return ""
	}
	return strings.Join(haves, " ") + ", not " + strings.Join(wants, " ")
}

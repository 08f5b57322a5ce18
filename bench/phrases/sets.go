// Package phrases fits the model of pkg/nlp/phrasemodel to texts with people's key phrases, and measures it.
package phrases

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	porter "github.com/blevesearch/go-porterstemmer"

	"github.com/termflow/termflow/bench/jsonl"
	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/ranking/scoring"
	"github.com/termflow/termflow/pkg/nlp"
	"github.com/termflow/termflow/pkg/nlp/phrasemodel"
)

// Top is how many phrases of a document are judged.
const Top = 10

// Set is documents of one kind, which make a corpus.
type Set struct {
	Name      string
	Documents []Document
}

// Document is a text with the phrases that people gave it.
type Document struct {
	Text    string   `json:"text"`
	Phrases []string `json:"phrases"`
}

// ReadSets reads each NAME.jsonl or NAME.jsonl.gz of a folder whose documents have phrases, in order of name.
func ReadSets(dir string) ([]Set, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var sets []Set
	for _, entry := range entries {
		name, isLines := strings.CutSuffix(strings.TrimSuffix(entry.Name(), ".gz"), ".jsonl")
		if !isLines {
			continue
		}
		documents, err := jsonl.Read[Document](filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(documents, func(d Document) bool { return len(d.Phrases) > 0 }) {
			sets = append(sets, Set{Name: strings.TrimSuffix(name, "-documents"), Documents: documents})
		}
	}
	if len(sets) == 0 {
		return nil, fmt.Errorf("%s has no JSON Lines file with text and phrases; docs/quality.md describes those", dir)
	}
	return sets, nil
}

var wordPattern = regexp.MustCompile(`[\pL\pN_]+`)

// stems is what two phrases must share to count as the same.
func stems(phrase string) string {
	words := wordPattern.FindAllString(strings.ToLower(phrase), -1)
	for i, word := range words {
		words[i] = porter.StemString(word)
	}
	return strings.Join(words, " ")
}

func (d Document) gold() map[string]bool {
	gold := map[string]bool{}
	for _, phrase := range d.Phrases {
		gold[stems(phrase)] = true
	}
	return gold
}

// F1 is the mean over the documents of 2 × hits / (Top + gold phrases), times 100. found has each one's phrases, best first.
func (s Set) F1(found [][]string) float64 {
	sum := 0.0
	for i, document := range s.Documents {
		missing := document.gold()
		total := len(missing)
		for _, phrase := range found[i][:min(Top, len(found[i]))] {
			delete(missing, stems(phrase))
		}
		sum += 2 * float64(total-len(missing)) / float64(Top+total)
	}
	return 100 * sum / float64(len(s.Documents))
}

// Find returns the phrases that termflow would print for the set as a corpus, if each document
// had its model. A nil model is the one that termflow has.
func (s Set) Find(modelOf func(document int) *phrasemodel.Model) [][]string {
	analyzers := map[*phrasemodel.Model]*nlp.Analyzer{}
	vectors, df := make([][]nlp.Term, len(s.Documents)), map[string]int64{}
	for i, document := range s.Documents {
		model := modelOf(i)
		if analyzers[model] == nil {
			analyzers[model] = newAnalyzer(model)
		}
		vectors[i] = append(vectors[i], analyzers[model].Analyze([]byte(document.Text), "").Phrases...)
		for _, phrase := range vectors[i] {
			df[phrase.Term]++
		}
	}
	found := make([][]string, len(vectors))
	for i, vector := range vectors {
		dfs := make([]int64, len(vector))
		for j, phrase := range vector {
			dfs[j] = df[phrase.Term]
		}
		best, _ := scoring.Top(nlp.Scorer{}, frequency.Phrases, vector, dfs, int64(len(vectors)), Top)
		for _, phrase := range best {
			found[i] = append(found[i], phrase.Word)
		}
	}
	return found
}

func newAnalyzer(model *phrasemodel.Model) *nlp.Analyzer {
	analyzer, err := nlp.New(nlp.Options{Phrases: true, PhraseModel: model})
	if err != nil {
		panic(err) // The options are constants.
	}
	return analyzer
}

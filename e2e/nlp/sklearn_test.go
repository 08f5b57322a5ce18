package nlp

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/termflow/termflow/pkg/nlp"
)

// zipfTexts returns texts with the skewed word counts of prose. The first is empty.
func zipfTexts(t *testing.T) [][]byte {
	t.Helper()
	words := snowballLines(t, "english", "voc.txt")
	random := rand.New(rand.NewPCG(1, 2))
	random.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
	zipf := rand.NewZipf(random, 1.1, 2, uint64(len(words)-1))
	texts := make([][]byte, 200)
	for i := range texts {
		for range i * 5 {
			texts[i] = append(append(texts[i], words[zipf.Uint64()]...), ' ')
		}
	}
	return texts
}

// scikitLearnScores returns the scores of each document for raw and for logarithmic TF.
func scikitLearnScores(t *testing.T, documents [][]string) (scores map[string][]map[string]float64) {
	t.Helper()
	python, err := Python(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	input, err := json.Marshal(documents)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), python, "sklearn_scores.py")
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), os.Stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(output, &scores); err != nil {
		t.Fatal(err)
	}
	return scores
}

func TestScoresMatchScikitLearn(t *testing.T) {
	analyzer := newAnalyzer(t, nlp.Options{Language: "en"})
	var documents [][]string
	var vectors [][]nlp.Term
	df := map[string]int64{}
	for _, text := range zipfTexts(t) {
		tokens := []string{}
		for token := range analyzer.Tokens(text, "") {
			if token.Kind == nlp.Content {
				tokens = append(tokens, token.Term)
			}
		}
		terms := slices.Clone(analyzer.Analyze(text, "").Terms)
		for _, term := range terms {
			df[term.Term]++
		}
		documents, vectors = append(documents, tokens), append(vectors, terms)
	}

	scores := scikitLearnScores(t, documents)
	for _, tf := range []string{"raw", "log"} {
		scorer, err := nlp.Formula{TF: tf, IDF: "smooth", Norm: "l2"}.Scorer()
		if err != nil {
			t.Fatal(err)
		}
		for i, terms := range vectors {
			got, want := scorer.Keywords(terms, int64(len(vectors)), func(term string) int64 { return df[term] }, 0), scores[tf][i]
			if len(got) != len(want) {
				t.Fatalf("tf %s, document %d: %d terms, want %d", tf, i, len(got), len(want))
			}
			for _, keyword := range got {
				if !(math.Abs(keyword.Score-want[keyword.Term]) <= 1e-9) {
					t.Fatalf("tf %s, document %d: %s scores %v, want %v", tf, i, keyword.Term, keyword.Score, want[keyword.Term])
				}
			}
		}
	}
}

package quality_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/termflow/termflow/bench/peers"
	"github.com/termflow/termflow/bench/phrases"
	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/pkg/nlp"
	"github.com/termflow/termflow/pkg/nlp/phrasemodel"
)

const folds = 5

func hasPhrases(s *set) bool {
	return slices.ContainsFunc(s.documents, func(d document) bool { return len(d.Phrases) > 0 })
}

// phraseFolds is what the rows of all sets share, since one model serves them all.
type phraseFolds struct {
	sets     []phrases.Set
	examples phrases.Examples
	// models[i] was fitted to every set without the documents whose place, modulo folds, is i.
	models [folds]*phrasemodel.Model
}

var fitFolds = sync.OnceValues(func() (*phraseFolds, error) {
	sets, err := phrases.ReadSets(*dataFlag)
	if err != nil {
		return nil, err
	}
	f := &phraseFolds{sets: sets, examples: phrases.NewExamples(sets)}
	for fold := range f.models {
		f.models[fold] = phrasemodel.New(f.examples.Fit(func(_, document int) bool { return document%folds != fold }))
	}
	return f, nil
})

func measurePhrases(b *testing.B, s *set) {
	b.Helper()
	fitted, err := fitFolds()
	must(b, err)
	place := slices.IndexFunc(fitted.sets, func(judged phrases.Set) bool { return judged.Name == s.name })
	judged := fitted.sets[place]

	// The folds' models cannot go into the program, so this shows that Find does what the program does.
	printed := printedPhrases(b, judged)
	for i, want := range judged.Find(func(int) *phrasemodel.Model { return nil }) {
		if !slices.Equal(printed[i], want) {
			b.Fatalf("document %d: termflow prints %q, but the folds are scored as if it printed %q", i+1, printed[i], want)
		}
	}

	yake, tfidf := peerF1(b, peers.YAKE, judged), peerF1(b, peers.TFIDFNGrams, judged)
	row := func(measure string, found [][]string, peer peers.PhraseFinder, theirs float64) {
		ours := slices.Repeat([]float64{judged.F1(found)}, len(backEnds)) // Phrases are scored before any index sees them.
		record(s, figure{measure: measure, format: "%.1f", ours: ours, peer: peer.Name, theirs: theirs})
	}
	crossValidated := judged.Find(func(document int) *phrasemodel.Model { return fitted.models[document%folds] })
	row("F1@10, cross-validated", crossValidated, peers.YAKE, yake)
	row("F1@10, cross-validated", crossValidated, peers.TFIDFNGrams, tfidf)
	if len(fitted.sets) > 1 {
		others := phrasemodel.New(fitted.examples.Fit(func(set, _ int) bool { return set != place }))
		row("F1@10, fitted to the other sets", judged.Find(func(int) *phrasemodel.Model { return others }), peers.YAKE, yake)
	}
	row("F1@10 of the built-in model, which may know the set", printed, peers.YAKE, yake)
}

func peerF1(b *testing.B, peer peers.PhraseFinder, judged phrases.Set) float64 {
	b.Helper()
	var texts []string
	for _, d := range judged.Documents {
		texts = append(texts, d.Text)
	}
	found, err := peer.Find(b.Context(), texts, nlp.DetectLanguage([]byte(strings.Join(texts, "\n"))))
	must(b, err)
	return judged.F1(found.Phrases)
}

// printedPhrases returns each document's phrases from `termflow run --phrases`.
func printedPhrases(b *testing.B, judged phrases.Set) [][]string {
	b.Helper()
	var documents []document
	for i, d := range judged.Documents {
		documents = append(documents, document{ID: strconv.Itoa(i), Text: d.Text})
	}
	file := writeDocuments(b, documents)
	cmd := stack.Command(b, "termflow", "run", file, "--id-field", "id", "--text-field", "text", "--phrases",
		"--no-index", "--format", "jsonl", "--data", b.TempDir())
	var output bytes.Buffer
	cmd.Stdout = &output
	status, err := stack.Spawn(b, cmd).Wait(patience)
	if err != nil || status != 0 {
		b.Fatalf("termflow run: status %d, %v", status, err)
	}
	printed := make([][]string, len(documents))
	for decoder := json.NewDecoder(&output); decoder.More(); {
		var line struct {
			ID      string
			Phrases []struct{ Word string }
		}
		must(b, decoder.Decode(&line))
		i, err := strconv.Atoi(strings.TrimPrefix(line.ID, "file://"+file+"#row="))
		must(b, err)
		for _, phrase := range line.Phrases {
			printed[i] = append(printed[i], phrase.Word)
		}
	}
	return printed
}

// Package analysis times English analysis on one core, beside Lucene and scikit-learn.
//
// Every contender starts from texts in memory, splits and lower-cases them, removes the same stop
// words, stems the rest and counts the terms of each text. Times are CPU seconds.
package analysis

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/termflow/termflow/pkg/nlp"
)

// Samples are the CPU seconds that a contender took for the whole corpus, one for each round.
type Samples struct {
	Name    string
	Seconds []float64
}

// Report is the outcome of [Measure].
type Report struct {
	Termflow Samples
	// LuceneSnowball has the stemmer that we have. LucenePorter is Lucene's stock English analyzer,
	// whose older stemmer is simpler and quicker.
	LuceneSnowball, LucenePorter, ScikitLearn Samples
}

// round analyses the corpus once and returns the CPU seconds taken.
type round func() (float64, error)

// Measure times each contender on the files under dir. They take turns, so that a busy spell on the
// machine slows them all. It installs the peers unless they are cached, and fails if one's counts
// differ from ours. Nothing else in the process should run meanwhile: its CPU time would count as ours.
func Measure(ctx context.Context, dir string, rounds int) (Report, error) {
	texts, err := readCorpus(dir)
	if err != nil {
		return Report{}, err
	}
	work, err := newJob(texts)
	if err != nil {
		return Report{}, err
	}
	defer work.close()

	report := Report{Termflow: Samples{Name: "termflow"}}
	samples := []*Samples{&report.Termflow, &report.LuceneSnowball, &report.LucenePorter, &report.ScikitLearn}
	turns := []round{func() (float64, error) { return cpuSeconds(func() { analyze(texts, english) }), nil }}
	for i, p := range []peer{lucene("Snowball"), lucene("Porter"), scikitLearn} {
		turn, err := work.start(ctx, p)
		if err != nil {
			return Report{}, err
		}
		samples[i+1].Name, turns = p.name, append(turns, turn)
	}
	for range rounds {
		for i, turn := range turns {
			seconds, err := turn()
			if err != nil {
				return Report{}, fmt.Errorf("time %s: %w", samples[i].Name, err)
			}
			samples[i].Seconds = append(samples[i].Seconds, seconds)
		}
	}
	return report, nil
}

func readCorpus(dir string) ([][]byte, error) {
	var texts [][]byte
	files := os.DirFS(dir)
	err := fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := fs.ReadFile(files, path)
		texts = append(texts, text)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read the corpus in %s: %w", dir, err)
	}
	if len(texts) == 0 {
		return nil, fmt.Errorf("the corpus in %s has no files", dir)
	}
	return texts, nil
}

var english = nlp.Options{Language: "en"}

func newAnalyzer(options nlp.Options) *nlp.Analyzer {
	analyzer, err := nlp.New(options)
	if err != nil {
		panic(err) // The options are constants.
	}
	return analyzer
}

// analyze starts with an empty cache, so every round pays for stemming the whole vocabulary.
func analyze(texts [][]byte, options nlp.Options) {
	analyzer := newAnalyzer(options)
	for _, text := range texts {
		analyzer.Analyze(text, "")
	}
}

// PhraseSeconds returns the CPU seconds that it takes to find the terms and the ten best phrases of each
// text by itself, from an empty cache.
func PhraseSeconds(texts []string) float64 {
	return cpuSeconds(func() {
		analyzer := newAnalyzer(nlp.Options{Language: "en", Phrases: true})
		for _, text := range texts {
			phrases := analyzer.Analyze([]byte(text), "").Phrases
			nlp.DistinctPhrases(nlp.Scorer{}.Keywords(phrases, 1, func(string) int64 { return 1 }, 0), 10)
		}
	})
}

// survey returns how often each term occurs in the corpus, and the stop words that occur in it.
func survey(texts [][]byte) (counts map[string]int, stopWords []string) {
	analyzer, stops := newAnalyzer(english), map[string]bool{}
	counts = map[string]int{}
	for _, text := range texts {
		for _, term := range analyzer.Analyze(text, "").Terms {
			counts[term.Term] += term.Count
		}
		for token := range analyzer.Tokens(text, "") {
			if token.Kind == nlp.Stop {
				stops[token.Term] = true
			}
		}
	}
	return counts, slices.Sorted(maps.Keys(stops))
}

// The contenders differ over numbers, dotted names and a few suffixes, so they agree on most of
// the commonest terms and not on all. One that skipped a step or a tenth of the texts would not.
const (
	comparedTerms  = 200
	countTolerance = 0.08
	minAgreement   = 0.6
)

// checkCounts fails unless a peer has done the work that we do.
func checkCounts(ours, theirs map[string]int) error {
	terms := slices.Sorted(maps.Keys(ours))
	slices.SortStableFunc(terms, func(a, b string) int { return ours[b] - ours[a] })
	terms = terms[:min(comparedTerms, len(terms))]
	// A few other words stem to "the", so it need not be absent.
	if len(terms) == 0 || theirs["the"] > ours[terms[len(terms)-1]] {
		return fmt.Errorf("it kept stop words, or the corpus has no terms: it counted \"the\" %d times", theirs["the"])
	}
	agreed := 0
	for _, term := range terms {
		if math.Abs(float64(theirs[term]-ours[term])) <= countTolerance*float64(ours[term]) {
			agreed++
		}
	}
	if float64(agreed) < minAgreement*float64(len(terms)) {
		return fmt.Errorf("its counts agree with ours for only %d of the %d commonest terms", agreed, len(terms))
	}
	return nil
}

// cpuSeconds returns what work costs the whole process, garbage collection included.
func cpuSeconds(work func()) float64 {
	used := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for bad arguments.
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	runtime.GC()
	start := used()
	work()
	return (used() - start).Seconds()
}

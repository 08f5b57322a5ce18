package analysis

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	snowball "github.com/kljensen/snowball/english"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/pkg/nlp"
)

func corpusDir(b *testing.B) string {
	b.Helper()
	dir, err := stack.Corpus(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	return dir
}

func corpus(b *testing.B) [][]byte {
	b.Helper()
	texts, err := readCorpus(corpusDir(b))
	if err != nil {
		b.Fatal(err)
	}
	return texts
}

// BenchmarkBesidePeers takes its rounds from -benchtime Nx.
func BenchmarkBesidePeers(b *testing.B) {
	rounds := 0
	for b.Loop() {
		rounds++
	}
	if rounds > 100 {
		b.Fatal("give the number of rounds, as in -benchtime 5x")
	}
	report, err := Measure(b.Context(), corpusDir(b), rounds)
	if err != nil {
		b.Fatal(err)
	}
	for _, s := range []Samples{report.Termflow, report.LuceneSnowball, report.LucenePorter, report.ScikitLearn} {
		b.Logf("%-30s %6.1f MB per CPU-second (median %.3f s, from %.3f to %.3f)",
			s.Name, float64(report.Bytes)/1e6/s.Median(), s.Median(), slices.Min(s.Seconds), slices.Max(s.Seconds))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(report.LuceneSnowball.Median()/report.Termflow.Median(), "x-Lucene-Snowball")
	b.ReportMetric(report.LucenePorter.Median()/report.Termflow.Median(), "x-Lucene-Porter")
	b.ReportMetric(report.ScikitLearn.Median()/report.Termflow.Median(), "x-scikit-learn")
}

// mapAndStem is the loop that one would write first.
func mapAndStem(texts [][]byte) {
	for _, text := range texts {
		counts := map[string]int{}
		for word := range strings.FieldsFuncSeq(strings.ToLower(string(text)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			if !snowball.IsStopWord(word) {
				counts[snowball.Stem(word, true)]++
			}
		}
	}
}

func BenchmarkBesidePlainLoop(b *testing.B) {
	texts := corpus(b)
	var ours, plain float64
	for b.Loop() {
		ours += cpuSeconds(func() { analyze(texts, english) })
		plain += cpuSeconds(func() { mapAndStem(texts) })
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(plain/ours, "x-plain-loop")
}

func BenchmarkOptions(b *testing.B) {
	texts := corpus(b)
	for _, c := range []struct {
		name    string
		options nlp.Options
	}{
		{"english", english},
		{"auto", nlp.Options{}},
		{"phrases", nlp.Options{Language: "en", Phrases: true}},
		{"plain", nlp.Options{Analyzer: "plain", Language: "none"}},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			var seconds float64
			for b.Loop() {
				seconds += cpuSeconds(func() { analyze(texts, c.options) })
			}
			b.ReportMetric(float64(b.N*totalBytes(texts))/1e6/seconds, "MB/CPU-s")
		})
	}
}

// BenchmarkDetectLanguage measures whole pages, and snippets of them as short documents.
func BenchmarkDetectLanguage(b *testing.B) {
	texts := corpus(b)
	for name, length := range map[string]int{"page": 1 << 30, "200-bytes": 200} {
		b.Run(name, func(b *testing.B) {
			var seconds float64
			for b.Loop() {
				seconds += cpuSeconds(func() {
					for _, text := range texts {
						nlp.DetectLanguage(text[max(0, (len(text)-length)/2):][:min(length, len(text))])
					}
				})
			}
			b.ReportMetric(seconds*1e6/float64(b.N*len(texts)), "CPU-µs/text")
		})
	}
}

func TestPeerThatSkipsWorkIsCaught(t *testing.T) {
	ours := map[string]int{"whale": 100, "memori": 80, "ship": 50}
	if err := checkCounts(ours, map[string]int{"whale": 102, "memori": 80, "ship": 49, "42": 7}); err != nil {
		t.Errorf("the same work: %v", err)
	}
	for name, theirs := range map[string]map[string]int{
		"no stemming":   {"whale": 60, "whales": 40, "memory": 80, "ship": 50},
		"no stop words": {"whale": 100, "memori": 80, "ship": 50, "the": 900},
		"fewer texts":   {"whale": 90, "memori": 72, "ship": 45},
	} {
		if checkCounts(ours, theirs) == nil {
			t.Errorf("%s: not caught", name)
		}
	}
}

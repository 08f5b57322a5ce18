package analysis

import (
	"strings"
	"testing"
	"unicode"

	snowball "github.com/kljensen/snowball/english"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/pkg/nlp"
)

func corpus(b *testing.B) [][]byte {
	b.Helper()
	dir, err := stack.Corpus(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	texts, err := readCorpus(dir)
	if err != nil {
		b.Fatal(err)
	}
	return texts
}

func totalBytes(texts [][]byte) (total int) {
	for _, text := range texts {
		total += len(text)
	}
	return total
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

package nlp_test

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/termflow/termflow/pkg/nlp"
)

// A new release of a stemmer, a stop-word list or the Unicode tables can change terms unnoticed.
func TestVersionChangesWithTheTerms(t *testing.T) {
	fingerprints := map[int]string{2: "99d12c7592820a4f"}

	hash := sha256.New()
	analyzer := newAnalyzer(t, nlp.Options{Phrases: true})
	for _, code := range slices.Sorted(maps.Keys(sentences)) {
		fmt.Fprintln(hash, analyzer.Analyze([]byte(sentences[code]), ""))
	}
	fmt.Fprintln(hash, analyzer.Analyze([]byte("The WHO says that C++ and .NET model COVID-19. Das ist nicht wahr."), "en"))
	if got := fmt.Sprintf("%x", hash.Sum(nil)[:8]); got != fingerprints[nlp.Version] {
		t.Errorf("the terms of the sample sentences have changed: raise Version and record %s for it", got)
	}
}

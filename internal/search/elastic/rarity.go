package elastic

import (
	"math"
	"strings"

	"github.com/termflow/termflow/internal/search/find"
)

// rarity knows how many documents of each language hold a query's words. The engine judges a word
// in each language's field apart, where an English word is rare among Chinese texts. Those would rank first.
type rarity struct {
	sizes   map[string]int64            // by language
	holders map[string]map[string]int64 // by word in lower case, and language
}

// maxCorrection bounds the harm where the engine's counts, which include replaced versions, are not ours.
const maxCorrection = 4

// correction is the factor that gives words in one of textFields their rarity in the whole corpus.
func (r rarity) correction(words []string, field string) float64 {
	var wanted, given float64
	size, fieldSize := totals(r.sizes, field)
	for _, word := range words {
		if df, fieldDF := totals(r.holders[strings.ToLower(word)], field); fieldDF > 0 && fieldDF <= fieldSize {
			wanted, given = wanted+find.IDF(max(size, df), df), given+find.IDF(fieldSize, fieldDF)
		}
	}
	if given == 0 {
		return 1
	}
	return math.Min(wanted/given, maxCorrection)
}

func totals(byLanguage map[string]int64, field string) (all, inField float64) {
	for language, n := range byLanguage {
		all += float64(n)
		if textField(language) == field {
			inField += float64(n)
		}
	}
	return all, inField
}

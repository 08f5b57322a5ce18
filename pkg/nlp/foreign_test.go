package nlp_test

import (
	"strings"
	"testing"

	"github.com/termflow/termflow/pkg/nlp"
)

func TestFunctionWordsOfASecondLanguage(t *testing.T) {
	checkTerms(t, nlp.Options{Language: "en"}, map[string]string{
		"The museum is open. Die Karten sind für die Gäste da, die die Türme sehen.":   "museum | open | karten | gäste | türme | sehen",
		"Die Karten fehlen. Der Turm war nicht offen. The war is over, and MIT is not": "karten | fehlen | turm | offen | war | mit",
		"He wrote: «C’est la vie, et son car est dans la rue». His son has a car.":     "wrote | vie | rue | son | car",
		"The sign said мир и труд":                                                     "sign | said | мир | труд",
	})
	checkTerms(t, nlp.Options{Language: "fr"}, map[string]string{
		"Le but du film. It is what they would have wanted, but not for us. Un but en or.": "but*2 | film | wanted | or",
		"Il lit The Lord of the Rings": "lit | lord | ring/rings",
	})
	checkTerms(t, nlp.Options{Language: "ru"}, map[string]string{"Он сказал: der Turm ist nicht offen": "turm | offen"})
	checkTerms(t, nlp.Options{Language: "none"}, map[string]string{"the und der": "the | und | der"})
}

func TestWordsThatOnlyLookForeignStay(t *testing.T) {
	checkTerms(t, nlp.Options{Language: "en"}, map[string]string{"Men die, war ends, hat lost; son, car, pain": "men | die | war | end/ends | hat | lost | son | car | pain"})
	checkTerms(t, nlp.Options{Language: "de"}, map[string]string{"Not, Hut, Fast, These": "not | hut | fast | thes/these"})
	checkTerms(t, nlp.Options{Language: "da"}, map[string]string{"en and i en by": "and | by"})
}

func TestASecondLanguageIsRememberedWithinOneText(t *testing.T) {
	text := "Es ist nicht wahr. " + strings.Repeat("It is so. ", 1000) + "It is und."
	analyzer := newAnalyzer(t, nlp.Options{Language: "en"})
	for _, c := range [][2]string{{text, "wahr"}, {"It is und.", "und"}} {
		if got := describe(analyzer.Analyze([]byte(c[0]), "").Terms); got != c[1] {
			t.Errorf("%.30q: got %s, want %s", c[0], got, c[1])
		}
	}
}

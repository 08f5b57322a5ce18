package nlp_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/pkg/nlp"
)

func newAnalyzer(t testing.TB, options nlp.Options) *nlp.Analyzer {
	t.Helper()
	analyzer, err := nlp.New(options)
	if err != nil {
		t.Fatal(err)
	}
	return analyzer
}

// describe writes terms as "term/word*count", leaving out a word equal to its term and a count of 1.
func describe(terms []nlp.Term) string {
	parts := make([]string, len(terms))
	for i, term := range terms {
		parts[i] = term.Term
		if term.Word != term.Term {
			parts[i] += "/" + term.Word
		}
		if term.Count != 1 {
			parts[i] += fmt.Sprint("*", term.Count)
		}
	}
	return strings.Join(parts, " | ")
}

func TestTerms(t *testing.T) {
	english, none, plain := nlp.Options{Language: "en"}, nlp.Options{Language: "none"}, nlp.Options{Analyzer: "plain"}
	in := func(code string) nlp.Options { return nlp.Options{Language: code} }
	long := strings.Repeat("z", nlp.MaxTermBytes)
	for _, c := range []struct {
		name       string
		options    nlp.Options
		text, want string
	}{
		{"empty", english, "", ""},
		{"commonest spelling", english, "The whale and the Whales, WHALES!", "whale/whales*3"},
		{"tie goes to byte order", english, "running runs run", "run*3"},
		{"possessives", english, "Ahab's Ahab’s Ahabʼs 'Ahab' it's don’t", "ahab*4"},
		{"inner punctuation", none, "os.path a:b 1,5x don't page_tables end.", "os.path | a | b | 1,5x | don't | page_tables | end"},
		{"emphasis", english, "_whales_ __init__ ____", "whale/whales | init"},
		{"identifiers keep their endings", english, "page_tables ext4s", "page_tables | ext4s"},
		{"accents", none, "café cafe\u0301 CAFÉ", "café*3"},
		{"ligatures and widths", none, "ﬁle ｆｉｌｅ fi\u00adle \ufefffile", "file*4"},
		{"case folding", none, "Straße STRASSE Straße ΟΔΟΣ οδος", "strasse/straße*3 | οδοσ/οδος*2"},
		{"other spaces", none, "a\u00a0b\u202fc\u200bd\u3000e", "a | b | c | d | e"},
		{"invalid UTF-8 separates", none, "ab\xffcd\xe2\x82", "ab | cd"},
		{"numbers", english, "404 3.14 1,000 0x1F deadbeef01 04b4 ٣٤ x86 802.11ac ed25519 facade", "x86 | 802.11ac | ed25519 | facad/facade"},
		{"kept numbers", nlp.Options{Language: "en", KeepNumbers: true}, "7 404 3.14 0x1F", "7 | 404 | 3.14 | 0x1f"},
		{"links", english, "docs (https://example.org/a/page?q=x) www.example.org x end", "doc/docs | end"},
		{"entities", english, "cats&nbsp;dogs &#xA0; AT&T; fish", "cat/cats | dog/dogs | fish"},
		{"roles and directives", english, ".. code-block:: python\n:py:func:`print` note: class", "python | print | note | class"},
		{"longest term", english, long + " " + long + "z", long},
		{"French elision", in("fr"), "L’avion et l'avion qu'il aime", "avion*2 | aim/aime"},
		{"German", in("de"), "Die Häuser und das Haus, dass", "haus*2"},
		{"Turkish", in("tr"), "IŞIK ışık İstanbul'da", "ışık*2 | istanbul"},
		{"Russian with English", in("ru"), "Ёлки и елки, the kernels", "елк/елки*2 | kernel/kernels"},
		{"Greek stop words", in("el"), "είναι από θάλασσα", "θάλασσα"},
		{"Hindi", in("hi"), "हिन्दी की किताबें।", "हिन्दी | किताबें"},
		{"Chinese", in("zh"), "内核文档，书 Linux内核", "内核*2 | 核文 | 文档 | 书 | linux"},
		{"Japanese", in("ja"), "東京のガス ｶﾞｽ カ\u3099ス", "東京 | ガス*3"},
		{"Korean", in("ko"), "한국어 \u1112\u1161\u11ab\u1100\u116e\u11a8", "한국*2 | 국어"},
		{"own stop words", nlp.Options{Language: "en", StopWords: []string{"WHALE", "Café"}}, "whales cafe\u0301 ship", "ship"},
		{"plain", plain, "The (Foo), foo-bar\tfoo\v42 -- Élan naÏve", "the | foo*2 | foo-bar | 42 | lan | naïve"},
		{"plain repairs UTF-8", plain, "a\xffb", "a\ufffdb"},
		{"plain trims before it measures", plain, strings.Repeat("-", 5000) + "x", "x"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := describe(newAnalyzer(t, c.options).Analyze([]byte(c.text), "").Terms); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestLanguageChoice(t *testing.T) {
	const text = "Die Häuser und die Gärten sind nicht zu verkaufen"
	for _, c := range []struct{ option, known, language, first string }{
		{"auto", "", "de", "haus"},
		{"", "en", "en", "häuser"},
		{"auto", "vi", "vi", "die"},
		{"de", "en", "de", "haus"},
		{"en,de", "", "de", "haus"},
		{" de , en ", "en", "en", "häuser"},
		{"en,de", "fr", "de", "haus"},
		{"en,ru", "", "en", "häuser"},
		{"none", "de", "none", "die"},
	} {
		vector := newAnalyzer(t, nlp.Options{Language: c.option}).Analyze([]byte(text), c.known)
		if vector.Language != c.language || vector.Terms[0].Term != c.first {
			t.Errorf("%+v: got %s in %s", c, describe(vector.Terms), vector.Language)
		}
	}
}

func TestBadOptionsNameTheChoices(t *testing.T) {
	for want, options := range map[string]nlp.Options{
		`unknown analyzer "fancy": use one of standard, plain`:  {Analyzer: "fancy"},
		`unknown language "english": use one of auto, none, ar`: {Language: "english"},
		`unknown language "xx": use one of`:                     {Language: "de,xx"},
		`unknown language ",": use one of`:                      {Language: ","},
		`language "auto" cannot be part of the list "de,auto"`:  {Language: "de,auto"},
	} {
		if _, err := nlp.New(options); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTokens(t *testing.T) {
	analyzer := newAnalyzer(t, nlp.Options{Language: "en"})
	want := []nlp.Token{
		{Term: "the", Start: 0, End: 3, Position: 0, Kind: nlp.Stop},
		{Term: "whale", Start: 4, End: 13, Position: 1},
		{Term: "1851", Start: 14, End: 18, Position: 2, Kind: nlp.Noise},
		{Term: "白鲸", Start: 19, End: 25, Position: 3},
		{Term: "鲸记", Start: 22, End: 28, Position: 4},
		{Term: "ftp", Start: 29, End: 32, Position: 5, Kind: nlp.Noise},
		{Term: "ship", Start: 35, End: 40, Position: 6, Kind: nlp.Noise},
	}
	if got := slices.Collect(analyzer.Tokens([]byte("The Whale’s 1851 白鲸记 ftp://ships"), "")); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
	for range analyzer.Tokens([]byte(strings.Repeat("whale 白鲸", 2000)), "") {
		break
	}
	if got := describe(analyzer.Analyze([]byte("ship"), "").Terms); got != "ship" {
		t.Errorf("after a loop that ended early: got %s", got)
	}
}

package nlp_test

import (
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"

	"github.com/termflow/termflow/pkg/nlp"
)

var sentences = map[string]string{
	"ar": "خرجت السفينة من الميناء في الصباح وكانت الرياح هادئة",
	"bg": "Корабът излезе от пристанището рано сутринта, когато вятърът беше тих и морето беше спокойно.",
	"cs": "Loď vyplula z přístavu brzy ráno, protože vítr byl slabý a nikdo už nechtěl čekat, až se počasí změní.",
	"da": "Skibet sejlede ud af havnen om morgenen, og der var ikke nogen af os, som havde set meget til kaptajnen efter det.",
	"de": "Das Schiff verließ am Morgen den Hafen, und keiner von uns hatte den Kapitän gesehen.",
	"el": "Το πλοίο έφυγε από το λιμάνι το πρωί.",
	"en": "The ship left the harbour in the morning, and none of us had seen the captain.",
	"es": "El barco salió del puerto por la mañana, y ninguno de nosotros había visto al capitán.",
	"fa": "کشتی صبح زود از بندر بیرون رفت و هیچ کس ناخدا را ندیده بود",
	"fi": "Laiva lähti satamasta aamulla, mutta kukaan meistä ei ollut nähnyt kapteenia, koska hän oli sairas.",
	"fr": "Le navire a quitté le port dans la matinée, et aucun de nous n’avait vu le capitaine.",
	"he": "הספינה יצאה מהנמל בבוקר",
	"hi": "जहाज़ सुबह बंदरगाह से निकला और हम में से किसी ने कप्तान को नहीं देखा था।",
	"hu": "A hajó reggel hagyta el a kikötőt, és még senki sem látta a kapitányt, mert az nem volt ott.",
	"it": "La nave ha lasciato il porto nella mattina, e nessuno di noi aveva visto il capitano.",
	"ja": "船は朝早く港を出たが、誰も船長を見ていなかった。",
	"ko": "배는 아침에 항구를 떠났다.",
	"nl": "Het schip verliet de haven in de ochtend, en niemand van ons had de kapitein gezien.",
	"no": "Skipet seilte ut av havnen om morgenen, og det var ikke noen av oss som hadde sett kapteinen etter det.",
	"pl": "Statek wypłynął z portu rano, ale nikt z nas nie widział kapitana, który był jeszcze w mieście.",
	"pt": "O navio saiu do porto pela manhã, e nenhum de nós tinha visto o capitão, que não estava com os outros.",
	"ro": "Nava a plecat din port dimineața și niciunul dintre noi nu l-a văzut pe căpitanul care era în oraș.",
	"ru": "Корабль вышел из порта утром, и никто из нас не видел капитана.",
	"sv": "Fartyget lämnade hamnen på morgonen, och ingen av oss hade sett kaptenen som inte var där.",
	"tr": "Gemi sabah limandan ayrıldı ve hiç kimse kaptanı görmedi, çünkü o bu sırada bir toplantı için şehirdeydi.",
	"uk": "Корабель вийшов із порту вранці, і ніхто з нас не бачив капітана, який залишився в місті.",
	"vi": "Con tàu rời cảng vào buổi sáng và không ai trong chúng tôi nhìn thấy thuyền trưởng ở đó được nữa.",
	"zh": "轮船一早就离开了港口，请运行 make install 命令。",
}

func TestDetectLanguage(t *testing.T) {
	boilerplate := strings.Repeat(sentences["en"]+"\n", 40)
	for want, sentence := range sentences {
		for form, text := range map[string]string{
			"sentence":            sentence,
			"decomposed":          norm.NFD.String(sentence),
			"capitals":            strings.ToUpper(sentence),
			"between boilerplate": boilerplate + strings.Repeat(sentence+"\n", 400) + boilerplate,
		} {
			if got := nlp.DetectLanguage([]byte(text)); got != want {
				t.Errorf("%s, %s: got %s", want, form, got)
			}
		}
	}
}

func TestWhatIsNotProseCountsAsEnglish(t *testing.T) {
	for _, text := range []string{
		"", "42", "\xff\xfe", "foo bar", "baz baz qux", "Hauptbahnhof",
		"static int de_init(struct el *la) { return la->en | DE_EN; }",
		"DE EN LA EL register bits: SE, TE, UN",
		"Maintainers: José Muñoz, Björn Ågren, François Lefèvre",
		"Compute α times β for each sample",
		strings.Repeat("gpio de 0x10 pin\n", 200),
	} {
		if got := nlp.DetectLanguage([]byte(text)); got != "en" {
			t.Errorf("%.60q: got %s", text, got)
		}
	}
}

func TestDetectKeepsToItsChoice(t *testing.T) {
	for _, c := range []struct {
		text, among, want string
		sure              bool
	}{
		{sentences["en"], "de,en", "en", true},
		{sentences["de"], "en,de", "de", true},
		{sentences["en"], "de,fr", "de", false},
		{sentences["uk"], "en,ru", "ru", true},
		{sentences["ru"], "de,en", "de", false},
		{"東京大学", "en,ja", "ja", true},
		{"Hamburg 2024", "de,en", "de", false},
		{"Hamburg 2024", "auto", "en", false},
		{"", "fr,en", "fr", false},
	} {
		if got, sure := nlp.Detect([]byte(c.text), nlp.SplitLanguages(c.among)...); got != c.want || sure != c.sure {
			t.Errorf("%q among %s: got %s, sure: %t", c.text, c.among, got, sure)
		}
	}
}

func TestShortTextIsGuessed(t *testing.T) {
	for want, texts := range map[string][]string{
		"de": {"Rechnungen fehlen", "Lieferung der Rechnungen", "Kündigung", "RECHNUNGEN FEHLEN", "Farbe des Fensters", "Fehler in Rechnungen"},
		"es": {"Facturación mensual", "Lista de precios"},
		"fr": {"Factures impayées", "Contrat avec Dupont"},
		"it": {"Elenco delle fatture", "Fatturazione mensile"},
		"nl": {"Overzicht van facturen"},
		"en": {
			"Missing invoices", "Die Hard", "Man Bites Dog", "War hat", "Los Angeles Times", "Rio de Janeiro", "Ludwig van Beethoven",
			"Samsung lung study", "Café menu", "naïve Bayes", "Jürgen Müller", "Antonín Dvořák", "Data in hardware", "DES keys", "par ^= tmppar;",
		},
	} {
		for _, text := range texts {
			if got, sure := nlp.Detect([]byte(text)); got != want || sure {
				t.Errorf("%q: got %s, sure: %t; want a guess of %s", text, got, sure, want)
			}
		}
	}
	for text, want := range map[string]string{"Missing shipments": "en", "The harbour": "en", "Hamburg": "de", "Factures impayées": "de"} {
		if got, _ := nlp.Detect([]byte(text), "de", "en"); got != want {
			t.Errorf("%q among de and en: got %s, want %s", text, got, want)
		}
	}
}

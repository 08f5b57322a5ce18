package searchtest

import (
	"encoding/json"
	"strings"

	"github.com/termflow/termflow/internal/search"
)

// findsEach checks the documents that each query matches, which are listed with spaces between them.
func (f *fixture) findsEach(match search.Match, cases map[string]string) {
	f.Helper()
	for query, want := range cases {
		q := text(query)
		q.Match = match
		f.finds(q, strings.Fields(want)...)
	}
}

// ranks checks the first hits of a query.
func (f *fixture) ranks(q search.Query, want string) {
	f.Helper()
	if got := strings.Join(idsOf(f.search(q).Hits), " "); !strings.HasPrefix(got+" ", want+" ") {
		f.Errorf("%s: got the ranking %s, want %s first", q.Text, got, want)
	}
}

func titled(id, title, text string) search.Op {
	return document(1, search.Header{ID: id, Title: title, Language: "en"}, text)
}

func queryLanguage(f *fixture) {
	f.start()
	ticket := search.Header{ID: "ticket", Title: "Printer outage", Type: "eml", Language: "en", Metadata: json.RawMessage(`{"Team":"Help Desk","cost":1.50}`)}
	warranty := titled("warranty", "Summary", "Valid for five years.")
	warranty.Document.Path = "house/Heating/boiler_warranty_2024.txt"
	f.write(
		document(1, ticket, "It keeps jamming on the second floor."), keywords(1, ticket, keyword("jam", 1)), warranty,
		titled("manual", "Second floor", "The printer of the office is an old model."),
		titled("connect", "", "Connect the cable, and run the tests."),
		titled("upgrade", "", "Connect to the server before upgrading. It is running, as an upgrade runs."),
		titled("code", "", "Use std::vector, then git push --force-with-lease. Note:this throws java.lang.NullPointerException in parse_invoice_total since v2.14.1."),
		titled("apart", "", "A vector in std: lease it with force. A total invoice parse. 14, 2, 1. Vector, vector."),
		titled("plural", "", "We saw the white whales, far off and for a short while only, on the third day of the voyage."),
		titled("singular", "", "White whale! White whale!"),
	)
	f.findsEach(search.MatchAll, map[string]string{
		"printer jamming": "ticket", "printers outages jam": "ticket", `"outage it"`: "",
		"boilers 2024 heat valid": "warranty", "boiler_warranty_2024.txt": "warranty", "warr*": "warranty", "title:boiler": "",

		"connect -upgrade": "connect", `connect -"the cable"`: "upgrade", "connect -upg*": "connect", "floor -title:printer": "manual",
		"cable OR server": "connect upgrade", "connect cable OR printer": "connect", `"old model" OR jam* OR type:pdf`: "manual ticket",
		"-connect -whale -vector -floor": "warranty", "connect -connect": "",

		"run*": "connect upgrade", "running*": "upgrade", "upgrade*": "upgrade", "nullp*": "code", "java.lang.Null*": "code", "zz*": "",
		"title:printers": "ticket", `Title:"second floors"`: "manual", "title:sum*": "warranty", "title:val*": "",

		"type:eml": "ticket", "floor type:pdf,.EML": "ticket", "floor -type:eml": "manual", "cable language:en": "connect", "cable language:de": "",
		`team:"help  desk"`: "ticket", "floor TEAM:help": "", "cost:1.50": "ticket", "cost:1.5": "", "note:this": "code",

		"std::vector": "code", "--force-with-lease": "code", "lease,std/vector": "code apart",
		"NullPointerException": "code", "java.lang": "code", "lang.java": "", "invoices": "code apart", "parse_invoice": "code",
		"2.14": "code", "v2.14.1": "code", "14.1": "code", "2.15": "",
	})
	f.ranks(text("printer"), "ticket manual")
	f.ranks(text("second floor"), "manual ticket")
	f.ranks(best("std::vector"), "code apart")
	f.ranks(text(`"white whales"`), "plural singular")
	f.ranks(text(`"white whale"`), "singular plural")
	f.ranks(text(`"whales"`), "plural singular")
	f.shows("upg*", "before [upgrading]. It is running, as an [upgrade] runs")
	f.shows("invoice NullPointerException", "java.lang.[NullPointerException] in parse_[invoice]_total")

	for query, want := range map[string]string{
		"colour:red":                         `"colour" is not a field, so it was searched for as text; the fields are title, type, language, cost, team.`,
		"team:help":                          `A value of "team" must be given whole, in quotes if it has spaces; counting that field as a facet lists them.`,
		"connect NOT upgrade":                "NOT was taken for a word; to leave a word out, write -upgrade.",
		"https://a.example std::zz title:zz": "", "note:this": "", `"do NOT connect"`: "",
	} {
		f.equal("the notes on "+query, strings.Join(f.search(text(query)).Notes, ""), want)
	}
	unknown := search.Query{Selection: search.Selection{Metadata: []search.Field{{Name: "group", Value: "x"}}}}
	f.equal("the note on a filter", f.search(unknown).Notes, []string{`No document has the metadata field "group"; the fields are cost, team.`})
}

func scripts(f *fixture) {
	f.start()
	for id, text := range map[string]string{
		"de": "Frau Köhler misst die Größe der Häuser.", "de-typed": "Herr Koehler kommt.",
		"el": "Το πλοίο φτάνει στη Νάξος.", "en": "A naïve cre\u0300me brûlée in Łódź.",
		"es": "La habitación del señor.", "fr": "Les sociétés préfèrent l’hôpital.",
		"pt": "As negociações e a solução.", "ru": "Пёс нашёл мёд.", "tr": "İstanbul’da çalışıyor.",
		"zh": "他的狗喜欢吃鱼。", "ja": "猫はコーヒーを飲まない。", "ko": "학교에서 물을 마신다.",
		"ar": "قرأ الطالب في المدرسة وبالقلم كتب", "ar-bare": "مَدْرَسَة وطالب",
	} {
		language, _, _ := strings.Cut(id, "-")
		f.write(document(1, search.Header{ID: id, Language: language}, text))
	}
	f.findsEach(search.MatchAll, map[string]string{
		"Köhler": "de de-typed", "kohler": "de de-typed", "Koehler": "de de-typed", "groesse haus": "de",
		"ΠΛΟΙΟ ΝΑΞΟΣ": "el", "naive creme brulee lodz": "en", `"crème brûlée"`: "en", "brul*": "en", "brûl*": "en",
		"habitacion senor": "es", "habitaciones": "es", "societes hopital": "fr", "société": "fr", `"societes preferent"`: "fr",
		"solucao negociacoes": "pt", "negociação": "pt", "пес мед": "ru", "istanbul calisiyor": "tr",
		"狗": "zh", "鱼": "zh", "喜欢": "zh", `"狗喜欢吃"`: "zh", "欢喜": "", "猫": "ja", "コーヒー": "ja", "물": "ko", "학교": "ko", "학교는": "",
		"طالب": "ar ar-bare", "المدرسة": "ar ar-bare", "قلم": "ar", "للطالب": "ar ar-bare",
	})
	f.findsEach(search.MatchBest, map[string]string{"학교는": "ko"})
	f.shows("狗", "他的[狗]喜欢")
	f.shows("hopital", "[l’hôpital]")
	f.equal("a suggestion with its accents", f.search(text("habitacoin")).Suggestion, "habitación")
}

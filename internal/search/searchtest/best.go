package searchtest

import (
	"fmt"
	"strings"

	"github.com/termflow/termflow/internal/search"
)

func best(words string) search.Query {
	q := text(words)
	q.Match = search.MatchBest
	return q
}

// scoredText writes a text with keywords, best first.
func (f *fixture) scoredText(id, text string, words ...string) {
	f.Helper()
	var list []search.Keyword
	for i, word := range words {
		list = append(list, search.Keyword{Term: word, Word: word, Count: 1, DF: 1, Score: float64(len(words) - i)})
	}
	f.write(document(1, english(id), text), keywords(1, english(id), list...))
}

func bestMatches(f *fixture) {
	f.start()
	filler := strings.Repeat("and so on ", 40)
	f.scoredText("both", "The engine of the tractor stalls. "+filler, "tractor")
	f.scoredText("stalls", "Stalls, stalls, stalls.", "stall")
	f.scoredText("diesel", "An engine burns diesel in a cylinder.", "diesel", "cylinder")
	f.scoredText("piston", "An engine moves diesel by a piston.", "diesel", "piston")
	f.scoredText("another", "An engine ranks pages by a keyword.")
	f.scoredText("related", "Diesel fills the cylinder above the piston.", "diesel")
	f.scoredText("garden", "The committee receives roses.", "rose")
	f.write(document(1, english("gone"), "A zeppelin"))
	f.write(deletion(2, search.KindDocuments, "gone"))

	f.findsEach(search.MatchBest, map[string]string{
		"tractor roses zebra": "both garden", "the tractor": "both", "zebra": "", "tract* OR rose zebra": "both garden",
		"stalls roses -tractor": "stalls garden", `"engine burns" roses`: "diesel", `"burns engine"`: "", "roses type:pdf": "",
		"tracktor": "both", "commitfee tractro": "both garden", "zeppelim": "",
	})
	f.findsEach(search.MatchClosest, map[string]string{`"stalls tractor"`: "both stalls"})
	f.ranks(best("engine stalls"), "both stalls")
	f.ranks(best("engine"), "diesel piston another") // by the keywords that they share

	question := "What makes an \"engine burn\" or move things, and which textbooks explain that?"
	f.finds(best(question), "diesel", "piston", "another", "both", "related")
	f.ranks(best(question), "diesel piston")
	f.ranks(best("It says that an engine -diesel type:cylinder burns, as we were told by one of the others -piston"), "diesel")
	var paragraph strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&paragraph, "word%d ", i)
	}
	f.ranks(best(paragraph.String()+"roses"), "garden")

	for query, want := range map[string]string{
		"Commitfee recevies -tracktor": "committee receives -tracktor", `title:x "the tracktor" OR rses*`: `title:x "the tractor" OR rses*`,
		"stalling": "", "zeppelim": "", "qqqqqqqq": "", "cta": "",
	} {
		f.equal("the suggestion for "+query, f.search(text(query)).Suggestion, want)
	}
	f.write(document(1, search.Header{ID: "it", Language: "it"}, "Lo schedulatore e la pizza"))
	for i := range 11 {
		f.write(document(1, english(fmt.Sprint("en", i)), "The scheduler of the piazza"))
	}
	f.equal("a typo with an Italian stem, and an Italian word", f.search(text("schedular pizza")).Suggestion, "scheduler pizza")
	f.write(document(1, search.Header{ID: "ja", Language: "ja"}, "これは piazza です"), document(1, search.Header{ID: "zh", Language: "zh"}, "没有"),
		document(1, search.Header{ID: "ko", Language: "ko"}, "없다"), document(1, english("square"), "Piazza, piazza"))
	f.ranks(text("piazza"), "square") // though it is rarer among the texts that are not stemmed
	f.finds(text("tracktor"))
	f.equal("a typo's mark", marked(f.search(best("commitfee")).Hits[0]), "The [committee] receives roses.")
}

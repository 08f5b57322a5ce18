package release_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// history matches what rightly differs between a corpus that has changed and one
// that was loaded at once: when a file was last written, and the search engine's
// own score, which counts deleted entries too.
const history = `\.(time|revision)$|(search|similar).*: (\.hits)?\[[^\]]*\]\.score$`

// snippetLeads matches the text before a match in two snippets. The release kept a heading's #,
// and on a cluster the engine chose where a snippet starts.
const snippetLeads = `(harbour\.md|large\.txt)\]\.snippets\[\d\]\[0\]\.text$`

// trendScores matches the score of a trend, which is another statistic's now. Its term, word and counts must be the release's.
const trendScores = `trending.*\.score$`

// lostWord looks for a word that the release does not extract.
var lostWord = step{line: "search zebrafish"}

const lostWordHits = "search zebrafish as jsonl: "

func TestWhatTheReleaseStoredOpensWholeAndCarriesOn(t *testing.T) {
	t.Parallel()
	onBothSites(t, func(t *testing.T, cluster bool) {
		t.Helper()
		s := newSite(t, release(t), cluster)
		s.fill()
		s.stop()
		restore := s.unplug(firstFiles)
		stored := s.read(answers, records, []step{lostWord})
		checkCorpus(t, stored, cluster)

		s.version = today(t)
		report(t, "without its sources, the corpus reads differently", stored.without(snippetLeads).without(trendScores).lostIn(s.read(answers, records, []step{lostWord})))

		// A data folder keeps its caches. New pods have none, and restore them from the topics.
		for _, service := range binaries[1:] {
			must(t, os.RemoveAll(filepath.Join(s.dir, service)))
		}
		restore()
		s.deploy()
		s.change()
		s.expect(0, "verify")
		if cluster {
			s.sendAgain(stored)
		}
		after := s.observe([]step{{line: "dead-letters"}, lostWord}, "jsonl")
		s.stop()
		if after["dead-letters as jsonl: "] != length(2) {
			t.Errorf("only the broken file and the letter that was not dismissed should be open: %v", after)
		}
		if before, now := stored[lostWordHits], after[lostWordHits]; before != length(0) || now != length(1) {
			t.Errorf("an unchanged file should have been read again with today's extraction: %v hits, then %v", before, now)
		}
		fresh := s.recount().read(answers).without(history)
		report(t, "after changes, the corpus differs from a fresh recount", fresh.lostIn(s.read(answers)))

		// This needs every stored text, and the --top that only the release was told.
		restore = s.unplug(lastFiles())
		s.expect(0, "rebuild")
		report(t, "after a rebuild, the corpus differs from a fresh recount", fresh.lostIn(s.read(answers)))

		// The release's manifest has no field for a guessed encoding.
		restore()
		if _, summary := s.outputs(someFailed, "run $SOURCE "+reading); !strings.Contains(summary, "Guessed the encoding of 1 file") {
			t.Errorf("the manifest should have gained the guess for latin1.txt:\n%s", summary)
		}
	})
}

// sendAgain does for a foreign document what a scan does for an object. No scan reaches
// it, so until its producer sends it again it must stay as the release stored it.
func (s *site) sendAgain(stored facts) {
	s.t.Helper()
	const route = "GET web/api/v1/document?id=article-1"
	want := facts{route + ": .type": ""}
	for _, field := range []string{"title", "language", "time", "revision", "size", "excerpt"} {
		want[route+": ."+field] = stored[route+": ."+field]
	}
	s.serve()
	report(s.t, "the upgrade has changed a foreign document", want.lostIn(s.observe([]step{{line: route}})))
	s.produce("$INPUT", "article-1", firstArticle)
	s.settle()
}

// read observes a site on which nothing runs.
func (s *site) read(steps ...[]step) facts {
	s.t.Helper()
	s.serve()
	defer s.stop()
	return s.observe(slices.Concat(steps...), "jsonl")
}

// checkCorpus makes sure that the release has stored all that the upgrade is to be tried on.
func checkCorpus(t *testing.T, stored facts, cluster bool) {
	t.Helper()
	const hits = "search ship --limit 50 as jsonl: "
	want := facts{
		hits + "[$SOURCE/moby.txt].keywords":                             length(3),
		hits + "[$SOURCE/moby.txt].metadata.author":                      "Melville",
		hits + "[$SOURCE/log.jsonl#row=2].title":                         "Tuesday",
		"status as jsonl: [0].offloaded":                                 2.0,
		"dead-letters list --all as jsonl: [$SOURCE/broken.gz].open":     true,
		"dead-letters list --all as jsonl: [$SOURCE/open.txt].open":      true,
		"dead-letters list --all as jsonl: [$SOURCE/dismissed.txt].open": false,
	}
	if cluster {
		want[hits+"[article-1].title"] = "Pilots"
	}
	if lacking := want.lostIn(stored); lacking != nil {
		t.Fatalf("the release's corpus is not the one intended:\n%s", strings.Join(lacking, "\n"))
	}
}

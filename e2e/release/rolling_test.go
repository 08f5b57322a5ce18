package release_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/termflow/termflow/e2e/stack"
)

// fromVectors matches what whole vectors add to the release's answers: more neighbors, which share
// more terms by other weights, and the documents that hold a term without publishing it. Each
// document and shared term that the release listed must still be there.
const fromVectors = `similar.*: (\.hits)?(\[[^\]]*\]\.shared(\[\d+\]\.score)?)?$|^term ship.*: \[0\]\.(hits|total)$`

func TestAnUpgradeNeedsNoSourceAndNoCommandOfItsOwn(t *testing.T) {
	t.Parallel()
	onBothSites(t, func(t *testing.T, cluster bool) {
		t.Helper()
		s := newSite(t, release(t), cluster)
		s.fill()
		s.stop()
		restore := s.unplug(firstFiles)
		stored := s.read(answers).without(history)

		s.version = today(t)
		s.mentions(0, "verify", "no differences", "an earlier release")
		s.mentions(0, "status --format jsonl", `"epoch":1`, `"outdated":true`, `"settled":true`)
		s.searchesTodaysWay()
		s.mentions(0, "search ship --facets type", "Fields are not counted until")
		for _, line := range []string{"distinctive --by language", "trending --spikes", "themes"} {
			s.mentions(1, line, "finish the upgrade")
		}
		if cluster {
			s.rollOut()
		} else {
			s.mentions(1, "run $SOURCE "+reading+" "+scoring, "Rebuilding, because an earlier release", "--allow-empty")
		}
		s.mentions(someFailed, "status --wait --timeout 3m --format jsonl", `"epoch":2`, `"rebuilding":0`, `"outdated":false`)
		const ship = "term ship --limit 50 as jsonl: [0]"
		want := stored.without(fromVectors).without(snippetLeads).without(trendScores)
		want[ship+".total"] = stored[ship+".df"]
		report(t, "after the upgrade, the corpus reads differently", want.lostIn(s.read(answers)))

		s.searchesTodaysWay()
		s.mentions(0, "search harpoo* author:melville --facets author --format jsonl", "moby.txt", `"facet":"author","value":"Melville","count":1`)
		s.mentions(0, "distinctive --by language --format jsonl", `{"group":"en","term":"ship"`)
		s.mentions(0, "trending --spikes", "more than chance")
		s.mentions(0, "themes --count 2 --documents --format jsonl", "moby.txt", `"theme":2`)
		s.read([]step{{line: "GET web/api/v1/distinctive?by=language"}, {line: "GET web/api/v1/spikes"}, {line: "GET web/api/v1/themes"}})
		s.gainsNoSearchLog()

		// No object has been read again yet, and that is no damage.
		restore()
		s.mentions(0, "verify", "no differences")
		s.read([]step{{line: "GET web/api/v1/original?id=$SOURCE/moby.txt"}}) // which fails on any status but 200

		s.version = release(t)
		s.mentions(1, "status", "has format 2", "upgrade termflow")
		s.mentions(1, "run $SOURCE "+reading, "has format 2")
		if !cluster {
			s.mentions(1, "search ship", "has format 2", "newer termflow")
		}
	})
}

// rollOut replaces the release's services one by one, each new one being ready before
// the old one stops. The loader and the indexer, which take any epoch, go last.
func (s *site) rollOut() {
	s.t.Helper()
	installed := s.version
	s.version = release(s.t)
	s.deploy()
	earlier := map[string]*stack.Process{}
	for i, service := range binaries[1:] {
		earlier[service] = s.running[i]
	}
	s.version, s.running = installed, nil
	s.mentions(1, "rebuild", "services of an earlier release are still running")
	for _, service := range []string{"termflow-tfidf", "termflow-tokenizer", "termflow-indexer", "termflow-loader"} {
		s.start(service, serviceFlags[service])
		s.awaitReady(service, s.running[len(s.running)-1])
		s.mentions(0, "status --format jsonl", `"rebuilding":0`)
		s.mentions(0, "search ship", "moby.txt")
		must(s.t, earlier[service].Stop(patience)) // which fails if it has exited by itself
	}
	must(s.t, s.running[0].WaitUntil(s.t.Context(), func(context.Context) error {
		s.mentions(0, "search ship", "moby.txt")
		if !strings.Contains(s.expect(0, "status --format jsonl"), `"outdated":false`) {
			return errors.New("the upgrade is not done")
		}
		return nil
	}))
}

// mentions is expect for a command that must print each of some texts.
func (s *site) mentions(status int, line string, texts ...string) {
	s.t.Helper()
	stdout, stderr := s.outputs(status, line)
	for _, text := range texts {
		if !strings.Contains(stdout+stderr, text) {
			s.t.Errorf("%s: `termflow %s` does not say %q:\n%.2000s%s", s.name, line, text, stdout, stderr)
		}
	}
}

// searchesTodaysWay asks what the release could not, which its index must answer as well as an upgraded one.
func (s *site) searchesTodaysWay() {
	s.t.Helper()
	s.mentions(0, "search harpoon OR Küste --format jsonl", "moby.txt", "leucht.txt")
	s.mentions(0, "search harpoon zebrafish --match best --sort time --since 2000 --facets keyword --format jsonl", "moby.txt", `"facet":"keyword"`)
	s.mentions(0, "search harpoon -whale", "No document matches")
	s.mentions(0, "show $SOURCE/moby.txt harpoons --list --format jsonl", `"text":"harpoon"`)
	s.mentions(0, "distinctive storm -n 1 --format jsonl", `"term":"storm","word":"storm","documents":3,"corpus":3`)
	s.mentions(0, "trending ship --since 2024-03-04 --through 2024-03-05 --format jsonl", `"term":"storm","word":"storm","documents":2,"corpus":2`)
	s.mentions(0, "duplicates --threshold 0.5", "among")
	s.mentions(0, "matrix ships.parquet ship", "term scores of")
	s.read([]step{{line: "GET web/api/v1/distinctive?q=storm"}, {line: "GET web/api/v1/duplicates"}})

	const (
		found = "GET web/api/v1/search?q=harpoon+zebrafish&match=best&sort=time&since=2000"
		text  = "GET web/api/v1/text?id=$SOURCE/moby.txt&q=harpoons"
	)
	offset := float64(strings.Index(firstFiles["moby.txt"], "harpoon"))
	want := facts{found + ": .hits[$SOURCE/moby.txt].offset": offset, text + ": .text": firstFiles["moby.txt"], text + ": .matches[0].start": offset}
	report(s.t, "the API does not lead to the match", want.lostIn(s.read([]step{{line: found}, {line: text}})))
}

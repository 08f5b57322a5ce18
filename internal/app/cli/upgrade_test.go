package cli_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/search"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// outdatedFixture returns a data folder with the first release's version numbers.
// e2e/release has the real one.
func outdatedFixture(t *testing.T) *clitest.Fixture {
	t.Helper()
	d := harbourFixture(t, "--top", "1")
	tamperWith(t, d, func(c *corpus.Corpus) {
		op.Must(t, c.Pipeline.Settings.Update(t.Context(), func(definition *pb.Definition) error {
			definition.FormatVersion, definition.Epochs[0].Analysis.Version = 1, "1"
			return nil
		}))
	})
	path := filepath.Join(d.Data, "index", "catalog.json")
	catalog, err := os.ReadFile(path)
	op.Must(t, err)
	op.Must(t, os.WriteFile(path, bytes.ReplaceAll(catalog, []byte(`"format": 2`), []byte(`"format": 1`)), 0o600))
	return d
}

func TestAnOutdatedCorpusAnswersAtOnce(t *testing.T) {
	t.Parallel()
	d := outdatedFixture(t)
	d.Start("Serving on", "serve", "--listen", "127.0.0.1:0")
	for _, args := range [][]string{{"search", "whale"}, {"keywords", d.ID("a.txt")}, {"term", "whale"}} {
		op.Mentions(t, d.Do(args...).Stdout, "whale")
	}
	op.Mentions(t, d.Do("verify").Stderr, "Recounted 0 of 3 documents, with 5 terms: no differences", "an earlier release read them: 3 documents")
	op.Mentions(t, d.Do("status", "--wait").Stderr, "`termflow scan` upgrades it")
	d.Do("doctor")
	d.Do("rebuild", "--abandon")
	if status := answered[corpus.Status](t, d, "status")[0]; !status.Outdated || !status.Settled || status.Epoch != 1 || status.Rebuilding != 0 {
		t.Errorf("none of that should have begun the upgrade: %+v", status)
	}

	tamperWith(t, d, func(c *corpus.Corpus) {
		entry := indexEntry(t, c, search.KindKeywords, d.ID("a.txt"))
		entry.Keywords[0].Score *= 2
		writeToIndex(t, c, search.Op{Version: entry.Version, Keywords: &search.Keywords{Header: entry.Header, N: entry.N, Keywords: entry.Keywords}})
	})
	op.Names(t, d.Expect(command.Failed, "verify", "--format", "jsonl").Stdout, "keywords-index "+d.ID("a.txt"))
	op.Mentions(t, d.Do("verify", "--repair").Stderr, "Recounted 3 of 3 documents")
}

func TestAWriterUpgradesWithTheStoredSettingsAndTexts(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		command           string
		away, interrupted bool
	}{
		"run":                       {command: "run"},
		"run, the source away":      {command: "run", away: true},
		"scan, the source away":     {command: "scan", away: true},
		"scan, after interruption":  {command: "scan", interrupted: true},
		"rebuild, with no settings": {command: "rebuild"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, args, outcome := outdatedFixture(t), []string{c.command}, command.Done
			if c.command == "run" {
				args = append(args, d.Docs, "--analyzer", "plain", "--top", "1")
			}
			if c.interrupted {
				interruptUpgrade(t, d)
			}
			if c.away {
				op.Must(t, os.Rename(d.Docs, d.Docs+".away"))
				outcome = command.Failed
			}
			d.Expect(outcome, args...)

			status := answered[corpus.Status](t, d, "status")[0]
			if status.Outdated || !status.Settled || status.Epoch != 2 || !slices.Contains(status.Analysis, "--analyzer=plain") {
				t.Errorf("the status is %+v", status)
			}
			if hits := answered[search.Hit](t, d, "search", "harbour"); len(hits) != 2 || len(hits[0].Keywords) != 1 {
				t.Errorf("a search finds %+v", hits)
			}
			if left, _ := filepath.Glob(filepath.Join(d.Data, "index", "*-1")); left != nil {
				t.Errorf("the old indices are left: %v", left)
			}
			if c.away {
				op.Must(t, os.Rename(d.Docs+".away", d.Docs))
			}
			op.Mentions(t, d.Do("verify").Stderr, "Recounted 3 of 3 documents")
		})
	}
}

func interruptUpgrade(t *testing.T, d *clitest.Fixture) {
	t.Helper()
	tamperWith(t, d, func(c *corpus.Corpus) {
		op.Must(t, c.Pipeline.Settings.RaiseFormat(t.Context(), true))
		op.Must(t, c.Pipeline.Settings.BeginUpgrade(t.Context()))
	})
	op.Mentions(t, d.Do("search", "whale").Stdout, "a.txt")
	op.Mentions(t, d.Do("verify").Stderr, "no differences")
	expectAdvice(t, d, command.Failed, "`termflow scan` finishes the work", "status", "--wait")
	expectAdvice(t, d, command.Failed, "cannot be abandoned", "rebuild", "--abandon")
}

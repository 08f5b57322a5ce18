package cli_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/pipeline/progress"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

func operatorOf(t *testing.T, d *clitest.Fixture) op.Operator {
	t.Helper()
	return op.Operator{T: t, Expect: d.Expect}
}

func TestAMovedSourceIsNamedUntilItIsForgotten(t *testing.T) {
	t.Parallel()
	d := harbourFixture(t)
	o, old, moved := operatorOf(t, d), "file://"+d.Docs, d.Docs+"-moved"
	op.Must(t, os.Rename(d.Docs, moved))
	problem := o.Finds("source_missing")[0]
	op.Mentions(t, d.Do("status", "--wait").Stdout, problem.Problem, problem.Cause, problem.Fix)

	d.Expect(command.Failed, "scan")
	op.Must(t, os.Rename(moved, d.Docs))
	o.Finds()

	op.Must(t, os.Rename(d.Docs, moved))
	said := d.Do("run", moved, "--analyzer", "plain").Stderr
	op.Mentions(t, said, old+" is gone", "still counts 3 documents", "corpus of 6 documents")
	o.Follow(said)
	o.Finds()
	if status := o.Status(); status.Documents != 3 || len(status.Sources) != 1 || len(status.Scans) != 1 || status.Scans[0].Listed != 3 {
		t.Errorf("after the fix: %+v", status)
	}
	tamperWith(t, d, func(c *corpus.Corpus) {
		if scan := c.Pipeline.Settings.Scan(old); scan != nil {
			t.Errorf("the forgotten source still has %v", scan)
		}
	})
}

func TestAnEmptiedSourceIsAProblemUntilItsDocumentsAreDeleted(t *testing.T) {
	t.Parallel()
	d := harbourFixture(t)
	o := operatorOf(t, d)
	for _, name := range []string{"a.txt", "b.txt", "sub/c.txt"} {
		d.Remove(name)
	}
	o.Finds("source_empty")
	d.Write(".hidden", "so that only a scan sees it as empty")
	d.Expect(command.Failed, "scan")
	o.Follow(o.Finds("source_empty")[0].Fix)
	o.Finds()

	// With nothing loaded from it, it can still be forgotten.
	op.Must(t, os.RemoveAll(d.Docs))
	o.Follow(o.Finds("source_missing")[0].Fix)
	o.Finds()
}

// buryFolder makes a folder that not even root can list, since its path is too long.
func buryFolder(t *testing.T, parent string) {
	t.Helper()
	root, err := os.OpenRoot(parent)
	op.Must(t, err)
	defer root.Close()
	op.Must(t, root.MkdirAll("deep"+strings.Repeat("/"+strings.Repeat("x", 250), 17), 0o700))
}

func TestAnUnreadableFolderIsAProblemUntilAScanCanDoWithoutIt(t *testing.T) {
	t.Parallel()
	d := harbourFixture(t)
	o, sub := operatorOf(t, d), filepath.Join(d.Docs, "sub")
	buryFolder(t, sub)
	d.Expect(command.SomeFailed, "scan")
	problem := o.Finds("source_unreadable")[0]
	op.Mentions(t, problem.String(), d.ID("sub/deep/x"), "too long", "--exclude")
	op.Mentions(t, d.Do("status", "--wait", "--format", "jsonl").Stdout, `"failed":1`, `"stage":"scan"`)

	// A scan of a part says nothing of the rest.
	d.Expect(command.Done, "scan", filepath.Join(d.Docs, "a.txt"))
	if status := o.Status(); status.Failed != 1 || status.Scans[0].Listed != 3 {
		t.Errorf("after a scan of one file: %+v", status)
	}

	// It is counted once, even when a source inside the first takes it over.
	d.Expect(command.SomeFailed, "run", sub, "--analyzer", "plain")
	problem = o.Finds("source_unreadable")[0]
	op.Mentions(t, d.Expect(command.SomeFailed, "scan", "--format", "jsonl").Stdout, `"failed":1`)

	op.Must(t, os.RemoveAll(filepath.Join(sub, "deep")))
	o.Follow(problem.Fix)
	o.Finds()
}

func TestAnIndexLeftBehindIsAProblemUntilItIsFilled(t *testing.T) {
	t.Parallel()
	const warning = "the search index is out of date"
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		d := harbourFixture(t)
		o, run := operatorOf(t, d), []string{"run", d.Docs, "--analyzer", "plain", "--no-index"}
		if said := d.Do(run...).Stderr + d.Do("search", "whale").Stderr; strings.Contains(said, warning) {
			t.Errorf("nothing has changed, and yet: %s", said)
		}
		d.Write("new.txt", "zebra")
		stop := d.Start("Watching", append(run, "--watch")...)
		op.Mentions(t, o.Finds("index_behind indexer")[0].Fix, "once the present run has ended")
		op.Mentions(t, stop().Stderr, warning)
		op.Mentions(t, d.Do("status", "--no-index", "--format", "jsonl").Stdout, `"healthy":true`)
		said := d.Do("search", "zebra").Stderr
		op.Mentions(t, said, warning)
		o.Follow(said)
		o.Finds()
		if found := d.Do("search", "zebra"); !strings.Contains(found.Stdout, "new.txt") || found.Stderr != "" {
			t.Errorf("after the fix: %+v", found)
		}
	})
	t.Run("Elasticsearch", func(t *testing.T) {
		t.Parallel()
		d, server := elasticFixture(t)
		o, at := operatorOf(t, d), "--elasticsearch="+server.URL
		d.Do("run", d.Docs, "--no-index")
		o.Finds()
		d.Do("run", d.Docs, at)
		d.Write("new.txt", "zebra")
		op.Mentions(t, d.Do("run", d.Docs, "--no-index").Stderr, warning, "with --elasticsearch")
		o.Finds("index_behind indexer")
		o.Follow(answered[corpus.Status](t, d, "status", at)[0].Problems[0].Fix)
		requireIndexed(t, d, server, "a.txt", "new.txt", "z.txt")
		op.Mentions(t, d.Do("status", "--format", "jsonl").Stdout, `"healthy":true`)
	})
}

func TestUnfinishedWorkInADataFolderIsAProblem(t *testing.T) {
	t.Parallel()
	d := harbourFixture(t)
	o := operatorOf(t, d)
	tamperWith(t, d, func(c *corpus.Corpus) { op.Must(t, c.Pipeline.Requests.Reload(t.Context(), []string{d.ID("a.txt")})) })
	if objects := o.Status().Objects; objects != (progress.Objects{Done: 2, Total: 3}) {
		t.Errorf("with one request waiting: %+v", objects)
	}
	op.Mentions(t, d.Do("status").Stdout, "2 of 3 objects")
	o.Follow(o.Finds("stage_stopped loader")[0].Fix)
	o.Finds()

	tamperWith(t, d, func(c *corpus.Corpus) {
		_, err := c.Pipeline.Settings.BeginRebuild(t.Context(), c.Pipeline.Settings.Epochs()[0].Analysis, nil)
		op.Must(t, err)
	})
	problem := o.Finds("stage_stopped tokenizer", "stage_stopped tfidf", "stage_stopped indexer")[0]
	op.Mentions(t, problem.Problem, "rebuild into epoch 2")
	o.Follow(problem.Fix)
	o.Finds()
}

const png = "\x89PNG\r\n\x1a\n0000"

func zipOf(t *testing.T, files map[string]string) string {
	t.Helper()
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for name, content := range files {
		member, err := w.CreateHeader(&zip.FileHeader{Name: name})
		op.Must(t, err)
		_, err = member.Write([]byte(content))
		op.Must(t, err)
	}
	op.Must(t, w.Close())
	return packed.String()
}

func TestTheCountsAgreeEverywhere(t *testing.T) {
	t.Parallel()
	d := clitest.New(t)
	for name, content := range map[string]string{
		"a.txt": "whale", "empty.txt": "", "p.png": png, "broken.pdf": "%PDF-1.4 and no more", "a#row=1.txt": "misnamed",
		"rows.csv": "id,body\n1,ship\n2,\n", "mixed.zip": zipOf(t, map[string]string{"in.txt": "anchor", "art/q.png": png}),
		"only.zip": zipOf(t, map[string]string{"r.png": png}), "excluded.txt": "counted nowhere",
	} {
		d.Write(name, content)
	}
	op.Must(t, os.Symlink("nowhere", filepath.Join(d.Docs, "link")))
	ran := d.Expect(command.SomeFailed, "run", d.Docs, "--text-field", "body", "--exclude", "excluded.txt").Stderr
	op.Mentions(t, ran, "5 documents, ", "5 skipped, 2 failed", "Skipped as a link that leads nowhere")
	counts := []string{`"documents":5`, `"skipped":5`, `"failed":2`}
	op.Mentions(t, d.Expect(command.SomeFailed, "scan", "--format", "jsonl").Stdout, counts...)
	op.Mentions(t, d.Do("status", "--format", "jsonl").Stdout, counts...)
	op.Mentions(t, d.Do("doctor").Stdout, "5 documents, 5 skipped, 2 failed")

	skipped := []manifest.Skipped{
		{ID: d.ID("link"), Reason: "a link that leads nowhere", Count: 1},
		{ID: d.ID("mixed.zip#row=art/q.png"), Reason: "image", Type: "png", Count: 1},
		{ID: d.ID("only.zip"), Reason: "archive without documents", Type: "zip", Count: 1},
		{ID: d.ID("only.zip#row=r.png"), Reason: "image", Type: "png", Count: 1},
		{ID: d.ID("p.png"), Reason: "image", Type: "png", Count: 1},
	}
	if got := answered[manifest.Skipped](t, d, "status", "--skipped"); !slices.Equal(got, skipped) {
		t.Errorf("status --skipped lists %+v", got)
	}
	op.Mentions(t, d.Do("status", "--skipped", "--format", "csv").Stdout, "id,reason\n", d.ID("p.png")+",image\n")

	op.Must(t, os.Rename(d.Docs, d.Docs+"-moved"))
	server := d.Launch("serve", "--listen", "127.0.0.1:0", "--ops-listen", "127.0.0.1:0", "--log-level", "info")
	api := server.Await(`Serving on (http://[\d.:]+)`) + "/api/v1/"
	served := op.Get(t, api+"status")
	op.Mentions(t, served, counts...)
	op.Mentions(t, op.Get(t, api+"counts"), counts[0])
	if got, want := clitest.Lines[corpus.Status](t, served)[0], operatorOf(t, d).Status(); len(got.Problems) != 1 || !reflect.DeepEqual(got, want) {
		t.Errorf("the API has %+v, and status %+v", got, want)
	}
	if page := clitest.Lines[query.SkippedPage](t, op.Get(t, api+"skipped?offset=1&limit=2"))[0]; page.Total != 5 || !slices.Equal(page.Skipped, skipped[1:3]) {
		t.Errorf("the API lists %+v", page)
	}
	op.Mentions(t, op.Get(t, "http://"+server.Await(`serving health checks.*?(127\.0\.0\.1:\d+)`)+"/metrics"),
		`termflow_outcomes{outcome="documents"} 5`, `termflow_outcomes{outcome="skipped"} 5`, `termflow_outcomes{outcome="failed"} 2`,
		`termflow_problems{kind="source_missing"} 1`, `termflow_problems{kind="stage_stopped"} 0`, `termflow_last_scan_timestamp_seconds{source="file://`)
}

func TestSkippedMembersPastTheRoomForNamesAreStillCounted(t *testing.T) {
	t.Parallel()
	d, members := clitest.New(t), map[string]string{"a.txt": "whale"}
	const images = 1500
	for i := range images {
		members[fmt.Sprintf("%0900d.png", i)] = png
	}
	d.Write("many.zip", zipOf(t, members))
	op.Mentions(t, d.Do("run", d.Docs, "--no-index").Stderr, "1,500 skipped")
	rows := answered[manifest.Skipped](t, d, "status", "--skipped")
	if rest := rows[0]; len(rows) < 300 || rest.ID != d.ID("many.zip") || int(rest.Count)+len(rows)-1 != images || !strings.Contains(rest.Reason, "more files") {
		t.Errorf("%d rows, the first being %+v", len(rows), rest)
	}
}

func TestAWatchLogsEveryScanAndRecordsOnlyNews(t *testing.T) {
	t.Parallel()
	d := harbourFixture(t)
	watch := d.Launch("run", d.Docs, "--analyzer", "plain", "--watch", "--watch-interval", "10ms", "--log-level", "info")
	watch.Await(`(?s)((?:scanned[^\n]*"listed": 3.*?){30})`)
	d.Write("new.txt", "zebra")
	watch.Await(`(Settled: 4 documents)`)
	scans := strings.Count(watch.Stop().Stderr, "scanned")
	if scan := operatorOf(t, d).Status().Scans[0]; scan.Listed != 4 || scan.IntervalSeconds != 0.01 || !scan.Complete {
		t.Errorf("the last scan is %+v", scan)
	}
	var quiet int
	for _, rec := range clitest.Lines[struct{ Value struct{ Changed int } }](t, d.Do("cat", "settings", "--key", "scan file://"+d.Docs).Stdout) {
		if rec.Value.Changed == 0 {
			quiet++
		}
	}
	// The run's own scan and the watch's first have no changes, and a slow machine may see a minute or two pass.
	if quiet < 2 || quiet > 4 {
		t.Errorf("%d of %d scans were recorded with no news", quiet, scans)
	}
}

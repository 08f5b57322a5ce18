package loader_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	"github.com/termflow/termflow/services/loader"
)

// eventsOnly leaves no test the time to be saved by a scheduled scan.
var eventsOnly = loader.Schedule{Interval: time.Hour}

// watch follows a path in the rig's root, and returns the watch's log once it has scanned.
func (r *rig) watch(name string, schedule loader.Schedule) *observer.ObservedLogs {
	r.t.Helper()
	core, logs := observer.New(zap.InfoLevel)
	watching := r.broker.CreatePipeline(nil)
	watching.Log = zap.New(core)
	catalog := openCatalog(r.t, watching, r.path(name))
	kafkatest.Go(r.t, func(ctx context.Context) error {
		loader.NewScanner(watching, catalog, loader.ScanOptions{}).Watch(ctx, schedule, catalog.Sources(), nil)
		return nil
	})
	r.awaitLog(logs, "scanned")
	return logs
}

func (r *rig) awaitLog(logs *observer.ObservedLogs, text string) {
	r.t.Helper()
	kafkatest.Eventually(r.t, "the log says "+text, func() bool { return strings.Contains(fmt.Sprint(logs.All()), text) })
}

func (r *rig) path(name string) string { return filepath.Join(r.root, name) }

func (r *rig) write(name, text string) {
	r.t.Helper()
	must(r.t, os.MkdirAll(filepath.Dir(r.path(name)), 0o700))
	must(r.t, os.WriteFile(r.path(name), []byte(text), 0o600))
}

func (r *rig) move(from, to string) { must(r.t, os.Rename(r.path(from), r.path(to))) }

// await waits until the documents are exactly these, as NAME=TEXT.
func (r *rig) await(want ...string) {
	r.t.Helper()
	slices.Sort(want)
	kafkatest.Eventually(r.t, fmt.Sprint("the documents are ", want), func() bool {
		var got []string
		must(r.t, r.Records.ReadAll(kafkatest.Context(r.t), r.Topic(topology.Documents), func(rec kafka.Record) error {
			name := strings.TrimPrefix(string(rec.Key), r.id("docs/")) + "="
			got = slices.DeleteFunc(got, func(old string) bool { return strings.HasPrefix(old, name) })
			if rec.Value == nil {
				return nil
			}
			_, text, err := record.DecodeDocument(rec.Value[1:])
			got = append(got, name+string(text))
			return err
		}))
		slices.Sort(got)
		return slices.Equal(got, want)
	})
}

func TestFileEventsLoadChangesWithoutAFullScan(t *testing.T) {
	t.Parallel()
	r := newRig(t, "docs/a", "docs/data/"+source.DataMarker, "docs/.git/x")
	logs := r.watch("docs", eventsOnly)
	r.await("a=words")

	for _, ignored := range []string{"docs/.git/y", "docs/data/z", "docs/.hidden/z"} {
		r.write(ignored, "ignored")
	}
	r.write("docs/a", "edited")
	r.write("docs/new/deep/b", "one")
	r.await("a=edited", "new/deep/b=one")

	r.write("docs/a.tmp", "saved") // as an editor does
	r.move("docs/a.tmp", "docs/a")
	r.move("docs/new", "docs/moved")
	r.await("a=saved", "moved/deep/b=one")

	r.write("docs/moved/deep/b", "two") // the folders are still watched, by their new names
	r.write("outside/c", "three")
	r.move("outside", "docs/new")
	r.await("a=saved", "moved/deep/b=two", "new/c=three")

	must(t, os.RemoveAll(r.path("docs/moved")))
	must(t, os.Remove(r.path("docs/a")))
	r.write("docs/new/c", "four")
	r.await("new/c=four")
	if history := r.history(r.id("docs/a")); strings.Count(history, "-") != 1 || logs.Len() != 1 {
		t.Errorf("the saved file has the records %s, and the log is %v", history, logs.All())
	}
}

func TestEventsDoNotEmptyASource(t *testing.T) {
	t.Parallel()
	r := newRig(t, "docs/a", "docs/sub/b")
	logs := r.watch("docs", eventsOnly)
	r.await("a=words", "sub/b=words")
	must(t, os.Remove(r.path("docs/a")))
	must(t, os.RemoveAll(r.path("docs/sub")))
	r.awaitLog(logs, "has turned up empty")
	if documents, _ := r.outcome(); documents != 2 {
		t.Errorf("%d documents are left", documents)
	}
	r.write("docs/c", "new") // now the others are really gone
	r.await("c=new")
}

func TestAWatchFollowsASourceThatIsReplaced(t *testing.T) {
	t.Parallel()
	r := newRig(t, "docs/a", "next/b")
	logs := r.watch("docs", eventsOnly)
	r.await("a=words")
	r.move("docs", "old")
	r.awaitLog(logs, "does not exist")
	must(t, os.Symlink("next", r.path("docs")))
	r.await("b=words")
	r.write("next/b", "edited")
	r.await("b=edited")
}

func TestAFileAsASourceIsFollowedThroughItsSaves(t *testing.T) {
	t.Parallel()
	r := newRig(t, "docs/a", "docs/b")
	r.watch("docs/a", eventsOnly)
	for _, text := range []string{"one", "two"} {
		r.write("docs/a.tmp", text)
		r.move("docs/a.tmp", "docs/a")
		r.await("a=" + text)
	}
}

func TestMoreChangesThanScopesAreFoundByAFullScan(t *testing.T) {
	t.Parallel()
	r, want := newRig(t, "docs/a"), []string{"a=words"}
	r.watch("docs", eventsOnly)
	for i := range 700 {
		r.write(fmt.Sprint("elsewhere/", i), "words")
		want = append(want, fmt.Sprint(i, "=words"))
	}
	for i := range 700 {
		r.move(fmt.Sprint("elsewhere/", i), fmt.Sprint("docs/", i))
	}
	r.await(want...)
}

func TestASourceWithoutEventsIsScannedAtTheIntervalAndSaysSoOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, "docs/target")
	must(t, os.Symlink("target", r.path("docs/link")))
	logs := r.watch("docs/link", loader.Schedule{Interval: 10 * time.Millisecond, Relaxed: true})
	r.await("link=words")
	r.write("docs/target", "edited")
	r.await("link=edited")
	if said := logs.FilterMessageSnippet("no file events").All(); len(said) != 1 || !strings.Contains(fmt.Sprint(said), "name the target") {
		t.Errorf("got %v", said)
	}
}

package cli_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/pipeline/topology"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
	"github.com/termflow/termflow/internal/testkit/naive"
)

func expectCleanStart(t *testing.T, d *clitest.Fixture) {
	t.Helper()
	op.Mentions(t, d.Do("reset").Stderr, "nothing of a pipeline")
	d.Remove("b.txt")
	result := d.Do("run", d.Docs, "--analyzer", "plain", "--partitions", "1", "--format", "jsonl", "--no-index")
	d.Do("status", "--wait")
	op.Must(t, naive.New(d.Texts).Check(clitest.Keywords(t, result.Stdout), 10, 0))
	op.Mentions(t, d.Do("verify").Stderr, "2 of 2 documents")
}

func TestResetAsksFirstAndLeavesACleanStart(t *testing.T) {
	t.Parallel()
	d := harbourFixture(t, "--offload-threshold", "0")
	op.Mentions(t, d.Do("reset", "--dry-run").Stdout, "termflow.documents", "termflow.tfidf", "documents-1", "3 objects", filepath.Join(d.Data, "cache"))
	op.Mentions(t, d.Expect(command.Failed, "reset").Stderr, "no terminal", "--yes")
	op.Mentions(t, d.Do("reset", "--yes", "--prefix", "other").Stderr, "nothing of a pipeline")
	d.Do("verify")
	d.Do("reset", "--yes", "--partitions", "1")
	expectCleanStart(t, d)
}

func TestResetWorksWithoutTheDefinition(t *testing.T) {
	t.Parallel()
	d := harbourFixture(t, "--offload-threshold", "0")
	d.Do("rebuild", "--idf", "smooth", "--offload-threshold", "0")
	tamperWith(t, d, func(c *corpus.Corpus) {
		op.Must(t, c.Pipeline.Kafka.DeleteTopics(t.Context(), []string{c.Pipeline.Topic(topology.Settings), c.Pipeline.Topic(topology.Manifest)}))
	})
	op.Mentions(t, d.Expect(command.Failed, "doctor").Stdout, "termflow reset")
	op.Mentions(t, d.Do("reset", "--yes").Stdout, "termflow.scores-2", "termflow.tfidf-2", "keywords-2", "blobs/termflow.scores-2/")
	expectCleanStart(t, d)
}

func TestResetWorksWhenTheDataFoldersFilesAreDamaged(t *testing.T) {
	t.Parallel()
	d := harbourFixture(t)
	op.Must(t, filepath.WalkDir(d.Data, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".json") {
			return err
		}
		return os.WriteFile(path, []byte("damaged"), 0o600)
	}))
	op.Mentions(t, d.Expect(command.Failed, "status").Stderr, "termflow reset")
	d.Do("reset", "--yes")
	d.Do("doctor")
	expectCleanStart(t, d)
}

func TestBesideAWriterResetAndRashGCAreRefusedButRepairWorks(t *testing.T) {
	t.Parallel()
	d := clitest.New(t)
	d.Write("a.txt", "whale")
	unwatched := filepath.Join(t.TempDir(), "a.txt") // a write through a hard link gives the watch no event
	op.Must(t, os.Link(filepath.Join(d.Docs, "a.txt"), unwatched))
	d.Start("1 document", "run", d.Docs, "--watch", "--watch-interval", "1h", "--partitions", "1")
	op.Mentions(t, d.Expect(command.Failed, "reset", "--yes").Stderr, "another termflow is writing")
	op.Mentions(t, d.Expect(command.Failed, "gc", "--grace", "0").Stderr, "stop the services")
	d.Do("gc")
	op.Must(t, os.WriteFile(unwatched, []byte("squid"), 0o600))
	op.Mentions(t, d.Do("verify", "--repair").Stderr, "Repaired")
}

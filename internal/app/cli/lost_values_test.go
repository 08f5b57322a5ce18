package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/app/command"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

var blobDamages = map[string]func(t *testing.T, path string){
	"cut":     func(t *testing.T, path string) { t.Helper(); damageTail(t, path, 3, false) },
	"zeroed":  func(t *testing.T, path string) { t.Helper(); damageTail(t, path, 20, true) },
	"missing": func(t *testing.T, path string) { t.Helper(); op.Must(t, os.Remove(path)) },
}

// editedFixture offloads everything. Its edits leave a superseded text as long as the live one.
func editedFixture(t *testing.T, flags ...string) *clitest.Fixture {
	t.Helper()
	flags = append(flags, "--offload-threshold", "0")
	d := harbourFixture(t, append(flags, "--top", "0")...)
	for day, text := range []string{"squid squid ship", "shark shark ship"} {
		d.Write("a.txt", text)
		modified := time.Date(2020, 1, 1+day, 0, 0, 0, 0, time.UTC) // it is stored with the text, and nanoseconds vary in length
		op.Must(t, os.Chtimes(filepath.Join(d.Docs, "a.txt"), modified, modified))
		runExactly(t, d, flags...)
	}
	return d
}

// liveBlob is the file of a topic's last value for a.txt, or of the last share.
func liveBlob(t *testing.T, d *clitest.Fixture, role string) string {
	t.Helper()
	args := []string{"cat", role}
	if role != "document-frequencies" {
		args = append(args, "--key", d.ID("a.txt"))
	}
	records := clitest.Lines[struct{ Offloaded string }](t, d.Do(args...).Stdout)
	return filepath.Join(d.Data, strings.TrimPrefix(records[len(records)-1].Offloaded, "folder://"))
}

func TestARunWithNothingToLoadMendsALiveBlobOfAnyTopic(t *testing.T) {
	t.Parallel()
	// An index that comes later has yet to read the damaged value.
	for index, flags := range map[string][]string{"indexed": nil, "indexed later": {"--no-index"}} {
		original := editedFixture(t, flags...)
		for _, role := range []string{"documents", "term-counts", "document-frequencies", "scores"} {
			for name, damage := range blobDamages {
				t.Run(index+"/"+role+"/"+name, func(t *testing.T) {
					t.Parallel()
					d := copyFixture(t, original)
					damage(t, liveBlob(t, d, role))
					d.Expect(command.Failed, append([]string{"verify"}, flags...)...)
					runExactly(t, d, "--offload-threshold", "0")
					op.Mentions(t, d.Do("verify").Stderr, "3 of 3 documents", "no differences")
				})
			}
		}
	}
}

func TestADamagedBlobThatWasSupersededReloadsNothing(t *testing.T) {
	t.Parallel()
	d := harbourFixture(t, "--offload-threshold", "0", "--top", "0")
	superseded := []string{liveBlob(t, d, "documents"), liveBlob(t, d, "scores")}
	d.Write("a.txt", "squid")
	runExactly(t, d, "--offload-threshold", "0")
	live := liveBlob(t, d, "documents")
	for _, blob := range superseded {
		damageTail(t, blob, 3, false)
	}
	runExactly(t, d, "--offload-threshold", "0")
	if got := liveBlob(t, d, "documents"); got != live {
		t.Errorf("the text moved from %s to %s", live, got)
	}
}

//go:build unix

package embedded_test

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/search"
)

// fillDisk makes every write to a file fail until room is made.
func fillDisk(t *testing.T) (makeRoom func()) {
	t.Helper()
	var usual syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Max: usual.Max}))
	return func() { must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) }
}

func TestFullDiskPutsWritesOffAndLetsSearchesGoOn(t *testing.T) {
	// The limit on files holds for a whole process, so the test takes one of its own.
	const alone = "TERMFLOW_TEST_ALONE"
	if os.Getenv(alone) == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), alone+"=1")
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	dir := t.TempDir()
	index := filled(t, dir)
	refused := func(id string) {
		outcomes, err := index.Write(t.Context(), 1, whale(6, id))
		must(t, err)
		if got := outcomes[0]; got.State != search.Retryable || !errors.Is(got.Err, search.ErrUnavailable) ||
			!strings.Contains(got.Err.Error(), "the disk that holds "+dir) {
			t.Fatalf("got %+v; want the write put off and the disk named", got)
		}
		if total, err := whales(t, index); total == 0 || err != nil {
			t.Fatalf("a search finds %d documents, %v", total, err)
		}
	}

	makeRoom := fillDisk(t)
	refused("b")
	refused("b")
	refused("c")
	makeRoom()
	for done := false; !done; time.Sleep(10 * time.Millisecond) {
		outcomes, err := index.Write(t.Context(), 1, append(whale(6, "b"), whale(6, "c")...))
		must(t, err)
		done = outcomes[0].State == search.Done
	}

	// It closes and opens on a full disk too, with what was confirmed.
	defer fillDisk(t)()
	refused("d")
	must(t, index.Close())
	if total, err := whales(t, open(t, dir)); total != 3 || err != nil {
		t.Errorf("got %d documents, %v; want 3", total, err)
	}
}

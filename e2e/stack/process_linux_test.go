package stack

import (
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

// The test runs itself as a parent that is killed before it can clean up. Parent
// and child share a pipe, which ends only when both are gone.
func TestChildDiesWithAKilledTest(t *testing.T) {
	const asParent = "STACK_TEST_AS_PARENT"
	if os.Getenv(asParent) != "" {
		child := exec.Command("sleep", "120")
		child.Stdout = os.Stdout
		Spawn(t, child)
		must(t, syscall.Kill(os.Getpid(), syscall.SIGKILL))
	}

	reader, writer, err := os.Pipe()
	must(t, err)
	defer reader.Close()
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), asParent+"=1", "TMPDIR="+t.TempDir())
	cmd.Stdout = writer
	parent := Spawn(t, cmd)
	must(t, writer.Close())

	must(t, reader.SetReadDeadline(time.Now().Add(time.Minute)))
	if _, err := io.ReadAll(reader); err != nil {
		t.Fatalf("the child outlived its parent: %v", err)
	}
	if status, err := parent.Wait(time.Minute); status != -1 || err != nil {
		t.Errorf("the parent was not killed: status %d, error %v", status, err)
	}
}

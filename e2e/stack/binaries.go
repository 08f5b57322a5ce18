package stack

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// builds maps a binary's name to the func() (string, error) that builds it once.
var builds sync.Map

// Binary builds cmd/NAME, once in this process, and returns its path. Test
// packages share the result, which the go command leaves alone while it is current.
func Binary(tb testing.TB, name string) string {
	tb.Helper()
	root := Root(tb)
	once, _ := builds.LoadOrStore(name, sync.OnceValues(func() (string, error) {
		// Not the test's context: later tests get this result too.
		ctx := context.Background()
		path := filepath.Join(root, ".stack", "bin", name)
		return path, withLock(ctx, path+".lock", func() error {
			return runTool(ctx, root, "env", "GOWORK=off", "go", "build", "-o", path, "./cmd/"+name)
		})
	}))
	path, err := once.(func() (string, error))() //nolint:errcheck // The map holds nothing else.
	must(tb, err)
	return path
}

// Command prepares one of termflow's binaries to run in an empty folder, without
// the caller's TERMFLOW_* and AWS_* variables. Append to Env to set some.
func Command(tb testing.TB, name string, args ...string) *exec.Cmd {
	tb.Helper()
	cmd := exec.Command(Binary(tb, name), args...)
	cmd.Dir = tb.TempDir()
	cmd.Env = cleanEnviron()
	return cmd
}

// Spawn starts any command as a child that is killed when the test ends. Its
// output goes to [Process.Log], unless cmd says otherwise; a failed test prints the end of it.
func Spawn(tb testing.TB, cmd *exec.Cmd) *Process {
	tb.Helper()
	process, err := startProcess(filepath.Base(cmd.Path), cmd, filepath.Join(tb.TempDir(), "log"))
	must(tb, err)
	tb.Cleanup(func() { process.endWith(tb) })
	return process
}

func (p *Process) endWith(tb testing.TB) {
	tb.Helper()
	p.Kill()
	if tb.Failed() {
		tb.Logf("the log of %s (process %d) ends:\n%s", p.name, p.PID(), lastLines(p.Log()))
	}
}

// checkoutRoot is worked out at start, before any test can change directory.
var checkoutRoot, errNoCheckout = findRoot()

// Root returns the top folder of the checkout.
func Root(tb testing.TB) string {
	tb.Helper()
	must(tb, errNoCheckout)
	return checkoutRoot
}

func findRoot() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for !exists(filepath.Join(dir, "go.work")) {
		if dir == filepath.Dir(dir) {
			return "", errors.New("found no go.work above the working directory: run tests inside the checkout")
		}
		dir = filepath.Dir(dir)
	}
	return dir, nil
}

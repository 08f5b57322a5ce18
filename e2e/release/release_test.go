// Package release_test keeps two promises: a program written against the release
// keeps working, and what the release stored opens whole.
//
// It builds the release from the git history and sees both versions only as a
// user does, through their binaries and published files. It imports nothing of
// termflow's own, so the code can move freely.
//
// To cover something more, add a line to a table in steps_test.go, or a document
// to corpus_test.go. A field that may rightly differ goes in that step's varies.
package release_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/termflow/termflow/e2e/stack"
)

// releaseCommit is the release that the promises are about.
const releaseCommit = "071c94462546da76b22e94517c7d1bcbb0076ba9"

var binaries = []string{"termflow", "termflow-loader", "termflow-tokenizer", "termflow-tfidf", "termflow-indexer"}

// version is one termflow: its source tree, and its binaries.
type version struct {
	name, tree string
	binary     func(t *testing.T, name string) string
}

func today(t *testing.T) version {
	t.Helper()
	return version{"today", stack.Root(t), func(t *testing.T, name string) string {
		t.Helper()
		return stack.Binary(t, name)
	}}
}

var built struct {
	sync.Once

	err error
}

// release unpacks and builds the release, once, in the checkout's .stack folder.
func release(t *testing.T) version {
	t.Helper()
	root := stack.Root(t)
	tree := filepath.Join(root, ".stack", "release-"+releaseCommit[:7])
	built.Do(func() {
		if built.err = unpack(root, releaseCommit, tree); built.err == nil {
			_, built.err = output(tree, "go", "build", "-buildvcs=false", "-o", "bin/", "./cmd/...")
		}
	})
	must(t, built.err)
	return version{"release", tree, func(_ *testing.T, name string) string { return filepath.Join(tree, "bin", name) }}
}

func unpack(checkout, commit, tree string) error {
	archive, err := output(checkout, "git", "archive", commit)
	if err != nil {
		return fmt.Errorf("the released commit %s is not in this checkout's history; get it with `git fetch --unshallow`, or clone without --depth: %w", commit, err)
	}
	if err := os.MkdirAll(tree, 0o755); err != nil {
		return err
	}
	tar := exec.Command("tar", "-x", "-C", tree)
	tar.Stdin = strings.NewReader(archive)
	if said, err := tar.CombinedOutput(); err != nil {
		return fmt.Errorf("tar: %w: %s", err, said)
	}
	return nil
}

func TestAMissingReleaseIsAFailure(t *testing.T) {
	err := unpack(stack.Root(t), strings.Repeat("1", len(releaseCommit)), t.TempDir())
	if err == nil || !strings.Contains(err.Error(), "git fetch --unshallow") {
		t.Errorf("got %v", err)
	}
}

// output runs a tool outside the Go workspace, and returns its standard output.
func output(dir, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(context.Background(), program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(os.Environ(), "GOWORK=off", "KUBECONFIG="+os.DevNull)
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s%s", filepath.Base(program), strings.Join(args, " "), err, stdout, &stderr)
	}
	return string(stdout), err
}

func mustOutput(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	stdout, err := output(dir, program, args...)
	must(t, err)
	return stdout
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func report(t *testing.T, what string, breaks []string) {
	t.Helper()
	const most = 40
	if len(breaks) > 0 {
		t.Errorf("%s, in %d places:\n%s", what, len(breaks), strings.Join(breaks[:min(len(breaks), most)], "\n"))
	}
}

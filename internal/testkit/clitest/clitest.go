// Package clitest runs the termflow command inside a test, on a data folder and
// a folder of documents of the test's own.
package clitest

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/app/cli"
	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/testkit/naive"
)

// patience ends a command that hangs. It measures nothing.
const patience = 3 * time.Minute

// Fixture is a folder of documents and a data folder.
type Fixture struct {
	Docs, Data string
	// Texts holds what has been written, by document id.
	Texts map[string]string

	t testing.TB
}

// New returns an empty fixture.
func New(t testing.TB) *Fixture {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err == nil {
		err = os.Mkdir(filepath.Join(root, "docs"), 0o700)
	}
	if err != nil {
		t.Fatal(err)
	}
	return &Fixture{Docs: filepath.Join(root, "docs"), Data: filepath.Join(root, "data"), Texts: map[string]string{}, t: t}
}

// ID returns the id of the document with this file name.
func (d *Fixture) ID(name string) string { return "file://" + filepath.Join(d.Docs, name) }

// Write creates or replaces a document, in one step.
func (d *Fixture) Write(name, text string) {
	d.t.Helper()
	path, staged := filepath.Join(d.Docs, name), d.Docs+".staged"
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		err = os.WriteFile(staged, []byte(text), 0o600)
	}
	if err == nil {
		err = os.Rename(staged, path)
	}
	if err != nil {
		d.t.Fatal(err)
	}
	d.Texts[d.ID(name)] = text
}

// Remove deletes a document.
func (d *Fixture) Remove(name string) {
	d.t.Helper()
	if err := os.Remove(filepath.Join(d.Docs, name)); err != nil {
		d.t.Fatal(err)
	}
	delete(d.Texts, d.ID(name))
}

// Result is what a command did.
type Result struct {
	Status         int
	Stdout, Stderr string
}

// Try runs termflow with the fixture's --data.
func (d *Fixture) Try(args ...string) Result {
	ctx, cancel := context.WithTimeout(d.t.Context(), patience)
	defer cancel()
	var stdout, stderr buffer
	return Result{d.execute(ctx, &stdout, &stderr, args), stdout.String(), stderr.String()}
}

// Do is Try for a command that must succeed.
func (d *Fixture) Do(args ...string) Result {
	d.t.Helper()
	return d.Expect(command.Done, args...)
}

// Expect is Try for a command that must end with this status.
func (d *Fixture) Expect(status int, args ...string) Result {
	d.t.Helper()
	result := d.Try(args...)
	if result.Status != status {
		d.t.Fatalf("termflow %s: status %d, want %d\n%s%s", strings.Join(args, " "), result.Status, status, result.Stdout, result.Stderr)
	}
	return result
}

// Start runs a command in the background until its standard error holds a text.
// It returns a function that interrupts it, as the end of the test also does.
func (d *Fixture) Start(until string, args ...string) (stop func() Result) {
	d.t.Helper()
	running := d.Launch(args...)
	running.Await("(" + regexp.QuoteMeta(until) + ")")
	return running.Stop
}

// Running is a command in the background.
type Running struct {
	// Stop interrupts it and waits. The test's end does so too.
	Stop func() Result

	t      testing.TB
	stderr buffer
	ended  chan struct{}
}

// Launch runs a command in the background.
func (d *Fixture) Launch(args ...string) *Running {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	r := &Running{t: d.t, ended: make(chan struct{})}
	var stdout buffer
	var status int
	go func() {
		defer close(r.ended)
		status = d.execute(ctx, &stdout, &r.stderr, args)
	}()
	r.Stop = sync.OnceValue(func() Result {
		cancel()
		<-r.ended
		return Result{status, stdout.String(), r.stderr.String()}
	})
	d.t.Cleanup(func() { r.Stop() })
	return r
}

// Await waits for standard error to match a pattern, and returns its group.
func (r *Running) Await(pattern string) string {
	r.t.Helper()
	wanted := regexp.MustCompile(pattern)
	for ended := false; ; {
		if match := wanted.FindStringSubmatch(r.stderr.String()); match != nil {
			return match[1]
		}
		if ended {
			r.t.Fatalf("the command ended without saying %s: %+v", pattern, r.Stop())
		}
		select {
		case <-r.ended:
			ended = true
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (d *Fixture) execute(ctx context.Context, stdout, stderr *buffer, args []string) int {
	root := cli.Root()
	root.SetIn(strings.NewReader(""))
	root.SetOut(stdout)
	root.SetErr(stderr)
	return command.Execute(ctx, root, append(args[:len(args):len(args)], "--data", d.Data))
}

// Lines decodes output in the JSON Lines format.
func Lines[T any](t testing.TB, output string) []T {
	t.Helper()
	var values []T
	for line := range strings.Lines(output) {
		var value T
		if err := json.Unmarshal([]byte(line), &value); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		values = append(values, value)
	}
	return values
}

// Keywords decodes the output of `run --format jsonl`, by document id.
func Keywords(t testing.TB, output string) map[string][]naive.Keyword {
	t.Helper()
	type line struct {
		ID       string          `json:"id"`
		Keywords []naive.Keyword `json:"keywords"`
	}
	keywords := map[string][]naive.Keyword{}
	for _, document := range Lines[line](t, output) {
		keywords[document.ID] = document.Keywords
	}
	return keywords
}

// buffer can be read while a command writes to it.
type buffer struct {
	mu    sync.Mutex
	bytes bytes.Buffer
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.bytes.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.bytes.String()
}

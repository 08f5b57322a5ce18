package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/termflow/termflow/e2e/stack"
)

// These tests run beside the shared servers, so the command starts only what a test hides from it.

const asCommand = "STACK_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
		return
	}
	m.Run()
}

func command(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	stack.Servers(t)
	cmd := exec.Command(os.Args[0], args...)
	cmd.Env = append(os.Environ(), asCommand+"=1")
	return cmd
}

func expect(t *testing.T, want string, args ...string) {
	t.Helper()
	if output, err := command(t, args...).CombinedOutput(); err != nil || !strings.Contains(string(output), want) {
		t.Fatalf("stack %s: want %q, got error %v and:\n%s", args[0], want, err, output)
	}
}

func TestUpAndDown(t *testing.T) {
	dir := t.TempDir()
	const awkward = `it's "$quoted"`
	t.Setenv("TERMFLOW_TEST_S3_SECRET_KEY", awkward)

	expect(t, "up for the next 1m0s", "up", "-dir", dir, "-lifetime", "1m")
	expect(t, "already up", "up", "-dir", dir)
	read := exec.Command("sh", "-c", `. ./env; printf %s "$TERMFLOW_TEST_S3_SECRET_KEY"`)
	read.Dir, read.Env = dir, []string{}
	if got, err := read.Output(); string(got) != awkward {
		t.Errorf("a shell reads %q from env (error: %v)", got, err)
	}

	expect(t, "stopped", "down", "-dir", dir)
	expect(t, "nothing is up", "down", "-dir", dir)
}

func TestServersStopAfterTheirLifetime(t *testing.T) {
	dir := t.TempDir()
	expect(t, "ready", "serve", "-dir", dir, "-lifetime", "50ms")
	if _, err := os.Stat(filepath.Join(dir, "env")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the addresses were left behind: %v", err)
	}
}

func TestRunFailsWithItsCommand(t *testing.T) {
	output, err := command(t, "run", "--", "sh", "-c", "exit 5").CombinedOutput()
	if err == nil || !strings.Contains(string(output), "exit status 5") {
		t.Errorf("got error %v and:\n%s", err, output)
	}
}

func TestInterruptStopsWhatRunStarted(t *testing.T) {
	temp := t.TempDir()
	cmd := command(t, "run", "--", "sh", "-c", `echo "S3 at $TERMFLOW_TEST_S3_ENDPOINT"; sleep 600`)
	cmd.Env = append(cmd.Env, "TERMFLOW_TEST_S3_ENDPOINT=", "TMPDIR="+temp)
	process := stack.Spawn(t, cmd)

	var endpoint string
	for endpoint == "" && process.Running() {
		time.Sleep(pollInterval)
		_, endpoint, _ = strings.Cut(strings.TrimSpace(process.Log()), "S3 at ")
	}
	healthy := stack.AnswersOK(endpoint + "/healthz")
	if err := healthy(t.Context()); err != nil {
		t.Fatal(err)
	}

	if err := process.Signal(syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	if status, err := process.Wait(time.Minute); status != 1 {
		t.Fatalf("status %d, error %v", status, err)
	}
	if healthy(t.Context()) == nil {
		t.Error("S3 still answers")
	}
	if left, err := os.ReadDir(temp); len(left) > 0 || err != nil {
		t.Errorf("left behind: %v (error: %v)", left, err)
	}
	if err := stack.AnswersOK(stack.Servers(t).Elasticsearch)(t.Context()); err != nil {
		t.Errorf("a server that it did not start: %v", err)
	}
}

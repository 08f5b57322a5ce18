package stack

import (
	"context"
	"errors"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestProcessPausesResumesAndStops(t *testing.T) {
	p := Spawn(t, exec.Command("sh", "-c", `trap 'echo bye >&2; exit 0' TERM; echo hello; while :; do sleep 0.05; done`))
	must(t, p.WaitUntil(t.Context(), func(context.Context) error {
		if p.Log() != "hello\n" {
			return errors.New("no greeting")
		}
		return nil
	}))

	must(t, p.Signal(syscall.SIGSTOP))
	if err := p.Stop(200 * time.Millisecond); err == nil {
		t.Fatal("a paused process stopped")
	}
	must(t, p.Signal(syscall.SIGCONT))
	status, err := p.Wait(time.Minute)
	if status != 0 || err != nil || p.Log() != "hello\nbye\n" {
		t.Errorf("status %d, error %v, log %q", status, err, p.Log())
	}
}

func TestStopReportsAnUncleanExit(t *testing.T) {
	err := Spawn(t, exec.Command("sleep", "600")).Stop(time.Minute)
	if err == nil || !strings.Contains(err.Error(), "signal: terminated") {
		t.Errorf("got %v", err)
	}
}

func TestWaitUntilReportsAnEarlyExitWithItsLog(t *testing.T) {
	p := Spawn(t, exec.Command("sh", "-c", "echo the reason; exit 7"))
	err := p.WaitUntil(t.Context(), func(context.Context) error { return errors.New("not yet") })
	if !errors.Is(err, errExited) || !strings.Contains(err.Error(), "exit status 7") || !strings.Contains(err.Error(), "the reason") {
		t.Errorf("got %v", err)
	}
}

func TestProcessEndsWithItsTest(t *testing.T) {
	var p *Process
	t.Run("owner", func(t *testing.T) { p = Spawn(t, exec.Command("sleep", "600")) })
	if p.Running() {
		t.Error("it is still running")
	}
}

package stack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"
)

const (
	pollInterval = 100 * time.Millisecond
	probeTimeout = 10 * time.Second
	// startTimeout is generous because several JVMs may share two busy cores.
	startTimeout = 6 * time.Minute
)

var errExited = errors.New("exited unexpectedly")

// Process is a running child whose output goes to a log.
type Process struct {
	name    string
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
}

// startProcess starts cmd in a process group of its own. Output for which cmd
// has no other place is appended to the file at logPath.
func startProcess(name string, cmd *exec.Cmd, logPath string) (*Process, error) {
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	if cmd.Stdout == nil {
		cmd.Stdout = log
	}
	if cmd.Stderr == nil {
		cmd.Stderr = log
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	dieWithParent(cmd.SysProcAttr)

	p := &Process{name: name, cmd: cmd, logPath: logPath, exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The kernel takes the starting thread for the parent, so it must outlive the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // The outcome stays in cmd.ProcessState.
			close(p.exited)
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("start %s: %w", name, err)
	}
	return p, nil
}

// PID returns the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Running reports whether the process has yet to exit. One paused by SIGSTOP is running.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Signal sends a signal, such as SIGSTOP or SIGCONT. It fails if the process has exited.
func (p *Process) Signal(signal syscall.Signal) error {
	if err := p.cmd.Process.Signal(signal); err != nil {
		return p.failure(fmt.Errorf("missed the signal %q: %w", signal, err))
	}
	return nil
}

// Kill ends the process and its children with SIGKILL, and waits until it is gone.
func (p *Process) Kill() {
	if p.Running() {
		_ = syscall.Kill(-p.PID(), syscall.SIGKILL) // It fails only if they have just exited.
	}
	<-p.exited
}

// Wait returns the exit status, which is -1 after death by a signal.
// It fails if the process is still running after the timeout.
func (p *Process) Wait(timeout time.Duration) (int, error) {
	select {
	case <-p.exited:
		return p.cmd.ProcessState.ExitCode(), nil
	case <-time.After(timeout):
		return 0, p.failure(fmt.Errorf("is still running after %s", timeout))
	}
}

// Stop sends SIGTERM, and fails unless the process exits with status 0 within the timeout.
func (p *Process) Stop(timeout time.Duration) error {
	if err := p.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	status, err := p.Wait(timeout)
	if err == nil && status != 0 {
		return p.failure(errors.New("did not stop cleanly"))
	}
	return err
}

// Log returns what the process has written so far.
func (p *Process) Log() string {
	log, err := os.ReadFile(p.logPath)
	if err != nil {
		return fmt.Sprintf("(no log: %v)", err)
	}
	return string(log)
}

// WaitUntil calls ready until it returns nil. It fails, with the end of the log,
// as soon as the process exits or ctx ends, and after six minutes at the latest.
func (p *Process) WaitUntil(ctx context.Context, ready func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		probeCtx, cancelProbe := context.WithTimeout(ctx, probeTimeout)
		err := ready(probeCtx)
		cancelProbe()
		if err == nil {
			return nil
		}
		select {
		case <-p.exited:
			return p.failure(errExited)
		case <-ctx.Done():
			return p.failure(fmt.Errorf("is not ready (%w): %w", context.Cause(ctx), err))
		case <-time.After(2 * pollInterval):
		}
	}
}

func (p *Process) failure(cause error) error {
	if !p.Running() {
		cause = fmt.Errorf("%w (%s)", cause, p.cmd.ProcessState)
	}
	return fmt.Errorf("%s %w; its log ends:\n%s", p.name, cause, lastLines(p.Log()))
}

func lastLines(text string) string {
	const keep = 40
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-keep):], "\n")
}

// cleanEnviron is the environment without the settings and credentials of
// whoever runs the tests, which must not steer a child process.
func cleanEnviron() []string {
	var kept []string
	for _, variable := range os.Environ() {
		switch prefix, _, _ := strings.Cut(variable, "_"); prefix {
		case "TERMFLOW", "AWS", "MINIO", "WEED", "OPENSEARCH", "ES", "ELASTIC":
		default:
			kept = append(kept, variable)
		}
	}
	return kept
}

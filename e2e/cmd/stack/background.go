package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/termflow/termflow/e2e/stack"
)

const pollInterval = 100 * time.Millisecond

// stateDir holds what is known of a stack in the background. Its supervisor
// keeps "lock" locked for life, so "pid" is never taken for another process's.
// "env" is there while the servers are ready.
type stateDir string

func (d stateDir) file(name string) string { return filepath.Join(string(d), name) }

// supervised reports whether a supervisor is alive.
func (d stateDir) supervised() (bool, error) {
	if err := os.MkdirAll(string(d), 0o755); err != nil {
		return false, err
	}
	lock := flock.New(d.file("lock"))
	free, err := lock.TryLock()
	return !free, errors.Join(err, lock.Unlock())
}

// serve is the supervisor: it keeps the servers until a signal or the end of their lifetime.
func (d stateDir) serve(ctx context.Context, lifetime time.Duration) error {
	if err := os.MkdirAll(string(d), 0o755); err != nil {
		return err
	}
	lock := flock.New(d.file("lock"))
	if locked, err := lock.TryLock(); err != nil || !locked {
		return errors.Join(fmt.Errorf("another stack is using %s", d), err)
	}
	defer lock.Close()
	if err := os.WriteFile(d.file("pid"), []byte(strconv.Itoa(os.Getpid())), 0o644); err != nil {
		return err
	}

	servers, err := stack.Start(ctx)
	if err != nil {
		return err
	}
	if err := d.writeEnv(servers.Environ()); err != nil {
		return errors.Join(err, servers.Stop())
	}
	say("ready; the addresses are in %s", d.file("env"))
	select {
	case <-ctx.Done():
	case <-time.After(lifetime):
	}
	return errors.Join(os.RemoveAll(d.file("env")), servers.Stop())
}

// writeEnv makes the file appear whole, since up is waiting for it.
func (d stateDir) writeEnv(variables []string) error {
	var script strings.Builder
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		fmt.Fprintf(&script, "export %s='%s'\n", name, strings.ReplaceAll(value, "'", `'\''`))
	}
	if err := os.WriteFile(d.file("env.new"), []byte(script.String()), 0o600); err != nil {
		return err
	}
	return os.Rename(d.file("env.new"), d.file("env"))
}

// up starts a supervisor that outlives this command, and waits for its servers.
func (d stateDir) up(ctx context.Context, lifetime time.Duration) error {
	if running, err := d.supervised(); err != nil {
		return err
	} else if running {
		say("already up; use it with: . %s", d.file("env"))
		return nil
	}
	supervisor, err := d.startSupervisor(lifetime)
	if err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- supervisor.Wait() }()

	say("starting the servers; the first time also installs them")
	for {
		select {
		case <-ctx.Done():
			return errors.Join(context.Cause(ctx), supervisor.Process.Signal(syscall.SIGTERM), <-exited)
		case <-exited:
			log, err := os.ReadFile(d.file("log"))
			return errors.Join(fmt.Errorf("the servers did not start:\n%s", log), err)
		case <-time.After(pollInterval):
			if _, err := os.Stat(d.file("env")); err == nil {
				say("up for the next %s; use it with: . %s", lifetime, d.file("env"))
				return nil
			}
		}
	}
}

func (d stateDir) startSupervisor(lifetime time.Duration) (*exec.Cmd, error) {
	// A supervisor that was killed has left its addresses behind.
	if err := os.RemoveAll(d.file("env")); err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	log, err := os.Create(d.file("log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(self, "serve", "-dir", string(d), "-lifetime", lifetime.String())
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd, cmd.Start()
}

// down ends the supervisor, which stops its servers.
func (d stateDir) down(ctx context.Context) error {
	if running, err := d.supervised(); err != nil {
		return err
	} else if !running {
		say("nothing is up")
		return nil
	}
	text, err := os.ReadFile(d.file("pid"))
	if err != nil {
		return err
	}
	pid, err := strconv.Atoi(string(text))
	if err != nil || pid <= 1 {
		return fmt.Errorf("%s holds %q, which is no process id", d.file("pid"), text)
	}
	if err := syscall.Kill(pid, syscall.SIGTERM); err != nil {
		return fmt.Errorf("stop process %d: %w", pid, err)
	}
	lock := flock.New(d.file("lock"))
	if _, err := lock.TryLockContext(ctx, pollInterval); err != nil {
		return fmt.Errorf("wait for process %d: %w", pid, err)
	}
	say("stopped")
	return lock.Unlock()
}

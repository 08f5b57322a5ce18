package web_test

import (
	"context"
	"io"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/app/cli"
	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

// serving is a command that serves on a port of its own choice.
type serving struct {
	t     *testing.T
	ended context.Context
	stop  func() clitest.Result

	mu     sync.Mutex
	stderr strings.Builder
}

func start(t *testing.T, fixture *clitest.Fixture, args ...string) *serving {
	t.Helper()
	const patience = 3 * time.Minute // ends a command that hangs
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	s, root, status := &serving{t: t, ended: ctx}, cli.Root(), make(chan int, 1)
	root.SetOut(io.Discard)
	root.SetErr(s)
	go func() {
		defer cancel()
		status <- command.Execute(ctx, root, append(args, "--listen", "127.0.0.1:0", "--data", fixture.Data))
	}()
	s.stop = sync.OnceValue(func() clitest.Result {
		cancel()
		return clitest.Result{Status: <-status, Stderr: s.said()}
	})
	t.Cleanup(func() { s.stop() })
	return s
}

func serve(t *testing.T, fixture *clitest.Fixture, flags ...string) string {
	t.Helper()
	return start(t, fixture, append([]string{"serve"}, flags...)...).root()
}

func (s *serving) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stderr.Write(p)
}

func (s *serving) said() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stderr.String()
}

// await waits for standard error to match a pattern, and returns its group.
func (s *serving) await(pattern string) string {
	s.t.Helper()
	for wanted := regexp.MustCompile(pattern); ; time.Sleep(10 * time.Millisecond) {
		if match := wanted.FindStringSubmatch(s.said()); match != nil {
			return match[1]
		}
		if s.ended.Err() != nil {
			s.t.Fatalf("it never said %s: %s", pattern, s.said())
		}
	}
}

func (s *serving) root() string { return s.await(`Serving on (http://[^/]+)/`) }

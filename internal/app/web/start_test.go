package web_test

import (
	"testing"

	"github.com/termflow/termflow/internal/testkit/clitest"
)

// serving is a command that serves on a port of its own choice.
type serving struct{ *clitest.Running }

func start(fixture *clitest.Fixture, args ...string) serving {
	return serving{fixture.Launch(append(args, "--listen", "127.0.0.1:0")...)}
}

func serve(t *testing.T, fixture *clitest.Fixture, flags ...string) string {
	t.Helper()
	return start(fixture, append([]string{"serve"}, flags...)...).root()
}

func (s serving) root() string { return s.Await(`Serving on (http://[^/]+)/`) }

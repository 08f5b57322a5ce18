package operate_test

import (
	"context"
	"errors"
	"strings"
	"syscall"
	"testing"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/app/command"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

func TestACommandNamesAPausedHostOfTheDataFolder(t *testing.T) {
	t.Parallel()
	fixture := clitest.New(t)
	fixture.Write("a.txt", "whale ship")
	host := stack.Spawn(t, stack.Command(t, "termflow", "run", fixture.Docs, "--data", fixture.Data, "--no-index", "--watch"))
	op.Must(t, host.WaitUntil(t.Context(), func(context.Context) error {
		if !strings.Contains(host.Log(), "whale") {
			return errors.New("it has printed no keywords")
		}
		return nil
	}))
	op.Must(t, host.Signal(syscall.SIGSTOP))
	op.Mentions(t, fixture.Expect(command.Failed, "status").Stderr, "serves the data folder's topics is silent", "no answer for 7s")
	op.Must(t, host.Signal(syscall.SIGCONT))
	fixture.Do("status", "--wait")
}

package operate_test

import (
	"context"
	"errors"
	"strings"
	"syscall"
	"testing"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/command"
	op "github.com/termflow/termflow/internal/operate/operatetest"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

func TestACommandNamesAPausedHostOfTheDataFolder(t *testing.T) {
	t.Parallel()
	desk := clitest.New(t)
	desk.Write("a.txt", "whale ship")
	host := stack.Spawn(t, stack.Command(t, "termflow", "run", desk.Docs, "--data", desk.Data, "--no-index", "--watch"))
	op.Must(t, host.WaitUntil(t.Context(), func(context.Context) error {
		if !strings.Contains(host.Log(), "whale") {
			return errors.New("it has printed no keywords")
		}
		return nil
	}))
	op.Must(t, host.Signal(syscall.SIGSTOP))
	op.Mentions(t, desk.Expect(command.Failed, "status").Stderr, "serves the data folder's topics is silent", "no answer for 7s")
	op.Must(t, host.Signal(syscall.SIGCONT))
	desk.Do("status", "--wait")
}

package stack

import (
	"context"
	"errors"
	"os/exec"
	"regexp"
	"testing"
)

var servingOn = regexp.MustCompile(`Serving on (http://[^/\s]+)/`)

// Serve starts a termflow command that serves, on a port of its own choice, and
// returns its URL once it answers.
func Serve(tb testing.TB, args ...string) (url string) {
	tb.Helper()
	url, _ = ServeCommand(tb, Command(tb, "termflow", args...))
	return url
}

// ServeCommand is Serve for a command that is prepared. It returns its process too.
func ServeCommand(tb testing.TB, cmd *exec.Cmd) (url string, process *Process) {
	tb.Helper()
	cmd.Args = append(cmd.Args, "--listen", "127.0.0.1:0")
	process = Spawn(tb, cmd)
	must(tb, process.WaitUntil(tb.Context(), func(ctx context.Context) error {
		said := servingOn.FindStringSubmatch(process.Log())
		if said == nil {
			return errors.New("it has not named its address")
		}
		url = said[1]
		return AnswersOK(url + "/healthz")(ctx)
	}))
	return url, process
}

package stack

import (
	"context"
	"errors"
	"regexp"
	"testing"
)

var servingOn = regexp.MustCompile(`Serving on (http://[^/\s]+)/`)

// Serve starts a termflow command that serves, on a port of its own choice, and
// returns its URL once it answers.
func Serve(tb testing.TB, args ...string) (url string) {
	tb.Helper()
	process := Spawn(tb, Command(tb, "termflow", append(args[:len(args):len(args)], "--listen", "127.0.0.1:0")...))
	must(tb, process.WaitUntil(tb.Context(), func(ctx context.Context) error {
		said := servingOn.FindStringSubmatch(process.Log())
		if said == nil {
			return errors.New("it has not named its address")
		}
		url = said[1]
		return AnswersOK(url + "/healthz")(ctx)
	}))
	return url
}

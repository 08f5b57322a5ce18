package convert_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/termflow/termflow/internal/ingest/convert"
)

func parse(t *testing.T, flags ...string) convert.Set {
	t.Helper()
	set, err := convert.Options{Converters: flags}.Parse()
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func run(t *testing.T, command, file string) (string, error) {
	t.Helper()
	var out strings.Builder
	err := parse(t, "x="+command)["x"].Run(t.Context(), []byte(file), &out)
	return out.String(), err
}

func TestACommandIsSplitAtSpacesAndNothingIsExpanded(t *testing.T) {
	got, err := run(t, `printf '<%s>' one "two words" a'b c'd $HOME * '|' ''`, "")
	if want := "<one><two words><ab cd><$HOME><*><|><>"; got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestBadFlagsSayWhatToDo(t *testing.T) {
	for flag, want := range map[string]string{
		"cat":                       "as in --converter",
		"png=":                      "as in --converter",
		"audio/*=cat":               "a file type",
		"png=cat 'a":                "never closed",
		"png=cat | cat":             "in a script",
		"png=cat {}":                "standard input",
		"png=no-such-ocr --key abc": `cannot run "no-such-ocr"`,
		"image/gif=cat":             "twice",
	} {
		_, err := convert.Options{Converters: []string{"gif=cat", flag}}.Parse()
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "abc") {
			t.Errorf("%s: got %v, want %q", flag, err, want)
		}
	}
}

func TestTypesMatchAsPeopleSpellThem(t *testing.T) {
	set := parse(t, ".JPEG=cat", "application/pdf=cat", "image/*=cat")
	for fileType, want := range map[string]string{"jpg": "jpg", "pdf": "pdf", "tiff": "image", "svg": "", "txt": ""} {
		if c, ok := set.For(fileType); ok != (want != "") || ok && c.Type != want {
			t.Errorf("%s: got %q, %v; want %q", fileType, c.Type, ok, want)
		}
	}
}

func TestOnlyTheRememberedCommandRuns(t *testing.T) {
	remembered := parse(t, "a=cat", "b=cat", "c=cat").Hashes()
	set := parse(t, "a=cat", "b=cat -n", "d=cat").Matching(remembered)
	for fileType, available := range map[string]bool{"a": true, "b": false, "c": false} {
		if err := set[fileType].Run(t.Context(), nil, io.Discard); errors.As(err, new(*convert.UnavailableError)) == available {
			t.Errorf("%s: got %v", fileType, err)
		}
	}
	if _, ok := set.For("d"); ok {
		t.Error("a converter that the source does not have was offered")
	}
}

func TestCredentialsAreNotPassedOn(t *testing.T) {
	t.Setenv("TERMFLOW_S3_SECRET_KEY", "hidden")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "hidden")
	t.Setenv("TESSDATA_PREFIX", "shown")
	if got, err := run(t, "env", ""); err != nil || strings.Contains(got, "=hidden") || !strings.Contains(got, "TESSDATA_PREFIX=shown") {
		t.Errorf("the wrong variables were passed on (%v)", err)
	}
}

func TestARefusalQuotesTheProgramButNotItsArguments(t *testing.T) {
	_, err := run(t, `sh -c 'cat >&2; exit 3' secret`, "cannot\nread this\n")
	if want := "the converter for x (sh) ended with exit status 3: cannot read this"; !errors.As(err, new(*convert.ExitError)) || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestAScriptIsKilledWithItsChildren(t *testing.T) {
	// The child holds a named pipe open, so its reader sees the end only once the child is dead.
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() {
		_, err := os.ReadFile(pipe)
		ended <- err
	}()
	ctx, cancel := context.WithCancel(t.Context())
	script := parse(t, `x=sh -c '(exec 3>"$0"; echo started; sleep 3600) & wait' `+pipe)["x"]
	err := script.Run(ctx, nil, writerFunc(func(p []byte) (int, error) {
		cancel()
		return len(p), nil
	}))
	if !errors.Is(err, context.Canceled) || <-ended != nil {
		t.Errorf("got %v", err)
	}
}

func TestAProgramIsKilledOnceItsOutputIsRefused(t *testing.T) {
	full := errors.New("full")
	err := parse(t, `x=sh -c 'echo a; sleep 3600'`)["x"].Run(t.Context(), nil, writerFunc(func([]byte) (int, error) { return 0, full }))
	if !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
}

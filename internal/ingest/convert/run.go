package convert

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"
)

// UnavailableError reports a converter that cannot run here and now. It says nothing about the file.
type UnavailableError struct{ reason string }

func (e *UnavailableError) Error() string { return e.reason }

// ExitError reports a converter that has refused a file.
type ExitError struct{ reason string }

func (e *ExitError) Error() string { return e.reason }

// slots keeps the loader's many readers from each running an OCR at once.
var slots = make(chan struct{}, runtime.GOMAXPROCS(0))

// Queue waits until a core is free for a converter. Call release afterwards.
func Queue(ctx context.Context) (release func(), err error) {
	select {
	case slots <- struct{}{}:
		return func() { <-slots }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Run gives a file to the program and copies what it prints to out. When ctx ends
// or out fails, the program and its children are killed, and that error is returned.
func (c Converter) Run(ctx context.Context, file []byte, out io.Writer) error {
	if c.argv == nil {
		return &UnavailableError{fmt.Sprintf("its source is read with a --converter for %s, which this process was not given; add the same flag", c.Type)}
	}
	ctx, kill := context.WithCancelCause(ctx)
	defer kill(nil)
	var stderr tail
	cmd := exec.CommandContext(ctx, c.argv[0], c.argv[1:]...) //nolint:gosec // the user's own flag
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(file), &killingWriter{out, kill}, &stderr
	cmd.Env = environment()
	cmd.WaitDelay = time.Second // a child that it leaves behind may hold the pipes open
	killChildren := inOwnGroup(cmd)
	if err := cmd.Start(); err != nil {
		return cmp.Or[error](context.Cause(ctx), &UnavailableError{fmt.Sprintf("%v cannot start (%v); check its installation", c, err)})
	}
	err := cmd.Wait()
	killChildren()
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return nil
	}
	return &ExitError{strings.TrimSuffix(fmt.Sprintf("%v ended with %v: %s", c, err, stderr), ": ")}
}

// environment leaves out termflow's settings and credentials. Converters run side by
// side, one a core, and Tesseract is many times slower if its threads compete too.
func environment() []string {
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "TERMFLOW_") || strings.HasPrefix(variable, "AWS_")
	})
	return append([]string{"OMP_THREAD_LIMIT=1"}, inherited...)
}

type killingWriter struct {
	out  io.Writer
	kill context.CancelCauseFunc
}

func (w *killingWriter) Write(p []byte) (int, error) {
	n, err := w.out.Write(p)
	if err != nil {
		w.kill(err)
	}
	return n, err
}

// tail keeps the end of what is written to it, where programs say what went wrong.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const kept = 300
	*t = append(*t, p...)
	*t = (*t)[max(len(*t)-kept, 0):]
	return len(p), nil
}

func (t tail) String() string {
	return strings.Join(strings.Fields(strings.ToValidUTF8(string(t), "")), " ")
}

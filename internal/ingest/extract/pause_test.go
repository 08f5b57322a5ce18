//go:build unix

package extract

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

// pausingContext has its process stopped at the parser's third look, which is midway.
type pausingContext struct {
	context.Context

	looks int
}

func (c *pausingContext) Err() error {
	if c.looks++; c.looks == 3 {
		fmt.Println("parsing")
		_, _ = os.Stdin.Read(make([]byte, 1))
	}
	return nil
}

func TestAPauseDoesNotCountAgainstTheTimeLimit(t *testing.T) {
	const limit, childMark = 3 * time.Second, "PAUSED_BY_TEST"
	if os.Getenv(childMark) != "" {
		page := strings.Repeat("<p>a", 2000)
		must(t, newExtractor(t, Options{MaxExtractTime: limit}).Read(&pausingContext{Context: t.Context()}, Input{Name: "a.html", Content: strings.NewReader(page), Size: int64(len(page))}, discard))
		return
	}
	t.Parallel()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	child.Env = append(os.Environ(), childMark+"=1")
	stdin, err := child.StdinPipe()
	must(t, err)
	stdout, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	lines := bufio.NewScanner(stdout)
	if !lines.Scan() || lines.Text() != "parsing" {
		t.Fatalf("the child said %q", lines.Text())
	}
	must(t, child.Process.Signal(syscall.SIGSTOP))
	time.Sleep(limit + limit/10)
	must(t, stdin.Close())
	must(t, child.Process.Signal(syscall.SIGCONT))
	for lines.Scan() {
		t.Log(lines.Text())
	}
	must(t, child.Wait())
}

// Command stack runs the real servers that the end-to-end tests need.
// The Makefile is its usual caller.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/termflow/termflow/e2e/stack"
)

const usage = `Usage:
  stack run -- COMMAND...                  start the servers, run the command, stop them
  stack up [-dir DIR] [-lifetime 2h]       start them in the background and write DIR/env
  stack serve [-dir DIR] [-lifetime 2h]    the same, in the foreground
  stack down [-dir DIR]                    stop what up or serve started
  stack corpus                             download the benchmark corpus and print its path

A server that a TERMFLOW_TEST_* variable names is used instead of started.
TERMFLOW_TEST_SEARCH picks the search engine: opensearch, or Elasticsearch 7.17, 8 or 9.
`

var errUsage = errors.New("wrong usage")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := dispatch(ctx, os.Args[1:])
	stop()
	switch {
	case errors.Is(err, errUsage):
		fmt.Fprint(os.Stderr, usage)
		os.Exit(2)
	case err != nil:
		say("%v", err)
		os.Exit(1)
	}
}

func dispatch(ctx context.Context, args []string) error {
	if len(args) == 0 {
		return errUsage
	}
	flags := flag.NewFlagSet(args[0], flag.ContinueOnError)
	flags.Usage = func() {}
	dir := flags.String("dir", ".stack", "")
	lifetime := flags.Duration("lifetime", 2*time.Hour, "")
	if err := flags.Parse(args[1:]); err != nil || *lifetime <= 0 {
		return errUsage
	}
	if takesCommand := args[0] == "run"; takesCommand != (flags.NArg() > 0) {
		return errUsage
	}

	switch args[0] {
	case "run":
		return run(ctx, flags.Args())
	case "up":
		return stateDir(*dir).up(ctx, *lifetime)
	case "serve":
		return stateDir(*dir).serve(ctx, *lifetime)
	case "down":
		return stateDir(*dir).down(ctx)
	case "corpus":
		return printCorpus(ctx)
	default:
		return errUsage
	}
}

// run runs a command with the servers' addresses in its environment.
func run(ctx context.Context, command []string) error {
	began := time.Now()
	say("starting the servers that no TERMFLOW_TEST_* variable names")
	servers, err := stack.Start(ctx)
	if err != nil {
		return err
	}
	say("ready after %s", time.Since(began).Round(time.Second))

	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env = append(os.Environ(), servers.Environ()...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	// The whole group gets the signal, because 'go test' does not pass one on to its tests.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	if err = cmd.Run(); err != nil {
		err = fmt.Errorf("%s: %w", command[0], err)
	}
	return errors.Join(err, servers.Stop())
}

func printCorpus(ctx context.Context) error {
	dir, err := stack.Corpus(ctx)
	if err != nil {
		return err
	}
	_, err = fmt.Println(dir)
	return err
}

func say(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "stack: "+format+"\n", args...)
}

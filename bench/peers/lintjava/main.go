// Command lintjava checks the Kafka Streams peer with Checkstyle and with all of javac's warnings.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/termflow/termflow/bench/peers"
	"github.com/termflow/termflow/e2e/stack"
)

func main() {
	if err := lint(context.Background(), os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "lintjava:", err)
		os.Exit(1)
	}
}

func lint(ctx context.Context, file string) error {
	java, javaErr := stack.Java(ctx)
	checkstyle, checkstyleErr := stack.Maven(ctx, "com.puppycrawl.tools:checkstyle:12.3.1")
	streams, streamsErr := peers.StreamsClassPath(ctx)
	classes, dirErr := os.MkdirTemp("", "lintjava-")
	defer os.RemoveAll(classes)
	if err := errors.Join(javaErr, checkstyleErr, streamsErr, dirErr); err != nil {
		return err
	}
	run := func(program string, args ...string) error {
		cmd := exec.CommandContext(ctx, program, append(args, file)...)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		return cmd.Run()
	}
	return errors.Join(
		run(java, "-cp", checkstyle, "-Dorg.checkstyle.google.severity=error", "com.puppycrawl.tools.checkstyle.Main", "-c", "/google_checks.xml"),
		run(java+"c", "-Xlint:all,-path", "-Werror", "-proc:none", "-cp", streams, "-d", classes),
	)
}

// Command lintjava checks the Java files it is given with Checkstyle and with
// all of javac's warnings, against the newest serde under test.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/termflow/termflow/e2e/estate"
	"github.com/termflow/termflow/e2e/interop"
	"github.com/termflow/termflow/e2e/stack"
)

func main() {
	if err := lint(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "lintjava:", err)
		os.Exit(1)
	}
}

func lint(ctx context.Context, files []string) error {
	java, javaErr := stack.Java(ctx)
	checkstyle, checkstyleErr := stack.Maven(ctx, "com.puppycrawl.tools:checkstyle:12.3.1")
	serde, serdeErr := interop.JavaSerdes()[0].ClassPath(ctx)
	avro, avroErr := estate.ClassPath(ctx)
	if err := errors.Join(javaErr, checkstyleErr, serdeErr, avroErr); err != nil {
		return err
	}
	classes, err := os.MkdirTemp("", "lintjava-")
	if err != nil {
		return err
	}
	run := func(program string, args ...string) error {
		cmd := exec.CommandContext(ctx, program, append(args, files...)...)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		return cmd.Run()
	}
	return errors.Join(
		run(java, "-cp", checkstyle, "-Dorg.checkstyle.google.severity=error", "com.puppycrawl.tools.checkstyle.Main", "-c", "/google_checks.xml"),
		// The path check is about the manifests of other people's jars.
		run(java+"c", "-Xlint:all,-path", "-Werror", "-proc:none", "-cp", serde+string(os.PathListSeparator)+avro, "-d", classes),
		os.RemoveAll(classes),
	)
}

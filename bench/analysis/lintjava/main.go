// Command lintjava checks the Lucene peer with Checkstyle and with all of javac's warnings.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/termflow/termflow/bench/analysis"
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
	lucene, luceneErr := analysis.LuceneClassPath(ctx)
	classes, dirErr := os.MkdirTemp("", "lintjava-")
	defer os.RemoveAll(classes)
	if err := errors.Join(javaErr, checkstyleErr, luceneErr, dirErr); err != nil {
		return err
	}
	for _, command := range [][]string{
		{java, "-cp", checkstyle, "-Dorg.checkstyle.google.severity=error", "com.puppycrawl.tools.checkstyle.Main", "-c", "/google_checks.xml"},
		{java + "c", "-Xlint:all,-path", "-Werror", "-proc:none", "-cp", lucene, "-d", classes},
	} {
		if output, err := exec.CommandContext(ctx, command[0], append(command[1:], files...)...).CombinedOutput(); err != nil {
			return fmt.Errorf("%w\n%s", err, output)
		}
	}
	return nil
}

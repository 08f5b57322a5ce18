// Command lintjava checks every Java peer with Checkstyle and with all of javac's
// warnings. Run it from the repository's root.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/termflow/termflow/bench/analysis"
	"github.com/termflow/termflow/bench/peers"
	"github.com/termflow/termflow/e2e/external"
	"github.com/termflow/termflow/e2e/interop"
	"github.com/termflow/termflow/e2e/stack"
)

// classPaths gives each folder of peers the libraries that it compiles against.
var classPaths = map[string]func(context.Context) (string, error){
	"bench/analysis/peers": analysis.LuceneClassPath,
	"bench/peers":          peers.StreamsClassPath,
	"e2e/stack/standins":   stack.ElasticsearchClassPath,
	"e2e/interop/peers":    interop.JavaSerdes()[0].ClassPath,
	"e2e/external/peers": func(ctx context.Context) (string, error) {
		serde, serdeErr := interop.JavaSerdes()[0].ClassPath(ctx)
		avro, avroErr := external.ClassPath(ctx)
		return serde + string(os.PathListSeparator) + avro, errors.Join(serdeErr, avroErr)
	},
}

func main() {
	if err := lint(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "lintjava:", err)
		os.Exit(1)
	}
}

func lint(ctx context.Context, files []string) error {
	java, javaErr := stack.Java(ctx)
	checkstyle, checkstyleErr := stack.Maven(ctx, "com.puppycrawl.tools:checkstyle:12.3.1")
	classes, dirErr := os.MkdirTemp("", "lintjava-")
	defer os.RemoveAll(classes)
	if err := errors.Join(javaErr, checkstyleErr, dirErr); err != nil {
		return err
	}
	run := func(program string, args, files []string) error {
		cmd := exec.CommandContext(ctx, program, append(args, files...)...)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		return cmd.Run()
	}
	problems := run(java, []string{
		"-cp", checkstyle, "-Dorg.checkstyle.google.severity=error", "com.puppycrawl.tools.checkstyle.Main", "-c", "/google_checks.xml",
	}, files)

	folders := map[string][]string{}
	for _, file := range files {
		folders[filepath.Dir(file)] = append(folders[filepath.Dir(file)], file)
	}
	for folder, files := range folders {
		if classPaths[folder] == nil {
			return fmt.Errorf("%s has no class path; add one to classPaths", folder)
		}
		libraries, err := classPaths[folder](ctx)
		if err == nil {
			// The path check is about the manifests of other people's jars.
			err = run(java+"c", []string{"-Xlint:all,-path", "-Werror", "-proc:none", "-cp", libraries, "-d", classes}, files)
		}
		problems = errors.Join(problems, err)
	}
	return problems
}

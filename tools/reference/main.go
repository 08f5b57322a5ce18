// Command reference writes the files that are derived from the declared
// settings. Run it in the top folder, as `make settings` does.
package main

import (
	"log"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/cli"
	"github.com/termflow/termflow/internal/app/daemon/indexerd"
	"github.com/termflow/termflow/internal/app/daemon/loaderd"
	"github.com/termflow/termflow/internal/app/daemon/tfidfd"
	"github.com/termflow/termflow/internal/app/daemon/tokenizerd"
)

func main() {
	files, err := generate()
	if err != nil {
		log.Fatal(err)
	}
	for path, content := range files {
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// generate returns each file's content by its path.
func generate() (map[string]string, error) {
	commands := runnable(cli.Root(), loaderd.Command(), tokenizerd.Command(), tfidfd.Command(), indexerd.Command())
	flags, err := chartFlags(commands)
	return map[string]string{
		"docs/settings.md":                page(commands),
		"deploy/helm/termflow/flags.json": flags,
	}, err
}

// runnable lists the commands that take settings, among these and below them.
func runnable(roots ...*cobra.Command) []*cobra.Command {
	var commands []*cobra.Command
	for _, cmd := range roots {
		if cmd.Runnable() && !cmd.Hidden && cmd.HasAvailableFlags() {
			commands = append(commands, cmd)
		}
		commands = append(commands, runnable(cmd.Commands()...)...)
	}
	return commands
}

// shortName is "status" for a subcommand, and "termflow-loader" for a service.
func shortName(cmd *cobra.Command) string { return strings.TrimPrefix(cmd.CommandPath(), "termflow ") }

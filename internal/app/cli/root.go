// Package cli is the termflow command, one file per subcommand.
package cli

import (
	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/command"
)

// Commands are listed in the order of use.
func init() { cobra.EnableCommandSorting = false } //nolint:gochecknoinits // cobra has only this global for it

// Root returns the termflow command.
func Root() *cobra.Command {
	root := &cobra.Command{
		Use:   "termflow",
		Short: "Give every document its TF-IDF keywords, make them searchable, and keep both exact",
		Example: `  termflow run ~/papers
  termflow search "page cache"`,
	}
	command.AddCommonFlags(root, "help version") // the last line names --help-all
	root.AddCommand(
		runCommand(),
		searchCommand(),
		showCommand(),
		similarCommand(),
		keywordsCommand(),
		termCommand(),
		distinctiveCommand(),
		trendingCommand(),
		themesCommand(),
		duplicatesCommand(),
		matrixCommand(),
		serveCommand(),
		searchesCommand(),
		scanCommand(),
		metadataCommand(),
		statusCommand(),
		verifyCommand(),
		rebuildCommand(),
		deadLettersCommand(),
		catCommand(),
		gcCommand(),
		doctorCommand(),
		resetCommand(),
	)
	return root
}

package command

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/termflow/termflow/internal/platform/config"
)

const commonAnnotation = "termflow-common-flags"

// everyService is what a deployment has to decide for each of its services.
const everyService = " brokers offload-path data prefix ops-listen log-level version"

var serviceFlags = map[string]string{
	"termflow-loader":    "source scan-interval include exclude text-field input-topic s3-endpoint" + everyService,
	"termflow-tokenizer": "analyzer language stop-words phrases s3-endpoint" + everyService,
	"termflow-tfidf":     "top tolerance language phrases export s3-endpoint" + everyService,
	"termflow-indexer":   "elasticsearch elasticsearch-username elasticsearch-password-file elasticsearch-shards s3-endpoint" + everyService,
}

// SetCommonFlags names the flags that --help shows, for the commands under
// root. The keys are paths such as "dead-letters list", and the values are
// names separated by spaces. A command without an entry shows all its flags.
func SetCommonFlags(root *cobra.Command, flags map[string]string) {
	for path, names := range flags {
		cmd, rest, err := root.Find(strings.Fields(path))
		if err != nil || len(rest) > 0 {
			panic(fmt.Sprintf("command: %s has no command %q", root.Name(), path))
		}
		cmd.Annotations = map[string]string{commonAnnotation: names}
	}
}

// CommonFlags returns the names of the flags that the command's --help shows, or none if it shows all.
func CommonFlags(cmd *cobra.Command) []string {
	return strings.Fields(cmp.Or(cmd.Annotations[commonAnnotation], serviceFlags[cmd.Name()]))
}

// setUpHelp gives root and the commands under it a short --help and a full --help-all.
func setUpHelp(root *cobra.Command) {
	all := false
	root.PersistentFlags().BoolFunc("help-all", "Help with every flag.", func(string) error {
		all = true
		return pflag.ErrHelp // on which cobra shows the help instead of running the command
	})
	root.SetHelpFunc(func(cmd *cobra.Command, _ []string) {
		w := cmd.OutOrStdout()
		writeUsage(w, cmd)
		cmd.InitDefaultHelpFlag()
		sections := config.Describe(cmd.Flags(), cmd.InheritedFlags())
		if all {
			fmt.Fprintf(w, "\n%s", config.Help(sections))
			return
		}
		if names := CommonFlags(cmd); len(names) > 0 {
			sections = []config.Section{{Name: "Common flags", Settings: pick(sections, names)}}
		}
		fmt.Fprintf(w, "\n%s\n`%s --help-all` shows every flag.\n", config.Help(sections), cmd.CommandPath())
	})
}

// pick returns the named settings, in the order of the names.
func pick(sections []config.Section, names []string) (picked []config.Setting) {
	for _, name := range names {
		for _, section := range sections {
			if i := slices.IndexFunc(section.Settings, func(s config.Setting) bool { return s.Flag == name }); i >= 0 {
				picked = append(picked, section.Settings[i])
			}
		}
	}
	return picked
}

func writeUsage(w io.Writer, cmd *cobra.Command) {
	fmt.Fprintf(w, "%s\n\nUsage:\n", strings.TrimSpace(cmd.Short+"\n\n"+cmd.Long))
	if cmd.Runnable() {
		fmt.Fprintf(w, "  %s\n", cmd.UseLine())
	}
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(w, "  %s COMMAND\n\nCommands:\n", cmd.CommandPath())
		for _, sub := range cmd.Commands() {
			if sub.IsAvailableCommand() {
				fmt.Fprintf(w, "  %-14s%s\n", sub.Name(), sub.Short)
			}
		}
	}
	if cmd.HasExample() {
		fmt.Fprintf(w, "\nExamples:\n%s\n", cmd.Example)
	}
}

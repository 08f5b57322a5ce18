package command

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/termflow/termflow/internal/platform/config"
)

const commonAnnotation = "termflow-common-flags"

// AddCommonFlags names flags, separated by spaces, that a command's --help shows.
// A command without any shows all its flags.
func AddCommonFlags(cmd *cobra.Command, names string) {
	annotate(cmd, commonAnnotation, cmd.Annotations[commonAnnotation]+" "+names)
}

func annotate(cmd *cobra.Command, name, value string) {
	if cmd.Annotations == nil {
		cmd.Annotations = map[string]string{}
	}
	cmd.Annotations[name] = value
}

// CommonFlags returns the names that AddCommonFlags was given.
func CommonFlags(cmd *cobra.Command) []string {
	return strings.Fields(cmd.Annotations[commonAnnotation])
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

package command

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const queryAnnotation = "termflow-takes-query"

// TakeQuery says that a command's arguments are a query, in which -word excludes
// a word. Such an argument then needs no "--" before it, unless it could be a flag.
func TakeQuery(cmd *cobra.Command) { annotate(cmd, queryAnnotation, "true") }

func takesQuery(cmd *cobra.Command) bool { return cmd.Annotations[queryAnnotation] != "" }

// separateQuery puts the flags first, then "--", then the query's words in their order.
func separateQuery(cmd *cobra.Command, args []string) ([]string, error) {
	cmd.InitDefaultHelpFlag()
	var flags, words []string
	for i := 0; i < len(args); i++ {
		if args[i] == "--" {
			words = append(words, args[i+1:]...)
			break
		}
		flag, hasValue, err := flagIn(cmd, args[i])
		switch {
		case err != nil:
			return nil, err
		case flag == nil:
			words = append(words, args[i])
		case hasValue || flag.NoOptDefVal != "":
			flags = append(flags, args[i])
		case i+1 == len(args):
			return nil, fmt.Errorf("flag needs an argument: %s", args[i])
		default:
			flags = append(flags, args[i], args[i+1])
			i++
		}
	}
	return slices.Concat(flags, []string{"--"}, words), nil
}

var (
	namedFlag = regexp.MustCompile(`^(--?)([a-zA-Z][\w-]*)(=|$)`)
	// The only short flag with a value takes a number: -n5 is that flag, and -nginx a word.
	shortFlag = regexp.MustCompile(`^-([a-zA-Z])(=|\d+$|$)`)
)

// flagIn returns the flag that an argument names, or nil for a word. It refuses
// what may be a mistyped flag, since searching for that would give results that look right.
func flagIn(cmd *cobra.Command, arg string) (flag *pflag.Flag, hasValue bool, err error) {
	if short := shortFlag.FindStringSubmatch(arg); short != nil && cmd.Flags().ShorthandLookup(short[1]) != nil {
		return cmd.Flags().ShorthandLookup(short[1]), short[2] != "", nil
	}
	named := namedFlag.FindStringSubmatch(arg)
	if named == nil {
		return nil, false, nil
	}
	dashes, name := named[1], named[2]
	flag = cmd.Flag(name)
	asQuery := fmt.Sprintf("if it is part of the query, put it last, after two dashes: `%s … -- %s`", cmd.CommandPath(), dashes+name)
	switch {
	case dashes == "--" && flag != nil:
		return flag, named[3] != "", nil
	case dashes == "--" || len(name) == 1:
		return nil, false, fmt.Errorf("unknown flag: %s; %s", dashes+name, asQuery)
	case flag != nil:
		return nil, false, fmt.Errorf("-%s is ambiguous: the flag is written --%s; %s", name, name, asQuery)
	}
	return nil, false, nil
}

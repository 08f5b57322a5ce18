package config

import (
	"github.com/spf13/pflag"
)

// Arguments spells out the settings that differ from their defaults, in a form
// that parses back to the same values. Secrets are left out.
func Arguments(flags *pflag.FlagSet) []string {
	var args []string
	flags.VisitAll(func(flag *pflag.Flag) {
		s, ok := flag.Value.(*setting)
		if !ok || s.secret() || s.String() == flag.DefValue {
			return
		}
		for _, value := range stringsOf(s.fields[0]) {
			args = append(args, "--"+flag.Name+"="+value)
		}
	})
	return args
}

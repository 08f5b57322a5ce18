package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// chartCommands are those that the Helm chart runs.
var chartCommands = []string{
	"termflow-loader", "termflow-tokenizer", "termflow-tfidf", "termflow-indexer",
	"serve", "scan", "gc", "verify", "rebuild", "reset", "doctor", "status",
}

// chartFlag is what the chart needs in order to check a setting as it renders,
// and to give it to just the containers that take it.
type chartFlag struct {
	Type    string   `json:"type"`
	Choices []string `json:"choices,omitempty"`
	Min     string   `json:"min,omitempty"`
	Max     string   `json:"max,omitempty"`
	Secret  bool     `json:"secret,omitempty"`
	// Analysis settings shape the stored state, so the chart spells out their Default.
	Analysis bool     `json:"analysis,omitempty"`
	Default  string   `json:"default,omitempty"`
	Commands []string `json:"commands"`
}

// chartFlags returns a JSON object with a line for each flag.
func chartFlags(commands []*cobra.Command) (string, error) {
	flags := map[string]*chartFlag{}
	for _, cmd := range commands {
		if !slices.Contains(chartCommands, shortName(cmd)) {
			continue
		}
		for _, section := range describe(cmd) {
			for _, s := range section.Settings {
				flag := flags[s.Flag]
				if flag == nil {
					flag = &chartFlag{Type: cmd.Flag(s.Flag).Value.Type(), Choices: s.Choices, Min: s.Min, Max: s.Max, Secret: s.Secret}
					flags[s.Flag] = flag
				}
				if section.Name == "Analysis" && shortName(cmd) == "rebuild" {
					flag.Analysis, flag.Default = true, cmd.Flag(s.Flag).DefValue
				}
				flag.Commands = append(flag.Commands, shortName(cmd))
			}
		}
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		line, err := json.Marshal(flags[name])
		if err != nil {
			return "", err
		}
		lines = append(lines, fmt.Sprintf("  %q: %s", name, line))
	}
	return "{\n" + strings.Join(lines, ",\n") + "\n}\n", nil
}

// Command fit fits the model of key phrases to every judged set in a folder, and writes its weights.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/termflow/termflow/bench/phrases"
)

func main() {
	if err := fit(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "fit:", err)
		os.Exit(1)
	}
}

func fit(args []string) error {
	if len(args) != 2 {
		return errors.New("give a folder of judged sets, and the file to write")
	}
	sets, err := phrases.ReadSets(args[0])
	if err != nil {
		return err
	}
	var text strings.Builder
	text.WriteString("# Written by `make phrase-model`. pkg/nlp/features.go lists the features in order. Fitted to:\n")
	for _, set := range sets {
		fmt.Fprintf(&text, "# %s, %d documents\n", set.Name, len(set.Documents))
	}
	text.WriteString(phrases.NewExamples(sets).Fit(func(int, int) bool { return true }).String())
	return os.WriteFile(args[1], []byte(text.String()), 0o644)
}

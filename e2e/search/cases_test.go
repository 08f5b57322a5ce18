package search_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/testkit/cases"
)

func TestSearchCases(t *testing.T) {
	cases.RunSearches(t, func(t *testing.T) cases.Termflow {
		t.Helper()
		where := []string{"--data", t.TempDir(), "--prefix", stack.Prefix(t), "--elasticsearch", stack.Servers(t).Elasticsearch}
		return func(args ...string) string {
			var stderr strings.Builder
			cmd := stack.Command(t, "termflow", slices.Concat(args, where)...)
			cmd.Stderr = &stderr
			out, err := cmd.Output()
			if err != nil {
				t.Fatalf("termflow %q: %v\n%s", args, err, &stderr)
			}
			return string(out)
		}
	})
}

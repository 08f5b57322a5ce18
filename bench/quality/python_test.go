package quality_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/termflow/termflow/e2e/nlp"
	"github.com/termflow/termflow/e2e/stack"
)

// askPython runs a script of bench/peers that reads one JSON value and prints another.
func askPython[Answer any](b *testing.B, script string, input any, args ...string) (answer Answer) {
	b.Helper()
	python, err := nlp.Python(b.Context())
	must(b, err)
	cmd := exec.CommandContext(b.Context(), python, append([]string{filepath.Join(stack.Root(b), "bench", "peers", script)}, args...)...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(marshal(b, input)), os.Stderr
	output, err := cmd.Output()
	must(b, err)
	must(b, json.Unmarshal(output, &answer))
	return answer
}

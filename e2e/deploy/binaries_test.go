package deploy_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/platform/version"
)

func TestVersionAndCompletionScripts(t *testing.T) {
	t.Parallel()
	for _, name := range binaries {
		if got := mustOutput(t, stack.Command(t, name, "--version")); !strings.Contains(got, name) || !strings.Contains(got, version.Version) {
			t.Errorf("%s --version prints %q", name, got)
		}
		for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
			if script := mustOutput(t, stack.Command(t, name, "completion", shell)); !strings.Contains(script, "__complete") {
				t.Errorf("%s has no completion for %s:\n%s", name, shell, script)
			}
		}
	}
}

// pressTab completes a line in bash, with the one function that the script needs from bash-completion.
const pressTab = `
read -ra words <<<"$1"
_get_comp_words_by_ref() { words=("${COMP_WORDS[@]}") cword=$COMP_CWORD cur=${COMP_WORDS[-1]} prev=${COMP_WORDS[-2]}; }
source <("${words[0]}" completion bash)
COMP_WORDS=("${words[@]}") COMP_CWORD=$((${#words[@]} - 1)) COMP_TYPE=37
"__start_${words[0]}"
echo "${COMPREPLY[@]}"`

func TestTabInBash(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"termflow doc":                        "doctor",
		"termflow run --offload-t":            "--offload-threshold",
		"termflow status --format js":         "jsonl",
		"termflow-tfidf --kafka-sasl scram-s": "scram-sha-512",
	} {
		cmd := isolated(t, "bash", "-c", pressTab, "bash", line)
		cmd.Env = append(cmd.Env, "PATH="+filepath.Dir(stack.Binary(t, strings.Fields(line)[0]))+":"+os.Getenv("PATH"))
		if got := strings.Fields(mustOutput(t, cmd)); !slices.Contains(got, want) {
			t.Errorf("%q completes to %q, want %s", line, got, want)
		}
	}
}

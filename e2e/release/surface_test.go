package release_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/termflow/termflow/e2e/stack"
)

// The Makefile and make/deploy.mk pin the same versions of the first two.
const (
	bufPackage     = "buf=1.66.0"
	helmPackage    = "kubernetes-helm=4.2.0"
	apidiffPackage = "golang.org/x/exp/cmd/apidiff@v0.0.0-20261211212107-2c960c75c82f"

	chart = "deploy/helm/termflow"
)

// surface is something that the release publishes.
type surface struct {
	// breaks lists what the later version has taken from the earlier.
	breaks func(t *testing.T, earlier, later version) []string
	// The rest shows that breaks can find something: a release that had this
	// text before that one, in this file, would have lost the thing named.
	file, text, before, lost string
}

var surfaces = map[string]surface{
	"flags": {breaks: by(flags), lost: "termflow --retired"},
	"variables": {
		breaks: by(variables), lost: "TERMFLOW_RETIRED",
		file: "docs/settings.md", text: "| `--top K` | `TERMFLOW_RETIRED` |\n", before: "| `--top K`",
	},
	"Helm values": {
		breaks: helmBreaks, lost: "retired",
		file: chart + "/values.schema.json", text: `"retired": {"type": "string"}, `, before: `"region"`,
	},
	"Go API": {
		breaks: apiBreaks, lost: "Retired: removed",
		file: "pkg/largemsg/store.go", text: "func Retired() {}\n", before: "// Location is",
	},
	"Protobuf": {
		breaks: protoBreaks, lost: "Retired",
		file: "proto/termflow/v1/frequency.proto", text: "message Retired {}\n", before: "message Share",
	},
}

func TestWhatTheReleasePublishedStillExists(t *testing.T) {
	t.Parallel()
	for name, s := range surfaces {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report(t, "a program written against the release would break", s.breaks(t, release(t), today(t)))
			if found := s.breaks(t, s.richer(t), release(t)); !strings.Contains(strings.Join(found, "\n"), s.lost) {
				t.Errorf("the check cannot fail: it missed %s, and found %q", s.lost, found)
			}
		})
	}
}

// richer returns a copy of the release with the surface's addition, whose help has one more flag.
func (s surface) richer(t *testing.T) version {
	t.Helper()
	plain, tree := release(t), t.TempDir()
	must(t, unpack(stack.Root(t), releaseCommit, tree))
	if s.file != "" {
		path := filepath.Join(tree, s.file)
		content, err := os.ReadFile(path)
		must(t, err)
		must(t, os.WriteFile(path, []byte(strings.Replace(string(content), s.before, s.text+s.before, 1)), 0o644))
	}
	return version{"richer", tree, func(t *testing.T, name string) string {
		t.Helper()
		script := filepath.Join(tree, name)
		// Written by a child: a file that this process had open while another test forked could not be run.
		mustOutput(t, "", "sh", "-c", `printf '#!/bin/sh\n"%s" "$@"; echo "  --retired"\n' "$1" >"$0" && chmod +x "$0"`, script, plain.binary(t, name))
		return script
	}}
}

// by compares two versions by some of their facts.
func by(observe func(*testing.T, version) facts) func(*testing.T, version, version) []string {
	return func(t *testing.T, earlier, later version) []string {
		t.Helper()
		return observe(t, earlier).lostIn(observe(t, later))
	}
}

var subcommands = regexp.MustCompile(`(?s)\nCommands:\n(.*?)\n\n`)

// helpPages returns the full help of a command and of all those under it.
func helpPages(t *testing.T, v version, binary string) map[string]string {
	t.Helper()
	pages, path := map[string]string{}, v.binary(t, binary)
	for queue := []string{binary}; len(queue) > 0; queue = queue[1:] {
		command := queue[0]
		pages[command] = mustOutput(t, "", path, append(strings.Fields(command)[1:], "--help")...)
		if strings.Contains(pages[command], "--help-all") { // the release has no such flag, and its --help shows everything
			pages[command] = mustOutput(t, "", path, append(strings.Fields(command)[1:], "--help-all")...)
		}
		if listed := subcommands.FindStringSubmatch(pages[command]); listed != nil {
			for line := range strings.Lines(listed[1]) {
				queue = append(queue, command+" "+strings.Fields(line)[0])
			}
		}
	}
	return pages
}

var (
	flagEntry = regexp.MustCompile(`(?m)^  (?:(-\w), )?(--[\w-]+)( [A-Z])?(.*(?:\n {10}.*)*)`)
	choices   = regexp.MustCompile(`One of: ([^.]*)\.`)
)

// flags has each command's flags, with their short forms, their choices, and whether they take a value.
func flags(t *testing.T, v version) facts {
	t.Helper()
	found := facts{}
	for _, binary := range binaries {
		for command, page := range helpPages(t, v, binary) {
			for _, entry := range flagEntry.FindAllStringSubmatch(page, -1) {
				short, flag, takesValue, help := entry[1], command+" "+entry[2], entry[3] != "", entry[4]
				found[flag] = takesValue
				if short != "" {
					found[flag+" as "+short] = true
				}
				if listed := choices.FindStringSubmatch(strings.Join(strings.Fields(help), " ")); listed != nil {
					for choice := range strings.SplitSeq(listed[1], ", ") {
						found[flag+" "+choice] = true
					}
				}
			}
		}
	}
	return found
}

// variables reads the settings page, which `make test` keeps equal to the code.
func variables(t *testing.T, v version) facts {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(v.tree, "docs", "settings.md"))
	must(t, err)
	found := facts{}
	for _, row := range regexp.MustCompile("(--[\\w-]+)[^`\n]*` \\| `(TERMFLOW_\\w+)`").FindAllStringSubmatch(string(page), -1) {
		found[row[2]+" for "+row[1]] = true
	}
	return found
}

// helmBreaks looks for every value that the earlier chart declares, and renders
// both charts with the earlier one's examples: the same objects must come out.
func helmBreaks(t *testing.T, earlier, later version) []string {
	t.Helper()
	helm := installed(t, helmPackage, "helm")
	examples, err := filepath.Glob(filepath.Join(earlier.tree, chart, "ci", "*-values.yaml"))
	must(t, err)
	return by(func(t *testing.T, v version) facts {
		t.Helper()
		declared := facts{}
		for _, name := range []string{"values.yaml", "values.schema.json", "flags.json"} {
			content, err := os.ReadFile(filepath.Join(v.tree, chart, name))
			must(t, err)
			declared.add(name, documents(t, string(content))[0])
		}
		found := declared.without(`\.description$`).fields()
		for _, example := range examples {
			rendered := mustOutput(t, v.tree, helm, "template", chart, "--values", filepath.Join(earlier.tree, chart, "values.yaml"), "--values", example)
			for _, document := range documents(t, rendered) {
				object := facts{}
				object.add("", document)
				found[fmt.Sprint(filepath.Base(example), " gives the ", object[".kind"], " ", object[".metadata.name"])] = true
			}
		}
		return found
	})(t, earlier, later)
}

func documents(t *testing.T, text string) (all []any) {
	t.Helper()
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document any
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return all
		}
		must(t, err)
		all = append(all, document)
	}
}

// promisedChange is no break: the release documents that this constant changes with the terms.
const promisedChange = "/pkg/nlp - Version: value changed from 1 to 2"

// apiBreaks has apidiff compare each package that a program can import.
func apiBreaks(t *testing.T, earlier, later version) (breaks []string) {
	t.Helper()
	tools := filepath.Join(stack.Root(t), ".stack", "bin")
	mustOutput(t, "", "env", "GOBIN="+tools, "go", "install", apidiffPackage)
	apidiff, exported := filepath.Join(tools, "apidiff"), filepath.Join(t.TempDir(), "api")
	for pkg := range strings.FieldsSeq(mustOutput(t, earlier.tree, "go", "list", "./pkg/...", "./proto/...")) {
		if strings.Contains(pkg, "/internal/") {
			continue
		}
		mustOutput(t, earlier.tree, apidiff, "-w", exported, pkg)
		// apidiff exits with 0 whatever it finds, and with an error if the package is gone.
		for change := range strings.Lines(mustOutput(t, later.tree, apidiff, "-incompatible", exported, pkg)) {
			if found := pkg + " " + strings.TrimSpace(change); !strings.HasSuffix(found, promisedChange) {
				breaks = append(breaks, found)
			}
		}
	}
	return breaks
}

// protoBreaks goes by the earlier version's rules, so that relaxing them does not pass.
func protoBreaks(t *testing.T, earlier, later version) []string {
	t.Helper()
	rules, err := os.ReadFile(filepath.Join(earlier.tree, "buf.yaml"))
	must(t, err)
	if _, err := output(later.tree, installed(t, bufPackage, "buf"), "breaking", "--config", string(rules), "--against", earlier.tree); err != nil {
		return []string{err.Error()}
	}
	return nil
}

func installed(t *testing.T, pkg, program string) string {
	t.Helper()
	prefix, err := stack.Conda(t.Context(), pkg)
	must(t, err)
	return filepath.Join(prefix, "bin", program)
}

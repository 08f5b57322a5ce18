package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/platform/config"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	files, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range files {
		got, err := os.ReadFile(filepath.Join("..", "..", path))
		if err != nil {
			t.Fatal(err)
		}
		if string(got) != want {
			t.Errorf("%s differs from the declared settings: run 'make settings'", path)
		}
	}
}

func TestPageSaysWhoTakesWhat(t *testing.T) {
	type shared struct {
		Prefix string `flag:"prefix" help:"Name."`
	}
	type waiting struct {
		Limit int `flag:"limit" help:"Seconds to wait."`
	}
	type listing struct {
		Limit int `flag:"limit" help:"Rows to print."`
	}
	root := &cobra.Command{Use: "termflow"}
	for name, own := range map[string]any{"status": &waiting{}, "search": &listing{}, "similar": &listing{}} {
		cmd := &cobra.Command{Use: name, Run: func(*cobra.Command, []string) {}}
		config.Bind(cmd.Flags(), "Shared", &shared{})
		config.Bind(cmd.Flags(), "Own", own)
		root.AddCommand(cmd)
	}

	got := page(runnable(root))
	for audience, meaning := range map[string]string{
		"every command and service":              "Name.",
		"`status`":                               "Seconds to wait.",
		"every command and service but `status`": "Rows to print.",
	} {
		_, below, _ := strings.Cut(got, "For "+audience+":\n\n")
		if table, _, _ := strings.Cut(below, "\n\n"); !strings.Contains(table, meaning) || strings.Count(got, meaning) != 1 {
			t.Errorf("%q should stand once, in the table for %s:\n%s", meaning, audience, got)
		}
	}
}

func TestARowEscapesMarkdown(t *testing.T) {
	got := row(config.Setting{Flag: "format", Placeholder: "STRING", Env: "TERMFLOW_FORMAT", Default: "table", Help: "Either a|b", Choices: []string{"table", "csv"}})
	if want := "| `--format STRING` | `TERMFLOW_FORMAT` | `table` | Either a\\|b. One of: table, csv. |\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

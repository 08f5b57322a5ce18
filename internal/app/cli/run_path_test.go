package cli_test

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/ingest/extract/unzip/ziptest"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

// storedPaths returns each document's newest path, by its id from the fixture's folder on.
func storedPaths(t *testing.T, fixture *clitest.Fixture) map[string]string {
	t.Helper()
	type stored struct {
		Key   string `json:"key"`
		Value struct {
			Path string `json:"path"`
		} `json:"value"`
	}
	paths := map[string]string{}
	for _, rec := range clitest.Lines[stored](t, fixture.Do("cat", "documents").Stdout) {
		paths[strings.TrimPrefix(rec.Key, fixture.ID("")+"/")] = rec.Value.Path
	}
	return paths
}

func TestPathsStartAtTheWidestSource(t *testing.T) {
	t.Parallel()
	fixture := clitest.New(t)
	run := func(source string) {
		t.Helper()
		fixture.Do("run", filepath.Join(fixture.Docs, source), "--no-index", "--text-field", "text")
	}
	wantPaths := func(when string, want map[string]string) {
		t.Helper()
		if got := storedPaths(t, fixture); !maps.Equal(got, want) {
			t.Fatalf("%s:\n got %q\nwant %q", when, got, want)
		}
	}
	const letter = "tax/2024/100% été.txt"
	fixture.Write(letter, "Whales sing.")
	fixture.Write("tax/rows.csv", "text\nShips sail.\n")
	inner := string(ziptest.Zip(t, "c.txt", "Gulls fly."))
	fixture.Write("old/all.zip", string(ziptest.Zip(t, "in/a.txt", "Squid swim.", "b.csv", "text\nCrabs walk.\n", "inner.zip", inner)))

	run(letter)
	wantPaths("of one file", map[string]string{letter: "100% été.txt"})
	run("tax")
	wantPaths("of its folder", map[string]string{letter: "2024/100% été.txt", "tax/rows.csv#row=1": "rows.csv"})
	run("")
	all := map[string]string{
		letter: letter, "tax/rows.csv#row=1": "tax/rows.csv",
		"old/all.zip#row=in/a.txt":        "old/all.zip/in/a.txt",
		"old/all.zip#row=b.csv#row=1":     "old/all.zip/b.csv",
		"old/all.zip#row=inner.zip/c.txt": "old/all.zip/inner.zip/c.txt",
	}
	wantPaths("of the whole", all)

	requests := fixture.Do("cat", "sources").Stdout
	for _, source := range []string{"", "tax", letter, ""} {
		run(source)
	}
	if again := fixture.Do("cat", "sources").Stdout; again != requests {
		t.Errorf("unchanged files were asked for again:\n%s", strings.TrimPrefix(again, requests))
	}

	fixture.Write("../fields.csv", "id,year\n"+fixture.ID(letter)+",2024\n")
	fixture.Do("metadata", "import", filepath.Join(fixture.Docs, "../fields.csv"))
	wantMentions(t, fixture.Do("cat", "documents", "--key", fixture.ID(letter)).Stdout, "year")
	wantPaths("after an import", all)
}

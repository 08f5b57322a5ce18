package metadata_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus/metadata"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

func writeTable(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "table")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// expect compares the metadata of every document that holds the word "ship".
func expect(t *testing.T, fixture *clitest.Fixture, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	for _, hit := range clitest.Lines[metadata.Entry](t, fixture.Do("search", "ship", "--format", "jsonl").Stdout) {
		if object := string(hit.Metadata); object != "" && object != "null" && object != "{}" {
			got[strings.TrimPrefix(hit.ID, fixture.ID("")+"/")] = object
		}
	}
	if !maps.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestImportBeforeAndAfterTheDocuments(t *testing.T) {
	t.Parallel()
	fixture := clitest.New(t)
	fixture.Write("a.txt", "ship")
	fixture.Write("sub/b.txt", "ship")
	fixture.Write("c.txt", "ship")
	fixture.Write("rows.csv", "id,text\n7,ship\n8,ship\n")
	early := fixture.Do("metadata", "import", writeTable(t, "path;tags\na.txt;sea, whale\n"), "--id-field", "path", "--list-field", "tags", "--base", fixture.Docs)
	if !strings.Contains(early.Stderr, "Not in the corpus yet: 1 document") {
		t.Errorf("it said %q", early.Stderr)
	}
	fixture.Do("run", fixture.Docs, "--text-field", "text", "--id-field", "id")
	want := map[string]string{"a.txt": `{"tags":["sea","whale"]}`}
	expect(t, fixture, want)

	// Joining needs no source.
	if err := os.Rename(fixture.Docs, fixture.Docs+".away"); err != nil {
		t.Fatal(err)
	}
	fixture.Do("metadata", "import", writeTable(t, "id,stars\n7,5\n"), "--base", filepath.Join(fixture.Docs, "rows.csv"))
	result := fixture.Expect(command.SomeFailed, "metadata", "import", writeTable(t, strings.Join([]string{
		`{"id":"a.txt"}`,
		`{"id":"sub\\b.txt","year":1851}`,
		`{"id":"` + fixture.ID("c.txt") + `","author":{"name":"Zoë & <co>"}}`,
		`{"id":"rows.csv#row=8","stars":1}`,
		`{"id":"c.txt","author":"another"}`,
		`{"id":"typo.txt","a":1}`,
		`{"author":"nobody's"}`,
		`{"id":`,
	}, "\n")))
	for _, reason := range []string{"line 5: c.txt has other metadata on line 3", "line 6: typo.txt is no document", `line 7: it has no value for "id"`, "line 8"} {
		if !strings.Contains(result.Stderr, reason) {
			t.Errorf("%q is not in %q", reason, result.Stderr)
		}
	}
	expect(t, fixture, map[string]string{
		"sub/b.txt": `{"year":1851}`, "c.txt": `{"author":{"name":"Zoë & <co>"}}`, "rows.csv#row=7": `{"stars":"5"}`, "rows.csv#row=8": `{"stars":1}`,
	})
}

func TestAnAmbiguousPathIsRefused(t *testing.T) {
	t.Parallel()
	fixture := clitest.New(t)
	fixture.Write("one/a.txt", "ship")
	fixture.Write("two/a.txt", "ship")
	fixture.Do("run", filepath.Join(fixture.Docs, "one"), filepath.Join(fixture.Docs, "two"), "--no-index")
	result := fixture.Expect(command.SomeFailed, "metadata", "import", writeTable(t, "id,a\na.txt,1\n"), "--dry-run", "--format", "jsonl")
	if result.Stdout != "" || !strings.Contains(result.Stderr, "say which with --base") {
		t.Errorf("got %+v", result)
	}
}

func TestAFileThatCannotWorkLeavesNoDataFolder(t *testing.T) {
	t.Parallel()
	fixture := clitest.New(t)
	for content, reason := range map[string]string{
		"": "no rows", "path,a\nx,1\n": "--id-field", `{"path":"x"}`: "--id-field", "\x00\x01\x02\x03\xff\x00\x01": "not a text file",
	} {
		if result := fixture.Expect(command.Failed, "metadata", "import", writeTable(t, content)); !strings.Contains(result.Stderr, reason) {
			t.Errorf("%q gave %q, want %q", content, result.Stderr, reason)
		}
	}
	if _, err := os.Stat(fixture.Data); err == nil {
		t.Error("a data folder was made")
	}
}

func TestATableReadsTheSameHoweverItWasSaved(t *testing.T) {
	const want = `{"author":"Zoë Müller","tags":["sea","whale"]}`
	for _, content := range []string{
		"id,author,tags\na.txt,Zoë Müller,\"sea, whale\"\n",
		"\uFEFFID;tags;author;notes\r\n a.txt ;sea|whale;Zoë Müller;\r\n;;;\r\n",
		"Authors, 2024\n\nid\tauthor\ttags\na.txt\tZo\xeb M\xfcller\tsea; whale\n",
		",id,author,tags\n0,a.txt,Zoë Müller,\"[\"\"sea\"\",\"\"whale\"\"]\"\n",
		`[{"id":"a.txt","tags":["sea", "whale"],"author":"Zo\u00eb Müller","notes":null}]`,
	} {
		rows, err := metadata.Read([]byte(content), metadata.Options{IDField: "id", ListFields: []string{"tags"}})
		if err != nil || len(rows) != 1 || rows[0].Name != "a.txt" || string(rows[0].Metadata) != want {
			t.Errorf("%q gave %+v, %v", content, rows, err)
		}
	}
}

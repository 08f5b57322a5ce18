package cli_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/ingest/extract/unzip/ziptest"
	"github.com/termflow/termflow/internal/testkit/clitest"
	"github.com/termflow/termflow/internal/testkit/naive"
)

const picture = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"

// wantTexts holds the output of an exact run to these texts, by file name and row.
func wantTexts(t *testing.T, fixture *clitest.Fixture, result clitest.Result, texts map[string]string) {
	t.Helper()
	byID := map[string]string{}
	for name, text := range texts {
		byID[fixture.ID(name)] = text
	}
	if err := naive.New(byID).Check(clitest.Keywords(t, result.Stdout), 0, 0); err != nil {
		t.Fatal(err)
	}
}

func TestAnArchivesMembersComeAndGo(t *testing.T) {
	t.Parallel()
	fixture := clitest.New(t)
	fixture.Write("a.zip", string(ziptest.Zip(t, "a.txt", "plum fig", "drafts/b.txt", "fig pear", ".git/config", "hidden", "c.png", picture)))
	result := fixture.Do(exactRun(fixture)...)
	wantTexts(t, fixture, result, map[string]string{"a.zip#row=a.txt": "plum fig", "a.zip#row=drafts/b.txt": "fig pear"})
	wantMentions(t, result.Stderr, "1 skipped", "png (1 in "+fixture.ID("a.zip")+")")

	wantTexts(t, fixture, fixture.Do(exactRun(fixture, "--exclude", "drafts/")...), map[string]string{"a.zip#row=a.txt": "plum fig"})

	fixture.Write("a.zip", string(ziptest.Zip(t, "a.txt", "plum", "d.txt", "lime")))
	wantTexts(t, fixture, fixture.Do(exactRun(fixture)...), map[string]string{"a.zip#row=a.txt": "plum", "a.zip#row=d.txt": "lime"})
	fixture.Do("verify")
}

func TestTheSummaryCountsSkippedFilesByTypeWithTheirFix(t *testing.T) {
	t.Parallel()
	fixture := clitest.New(t)
	for name, data := range map[string]string{
		"a.png": picture, "b.png": picture, "c.jpg": "\xff\xd8\xff\xe0", "d.7z": "7z\xbc\xaf\x27\x1c", "e.ps": "%!PS-Adobe-3.0\n", "app.html": "<html><script>a()</script>",
	} {
		fixture.Write(name, data)
	}
	wantMentions(t, fixture.Do("run", fixture.Docs, "--no-index").Stderr, "5 skipped",
		"Skipped as image: png (2), jpg ("+fixture.ID("c.jpg")+"); for scans, add --converter 'image=tesseract stdin stdout'.\n",
		"Skipped as archive: 7z ("+fixture.ID("d.7z")+"); unpack them",
		"Skipped as unsupported document format: ps (",
		"Warning about "+fixture.ID("app.html")+": no text was found in it.")
}

func TestForgettingAFlagSaysWhatChanges(t *testing.T) {
	t.Parallel()
	fixture := clitest.New(t)
	fixture.Write("t.csv", "id,body,team\n1,plum,north\n2,fig,south\n")
	file := filepath.Join(fixture.Docs, "t.csv")
	run := func(source string, flags ...string) string {
		return fixture.Do(append([]string{"run", source, "--no-index"}, flags...)...).Stderr
	}
	for _, sources := range [][2]string{{fixture.Docs, file}, {file, file}, {file, fixture.Docs}} {
		wantMentions(t, run(sources[0], "--text-field", "body", "--id-field", "id"), `Columns not used: "team".`)
		wantMentions(t, run(sources[1]), fixture.ID("t.csv")+" was read with --id-field=id --text-field=body until now. Without that, each collection is now one document.")
		if again := run(sources[1]); strings.Contains(again, "until now") {
			t.Errorf("it is said twice: %s", again)
		}
	}
}

func TestImportedMetadataWinsByName(t *testing.T) {
	t.Parallel()
	fixture := clitest.New(t)
	fixture.Write("a.eml", "From: Sales <sales@example.org>\nSubject: Plums\n\nripe")
	fixture.Do("run", fixture.Docs)
	imported := clitest.New(t)
	for _, step := range []struct{ fields, want string }{
		{`, "Author": "Support", "year": 2024`, `{"Author":"Support","year":2024,"from":"sales@example.org"}`},
		{"", `{"author":"Sales","from":"sales@example.org"}`},
	} {
		imported.Write("meta.jsonl", fmt.Sprintf(`{"id": %q%s}`, fixture.ID("a.eml"), step.fields))
		fixture.Do("metadata", "import", filepath.Join(imported.Docs, "meta.jsonl"))
		hits := clitest.Lines[struct{ Metadata json.RawMessage }](t, fixture.Do("search", "plums", "--metadata", "from=sales@example.org", "--format", "jsonl").Stdout)
		if len(hits) != 1 || string(hits[0].Metadata) != step.want {
			t.Errorf("got %s, want %s", hits, step.want)
		}
		fixture.Do("verify")
	}
}

func TestAShortRowHasItsFilesLanguage(t *testing.T) {
	t.Parallel()
	fixture := clitest.New(t)
	fixture.Write("t.csv", "id;text\n1;Toner leer\n2;Der Drucker im zweiten Stock ist seit heute nicht mehr zu erreichen und das ist ein Problem\n"+
		"3;The printer on the second floor has been out of reach and that is a problem\n4;Wir haben die Rechnung noch nicht bekommen, aber sie ist schon auf dem Weg zu uns\n")
	var got []string
	for _, row := range clitest.Lines[struct{ Language string }](t, fixture.Do("run", fixture.Docs, "--no-index", "--text-field", "text", "--format", "jsonl").Stdout) {
		got = append(got, row.Language)
	}
	if strings.Join(got, " ") != "de de en de" {
		t.Errorf("got %v", got)
	}
}

func TestAConverterComesOnlyFromTheProcesssOwnFlags(t *testing.T) {
	t.Parallel()
	fixture := clitest.New(t)
	const flag = "--converter=png=tail -c +17"
	fixture.Write("a.png", picture+"plum fig")
	fixture.Write("b.txt", "fig")
	wantTexts(t, fixture, fixture.Do(exactRun(fixture, flag)...), map[string]string{"a.png": "plum fig", "b.txt": "fig"})
	if stored := fixture.Do("cat", "settings").Stdout; strings.Contains(stored, "+17") || !strings.Contains(stored, `"png"`) {
		t.Errorf("the settings hold %s", stored)
	}
	wantMentions(t, fixture.Do("scan", "--format", "jsonl").Stdout, `"changed":0`)
	fixture.Do("verify", flag)

	// A process without the flag keeps what it cannot read again.
	fixture.Write("a.png", picture+"pear")
	wantMentions(t, fixture.Expect(command.SomeFailed, "scan").Stderr, "a.png", "--converter for png, which this process was not given", "last good version is kept")
	wantMentions(t, fixture.Do("search", "plum").Stdout, "a.png")
	fixture.Do("scan", flag)
	wantMentions(t, fixture.Do("search", "pear").Stdout, "a.png")

	result := fixture.Do(exactRun(fixture)...)
	wantTexts(t, fixture, result, map[string]string{"b.txt": "fig"})
	wantMentions(t, result.Stderr, "was read with --converter=png=… until now. Without that, what was converted has left the corpus.")
}

func TestAConverterThatHangsFailsByName(t *testing.T) {
	t.Parallel()
	fixture := clitest.New(t)
	fixture.Write("a.png", picture)
	result := fixture.Expect(command.SomeFailed, "run", fixture.Docs, "--no-index", "--converter", "image=sleep 3600", "--max-extract-time", "200ms")
	wantMentions(t, result.Stderr, "a.png: the converter for image (sleep) was stopped", "--max-extract-time")
}

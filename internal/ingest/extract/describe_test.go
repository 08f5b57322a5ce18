package extract

import (
	"encoding/base64"
	"errors"
	"strings"
	"testing"
)

func withProperties(t *testing.T, properties string) string {
	t.Helper()
	return docx(t, "<w:t>text</w:t>", "docProps/core.xml", "<cp:coreProperties>"+properties+"</cp:coreProperties>")
}

func TestTitlesThatNobodyTypedAreDropped(t *testing.T) {
	for title, kept := range map[string]bool{
		"Slide 1": false, "Folie 12": false, "Normal.dot": false, "Normal.dotm": false, "Microsoft Word - Plan 2.doc": false, "untitled": false,
		"Untitled Document": false, "Document1": false, "PowerPoint Presentation": false, "Présentation PowerPoint": false, "paper.dvi": false,
		"Slide rules": true, "Learning PowerPoint": true, "Node.js": true, "Book 2": true, "Normal forms": true, "How to open a .doc": true,
	} {
		if doc := extractOne(t, "a.docx", withProperties(t, "<dc:title>"+title+"</dc:title>")); (doc.Title == title) != kept || !kept && doc.Title != "" {
			t.Errorf("%q became %q", title, doc.Title)
		}
	}
	if doc := extractOne(t, "a.eml", envelope+"Subject: report.doc\n\ntext"); doc.Title != "report.doc" {
		t.Errorf("a subject became %q", doc.Title)
	}
}

func TestPropertiesBecomeFields(t *testing.T) {
	for _, c := range []struct {
		name, data, fileType, fields string
		year                         int
	}{
		{"a.docx", withProperties(t, "<dc:creator>R&amp;D\n team</dc:creator><dcterms:modified>2019-05-01T10:00:00Z</dcterms:modified>"), "docx", `{"author":"R&D team"}`, 2019},
		{"b.docx", withProperties(t, "<dc:creator>openpyxl</dc:creator><dcterms:modified>1601-01-01T00:00:00Z</dcterms:modified>"), "docx", "", 1},
		{"a.eml", envelope + "To: B <B@example.org>, c@example.org\n\ntext", "eml", `{"from":"a@example.org","to":["b@example.org","c@example.org"]}`, 2024},
		{"a.txt.gz", gzipped(t, "text"), "txt", "", 1},
		{"misnamed.doc", `{\rtf1{\info{\author Sales}}text}`, "rtf", `{"author":"Sales"}`, 1},
	} {
		if doc := extractOne(t, c.name, c.data); doc.Type != c.fileType || doc.Metadata != c.fields || doc.Time.Year() != c.year {
			t.Errorf("%s: got %s of %v with %s", c.name, doc.Type, doc.Time, doc.Metadata)
		}
	}
}

func TestALongListOfRecipientsIsCut(t *testing.T) {
	var to strings.Builder
	for i := range 3000 {
		to.WriteString("\n " + strings.Repeat("x", 1+i%50) + strings.Repeat("y", i/50) + "@example.org,")
	}
	if doc := extractOne(t, "a.eml", envelope+"To:"+to.String()+"\n\ntext"); len(doc.Metadata) < 10_000 || len(doc.Metadata) > 20_000 {
		t.Errorf("the fields take %d bytes", len(doc.Metadata))
	}
}

func TestAFileWithContentButNoTextIsReported(t *testing.T) {
	blob := base64.StdEncoding.EncodeToString([]byte(noise(3000)))
	for name, c := range map[string]struct{ data, want string }{
		"app.html":  {"<html><script>start()</script></html>", "no text was found in it"},
		"a.json":    {"[1, 2, 3]", "no text was found in it"},
		"blob.txt":  {blob, "no text was found in it"},
		"a.zip":     {zipOf(t, "in/a.json", "[1]"), `"in/a.json": no text was found in it`},
		"blank.txt": {" \n", ""},
		"prose.txt": {"before " + blob + " after", ""},
	} {
		docs, notes, err := readInput(t, Options{}, Input{Name: name}, c.data)
		if must(t, err); notes.Warning() != c.want || len(docs[0].Text) > len("before   after") {
			t.Errorf("%s: got %.40q with the warning %q", name, docs[0].Text, notes.Warning())
		}
	}
}

func TestAsidesCountWhereThereIsNothingElse(t *testing.T) {
	if doc := extractOne(t, "a.eml", envelope+"\n> plums\n> figs\n"); words(doc.Text) == "" || doc.Asides != nil {
		t.Errorf("got %q with the asides %v", doc.Text, doc.Asides)
	}
}

func TestOfficesLockFileIsNoDamagedDocument(t *testing.T) {
	_, err := extractAll(t, Options{}, "share/~$report.docx", "\x03Ann"+strings.Repeat("\x00", 158))
	if skipped, ok := errors.AsType[*Skipped](err); !ok || skipped.Reason != reasonLockFile {
		t.Errorf("got %v", err)
	}
}

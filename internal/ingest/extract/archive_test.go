package extract

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
)

// readInput is extractAll with an Input of the caller's.
func readInput(t *testing.T, opts Options, in Input, data string) ([]Document, *Notes, error) {
	t.Helper()
	var docs []Document
	in.Content, in.Size, in.Notes = strings.NewReader(data), int64(len(data)), &Notes{}
	err := newExtractor(t, opts).Read(t.Context(), in, func(doc Document) error {
		docs = append(docs, doc)
		return nil
	})
	return docs, in.Notes, err
}

func TestAnArchiveIsACollectionOfItsMembers(t *testing.T) {
	members := []string{
		"./notes/a.txt", "plums", "b.docx", docx(t, "<w:t>figs</w:t>"), "photo.png", png, "c.md.gz", gzipped(t, "# Pears"),
		"old.zip", zipOf(t, "d.txt", "quinces", "scan.png", png), "rows.csv", "id,text\n7,limes\n", "__MACOSX/._a.txt", "fork",
		"drafts/e.txt", "left out", `..\..\f.txt`, "dates",
	}
	for name, data := range map[string]string{
		"a.zip": zipOf(t, members...), "a.tar": tarred(t, members...), "a.tgz": gzipped(t, tarred(t, members...)), "unnamed": zipOf(t, members...),
	} {
		in := Input{Name: name, Excludes: func(member string) bool { return strings.HasPrefix(member, "drafts/") }}
		docs, notes, err := readInput(t, byID, in, data)
		must(t, err)
		var got []string
		for _, doc := range docs {
			got = append(got, fmt.Sprintf("%s %s %q %s", doc.Row, doc.Type, doc.Title, words(doc.Text)))
		}
		const want = `notes/a.txt txt "a.txt" plums|b.docx docx "b.docx" figs|c.md.gz md "Pears" Pears|old.zip/d.txt txt "d.txt" quinces|` +
			`rows.csv#row=7 csv "" limes|f.txt txt "f.txt" dates`
		if strings.Join(got, "|") != want || !maps.Equal(notes.SkippedMembers, map[Skipped]int64{{reasonImage, "png"}: 2}) {
			t.Errorf("%s: got %s, and skipped %v", name, strings.Join(got, "|"), notes.SkippedMembers)
		}
	}
}

func TestAMemberHasItsOwnTimeOrElseTheArchives(t *testing.T) {
	docs, err := extractAll(t, Options{}, "a.tar", tarred(t, "a.txt", "text", "b.eml", envelope+"\ntext"))
	if must(t, err); !docs[0].Time.Equal(packedAt) || docs[1].Time.Day() != 2 {
		t.Errorf("got %v and %v", docs[0].Time, docs[1].Time)
	}
}

func TestAnyPathMakesAKeyOfItsOwn(t *testing.T) {
	long := strings.Repeat("é/", 400)
	docs, err := extractAll(t, Options{}, "a.zip", zipOf(t, "a", "1", "a (3)", "2", "a", "3", long+"b", "4", long+"c", "5", "line\nbreak", "6", "gr\x81n", "7"))
	must(t, err)
	keys := map[string]bool{}
	for _, doc := range docs {
		if fault := keyFault(doc.Row); fault != "" {
			t.Errorf("%q %s", doc.Row, fault)
		}
		keys[doc.Row] = true
	}
	if len(keys) != 7 || !keys["grün"] {
		t.Errorf("got %v", keys)
	}
}

func TestABadMemberCostsOnlyItself(t *testing.T) {
	deep := zipOf(t, "deep.txt", "text")
	for range 4 {
		deep = zipOf(t, "z.zip", deep)
	}
	docs, err := extractAll(t, Options{}, "a.zip", zipOf(t, "cut.docx", docx(t, "")[:80], "cut.zip", deep[:60], "deep.zip", deep, "a.txt", "plums"))
	failed := wantFailed(t, err, `member "cut.docx": corrupt DOCX`, `member "cut.zip": corrupt zip`, "nested deeper")
	if got := summary(docs); got != "a.txt=plums" || !failed.Partial {
		t.Errorf("got %s", got)
	}
}

func TestACutTarGivesItsWholeMembers(t *testing.T) {
	whole := tarred(t, "a.txt", "plums", "b.txt", strings.Repeat("figs ", 1000))
	docs, err := extractAll(t, Options{}, "a.tar", whole[:3000])
	if _ = wantFailed(t, err, `member "b.txt"`, "cut off"); summary(docs) != "a.txt=plums" {
		t.Errorf("got %s", summary(docs))
	}
}

func TestAnArchiveWithoutDocumentsIsSkipped(t *testing.T) {
	_, err := extractAll(t, Options{}, "a.zip", zipOf(t, "a.png", png))
	if skipped, ok := errors.AsType[*Skipped](err); !ok || *skipped != (Skipped{reasonEmptyArchive, "zip"}) {
		t.Errorf("got %v", err)
	}
}

func TestAnAttachedArchiveIsPartOfItsMail(t *testing.T) {
	doc := extractOne(t, "a.eml", envelope+multipart("mixed", "\nbody", attachment("a.zip", zipOf(t, "a.txt", "plums", "b.png", png, "c.txt", "figs"))))
	if got := words(doc.Text); got != "body plums figs" {
		t.Errorf("got %q", got)
	}
}

func TestArchiveBombsAreRefusedBeforeTheirTextsAreUnpacked(t *testing.T) {
	repeated := func(n int, ext, data string) string {
		var members []string
		for i := range n {
			members = append(members, fmt.Sprint(i, ext), data)
		}
		return zipOf(t, members...)
	}
	for name, c := range map[string]struct{ data, cause string }{
		"nested":  {repeated(8, ".zip", repeated(8, ".zip", repeated(10, ".txt", strings.Repeat("word ", 200_000)))), "--max-expanded-size"},
		"crowded": {repeated(50, ".zip", repeated(50, ".zip", repeated(50, ".txt", ""))), "more than 100000 parts"},
	} {
		var (
			docs []Document
			err  error
		)
		allocated := allocatedBy(func() { docs, err = extractAll(t, Options{}, "bomb.zip", c.data) })
		if wantFailed(t, err, c.cause).Partial || len(docs) > 0 || allocated > 250e6 {
			t.Errorf("%s: emitted %d documents and allocated %d MB", name, len(docs), allocated/1e6)
		}
	}
}

func TestTheRowsOfALargeMemberAreNotAllHeldBack(t *testing.T) {
	bomb := strings.Repeat(gzipped(t, strings.Repeat("word ", 200_000)), 10)
	docs, err := extractAll(t, Options{TextFields: []string{"text"}, MaxExpandedSize: 5e6}, "a.zip",
		zipOf(t, "a.csv", "text\n"+strings.Repeat("plum\n", mostHeld+5), "b.gz", bomb))
	if !wantFailed(t, err, "--max-expanded-size").Partial || len(docs) != mostHeld+1 {
		t.Errorf("emitted %d documents", len(docs))
	}
}

package extract

import (
	"errors"
	"strings"
	"testing"
)

// readGrowing reads a file whose growth shows only to a reader that waits for it.
func readGrowing(t *testing.T, opts Options, name, data string) (docs []Document, err error) {
	t.Helper()
	err = newExtractor(t, opts).Read(t.Context(), Input{
		Name: name, Content: strings.NewReader(data), Size: int64(len(data)),
		Growing: func(looksCut bool) (bool, error) { return looksCut, nil },
	}, func(doc Document) error {
		docs = append(docs, doc)
		return nil
	})
	return docs, err
}

func TestAGrowingFileCutAnywhereGivesExactlyItsWholeRows(t *testing.T) {
	want := []string{"1=café au lait", "22=two lines, \"quoted\"", "333=naïve"}
	jsonl := []string{`{"id":1,"text":"café au lait"}` + "\n", `{"id":22,"text":"two\nlines, \"quoted\""}` + "\n", `{"id":333,"text":"naïve"}` + "\n"}
	table := []string{"id,text\n1,café au lait\n", "22,\"two\nlines,\n\"\"quoted\"\"\"\n", "333,naïve\n"}
	each := func(rows []string, change func(string) string) (changed []string) {
		for _, row := range rows {
			changed = append(changed, change(row))
		}
		return changed
	}
	for name, rows := range map[string][]string{
		"a.jsonl":      jsonl,
		"indented.log": each(jsonl, strings.NewReplacer("{", "{\n", `,"text`, ",\n\"text").Replace),
		"a.csv":        table,
		"old-mac.csv":  each(table, strings.NewReplacer("\n", "\r").Replace),
		"utf-16.csv":   each(table, func(row string) string { return encoded(t, "utf-16le", row) }),
	} {
		data := rows[0]
		for whole, next := range rows[1:] {
			for cut := range len(next) {
				docs, err := readGrowing(t, byID, name, data+next[:cut])
				if want := strings.Join(want[:whole+1], "|"); err != nil || summary(docs) != want {
					t.Fatalf("%s ending in %q: got %q, %v; want %q", name, next[:cut], summary(docs), err, want)
				}
			}
			data += next
		}
	}
}

func TestALogLosesItsLastLineOnlyWhileItGrows(t *testing.T) {
	const log = "café one\nline tw\xc3"
	if docs, err := readGrowing(t, Options{}, "app.log", log); err != nil || string(docs[0].Text) != "café one\n" {
		t.Errorf("growing: got %+v, %v", docs, err)
	}
	if got := extractOne(t, "app.log", "café one\nline two").Text; string(got) != "café one\nline two" {
		t.Errorf("finished: got %q", got)
	}
}

func TestHalfACopyIsNotCorrupt(t *testing.T) {
	for name, data := range map[string]string{"a.gz": gzipped(t, "some text"), "a.docx": docx(t, "")} {
		if _, err := readGrowing(t, Options{}, name, data[:len(data)-10]); !errors.Is(err, ErrUnfinished) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

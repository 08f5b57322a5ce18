// Package cases runs termflow on small corpora, each with the cause of a fault
// that users of other tools have reported, and holds it to the right values.
// Those about searching are run on both back ends.
package cases

import (
	"embed"
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

//go:embed testdata
var corpora embed.FS

// Search is what the searches of one corpus must find.
type Search struct {
	// metadata names a file to import instead of loading it.
	metadata string
	// finds gives the files that each search finds. A bar separates its arguments.
	finds map[string]string
}

// Searches has the cases about searching, by their folders.
var Searches = map[string]Search{
	"accents": {finds: map[string]string{
		"reseau": "fr.txt", "eleves": "fr.txt", "chateau": "fr.txt", "nino": "es.txt", "Mueller": "de.txt", "Müller": "de.txt",
		"cafe": "en.txt", "Zurich": "en.txt", "Dvorak": "en.txt", "informacao": "pt.txt", "Sao Paulo": "pt.txt", `"Sao Paulo"`: "pt.txt",
		"ΑΘΗΝΑ": "el.txt", "елка": "ru.txt",
	}},
	"cjk-one-char":    {finds: map[string]string{"猫": "zh.txt", "茶": "zh.txt", "犬": "ja.txt", "本": "ja.txt", "책": "ko.txt", "鯨": ""}},
	"korean-particle": {finds: map[string]string{"도서관에서|--match|best": "ko.txt"}},
	"dotted-words": {finds: map[string]string{
		"NullPointerException": "a.txt", "invoice": "a.txt", "northwind": "a.txt", "budget": "a.txt", "water": "a.txt",
		"java.lang.NullPointerException": "a.txt", "parse_invoice_total": "a.txt", "total_invoice": "",
	}},
	"file-name": {finds: map[string]string{
		"insurance": "insurance.txt", "warranty": "boiler_warranty_2024.txt", "tax": "tax-return.md", "lease flat": "lease agreement.txt",
	}},
	"metadata-names": {metadata: "meta.csv", finds: map[string]string{
		"--metadata|author=Ann Marlowe": "a.txt", "--metadata|category=hot water": "a.txt", "--metadata|AUTHOR= ann  marlowe": "a.txt",
		`plum author:"Ann Marlowe"`: "a.txt", "--metadata|author=Ann": "",
	}},
}

// Termflow runs a command on one corpus, and returns what it prints. It ends the test if the command fails.
type Termflow func(args ...string) string

// RunSearches holds a back end to the cases. Each gets a new, empty corpus.
func RunSearches(t *testing.T, newCorpus func(t *testing.T) Termflow) {
	t.Helper()
	for name, want := range Searches {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			termflow, folder := newCorpus(t), unpack(t, name)
			if want.metadata == "" {
				termflow("run", folder)
			} else {
				termflow("metadata", "import", filepath.Join(folder, want.metadata), "--base", folder)
				termflow("run", folder, "--exclude", want.metadata)
			}
			for args, files := range want.finds {
				lines := termflow(append([]string{"search", "--format", "jsonl"}, strings.Split(args, "|")...)...)
				if got := fileNames(t, lines); got != files {
					t.Errorf("%s finds %q, want %q", args, got, files)
				}
			}
		})
	}
}

func unpack(t *testing.T, name string) string {
	t.Helper()
	folder := t.TempDir()
	corpus, err := fs.Sub(corpora, path.Join("testdata", name))
	if err == nil {
		err = os.CopyFS(folder, corpus)
	}
	if err != nil {
		t.Fatal(err)
	}
	return folder
}

func fileNames(t *testing.T, lines string) string {
	t.Helper()
	var names []string
	for line := range strings.Lines(lines) {
		var hit struct{ ID string }
		if err := json.Unmarshal([]byte(line), &hit); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		names = append(names, path.Base(hit.ID))
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}

package nlp_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/termflow/termflow/pkg/nlp"
)

func TestStopWordFilesReadAlike(t *testing.T) {
	const clean = "# ours\ncafé\n\nwhale | a comment\nship\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, file := range map[string]string{
		"clean":        clean,
		"BOM":          "\ufeff" + clean,
		"CRLF":         strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":           strings.ReplaceAll(clean, "\n", "\r"),
		"DOS end":      clean + "\x1a",
		"UTF-16":       utf16,
		"Windows-1252": strings.ReplaceAll(clean, "é", "\xe9"),
		"one line":     " café, whale\tship",
	} {
		if got, err := nlp.ParseStopWords([]byte(file)); err != nil || !slices.Equal(got, []string{"café", "whale", "ship"}) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	if _, err := nlp.ParseStopWords([]byte("PK\x03\x04\x00\x00")); err == nil || !strings.Contains(err.Error(), "UTF-8") {
		t.Errorf("a binary file: got %v, want an error that names the fix", err)
	}
}

func FuzzParseStopWords(f *testing.F) {
	f.Add([]byte("\xff\xfea\x00"))
	f.Add([]byte("\ufeffl'a, b # c\r\n内核"))
	f.Fuzz(func(t *testing.T, file []byte) {
		words, _ := nlp.ParseStopWords(file)
		analyzer := newAnalyzer(t, nlp.Options{Language: "fr", StopWords: words})
		for _, word := range words {
			if terms := analyzer.Analyze([]byte(word), "").Terms; word == "" || !utf8.ValidString(word) || len(terms) > 0 {
				t.Fatalf("stop word %q left %v", word, terms)
			}
		}
	})
}

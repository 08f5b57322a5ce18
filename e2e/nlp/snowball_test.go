package nlp

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	kljensen "github.com/kljensen/snowball/english"

	"github.com/termflow/termflow/pkg/nlp"
)

const (
	snowballData = "/usr/share/snowball/data"
	// The Arabic vocabulary has nine million words, so long ones are checked at even steps.
	maxWords = 100_000
)

func newAnalyzer(t *testing.T, options nlp.Options) *nlp.Analyzer {
	t.Helper()
	analyzer, err := nlp.New(options)
	if err != nil {
		t.Fatal(err)
	}
	return analyzer
}

func snowballLines(t *testing.T, language, name string) (lines []string) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(snowballData, language, name+"*"))
	if len(paths) == 0 {
		t.Fatalf("%s has no %s/%s: install Debian's snowball-data", snowballData, language, name)
	}
	file, err := os.Open(paths[0])
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var reader io.Reader = file
	if strings.HasSuffix(paths[0], ".gz") {
		if reader, err = gzip.NewReader(file); err != nil {
			t.Fatal(err)
		}
	}
	data, err := io.ReadAll(reader)
	if err != nil {
		t.Fatal(err)
	}
	step, i := 1+strings.Count(string(data), "\n")/maxWords, 0
	for line := range strings.Lines(string(data)) {
		if i%step == 0 {
			lines = append(lines, strings.TrimSpace(line))
		}
		i++
	}
	return lines
}

// The libraries were made from older releases of Snowball than the vocabularies, hence the allowances.
func TestStemsMatchSnowballData(t *testing.T) {
	for _, c := range []struct {
		code, name string
		maxMissed  float64
	}{
		{"ar", "arabic", 0}, {"da", "danish", 0}, {"de", "german", 0}, {"en", "english", 0.0001},
		{"es", "spanish", 0}, {"fi", "finnish", 0.0001}, {"fr", "french", 0.004}, {"ga", "irish", 0},
		{"hu", "hungarian", 0.004}, {"it", "italian", 0}, {"nl", "dutch", 0}, {"no", "norwegian", 0},
		{"pt", "portuguese", 0}, {"ro", "romanian", 0}, {"ru", "russian", 0.004}, {"sv", "swedish", 0},
		{"ta", "tamil", 0}, {"tr", "turkish", 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			words, stems := snowballLines(t, c.name, "voc.txt"), snowballLines(t, c.name, "output.txt")
			analyzer := newAnalyzer(t, nlp.Options{Language: c.code})
			checked, missed := 0, []string(nil)
			for i, word := range words {
				// Stop words, clitics, identifiers, ß and English amid another script never reach the stemmer as they are.
				terms := analyzer.Analyze([]byte(word), "").Terms
				foreign := (c.code == "ar" || c.code == "ru" || c.code == "ta") && word < "\x80"
				if len(terms) != 1 || terms[0].Word != word || foreign || stems[i] == "" || strings.ContainsAny(word, "0123456789._ß") {
					continue
				}
				if checked++; terms[0].Term != stems[i] {
					missed = append(missed, word+": "+terms[0].Term+", not "+stems[i])
				}
			}
			t.Logf("%d of %d words checked, %d missed", checked, len(words), len(missed))
			if checked < len(words)*3/4 || float64(len(missed)) > c.maxMissed*float64(checked) {
				t.Errorf("too few checked or too many missed, such as %q", missed[:min(8, len(missed))])
			}
		})
	}
}

// English words without a known ending bypass the stemmer. Other languages supply odd endings.
func TestEnglishShortcutChangesNoStem(t *testing.T) {
	analyzer, checked := newAnalyzer(t, nlp.Options{Language: "en"}), 0
	for _, language := range []string{"english", "french", "italian"} {
		for _, word := range snowballLines(t, language, "voc.txt") {
			for _, term := range analyzer.Analyze([]byte(word), "").Terms {
				if checked++; term.Term != kljensen.Stem(term.Word, true) {
					t.Errorf("%s: got %s, want %s", term.Word, term.Term, kljensen.Stem(term.Word, true))
				}
			}
		}
	}
	if checked < 50_000 {
		t.Errorf("only %d words were checked", checked)
	}
}

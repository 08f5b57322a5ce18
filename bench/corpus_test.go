package bench_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/ingest/extract"
)

// fewestDocuments leaves a corpus after a tenth is held back.
const fewestDocuments = 20

func corpusDir(b *testing.B) string {
	b.Helper()
	if *corpusFlag != "" {
		return *corpusFlag
	}
	dir, err := stack.Corpus(b.Context())
	must(b, err)
	return dir
}

// extractCorpus returns the documents' texts without their markup. The peers read no
// formats, so this is what lets every contender work on the same words.
func extractCorpus(b *testing.B) []string {
	b.Helper()
	extractor, err := extract.New(extract.Options{})
	must(b, err)
	defer extractor.Close()
	var texts []string
	files := os.DirFS(corpusDir(b))
	must(b, fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		file, err := files.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		err = extractor.Read(b.Context(), extract.Input{Name: path, Content: file, Size: -1}, func(document extract.Document) error {
			texts = append(texts, string(document.Text))
			return nil
		})
		if _, skipped := errors.AsType[*extract.Skipped](err); err != nil && !skipped {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	}))
	if len(texts) < fewestDocuments {
		b.Fatalf("%s has %d documents; name a corpus of at least %d", corpusDir(b), len(texts), fewestDocuments)
	}
	return texts
}

func megabytes(texts []string) float64 {
	size := 0
	for _, text := range texts {
		size += len(text)
	}
	return float64(size) / 1e6
}

func fileName(document int) string { return fmt.Sprintf("%03d/%06d.txt", document/1000, document) }

// folderOf returns a folder with a file for each text. It stays in the cache, for the next
// run and for profiling.
func folderOf(b *testing.B, name string, texts []string) string {
	b.Helper()
	digest := sha256.New()
	for _, text := range texts {
		_, _ = io.WriteString(digest, text+"\x00") // A hash takes everything.
	}
	cache, err := os.UserCacheDir()
	must(b, err)
	dir := filepath.Join(cache, "termflow", "bench", fmt.Sprintf("%s-%x", name, digest.Sum(nil)[:4]))
	if _, err := os.Stat(dir); err == nil {
		// Read once, or the first contender alone would wait for the disk.
		for i := range texts {
			_, err := os.ReadFile(filepath.Join(dir, fileName(i)))
			must(b, err)
		}
		return dir
	}
	draft := dir + ".partial"
	for i, text := range texts {
		writeFile(b, filepath.Join(draft, fileName(i)), text)
	}
	must(b, os.Rename(draft, dir))
	return dir
}

func writeFile(b *testing.B, path, text string) {
	b.Helper()
	must(b, os.MkdirAll(filepath.Dir(path), 0o755))
	must(b, os.WriteFile(path, []byte(text), 0o644))
}

// holdBack splits off the last texts, but no more than a tenth of them.
func holdBack(texts []string, count int) (kept, held []string) {
	cut := len(texts) - min(count, len(texts)/10)
	return texts[:cut], texts[cut:]
}

package stack

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Corpus returns the folder of the benchmark corpus: the reStructuredText
// sources in Debian 12's documentation of Linux and Python. It is the folder
// that TERMFLOW_TEST_CORPUS names, or else one downloaded into the cache.
func Corpus(ctx context.Context) (string, error) {
	if dir := os.Getenv("TERMFLOW_TEST_CORPUS"); dir != "" {
		return dir, nil
	}
	packages := []string{"linux-doc-6.1", "python3.11-doc"}
	return cached(ctx, "corpus", packages, func(dir string) error {
		scratch := filepath.Join(dir, "unpacked")
		if err := unpackDebian(ctx, scratch, packages); err != nil {
			return fmt.Errorf("%w. Elsewhere, set TERMFLOW_TEST_CORPUS to a copy", err)
		}
		for name, docs := range map[string]string{"linux": "linux-doc-6.1", "python": "python3.11"} {
			sources := filepath.Join(scratch, "usr", "share", "doc", docs, "html", "_sources")
			if err := moveSources(sources, filepath.Join(dir, name)); err != nil {
				return err
			}
		}
		return os.RemoveAll(scratch)
	})
}

// moveSources moves the copies that Sphinx keeps of its input, which it names *.rst.txt.
func moveSources(from, to string) error {
	return fs.WalkDir(os.DirFS(from), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !strings.HasSuffix(path, ".rst.txt") {
			return err
		}
		target := filepath.Join(to, path)
		if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return err
		}
		return os.Rename(filepath.Join(from, path), target)
	})
}

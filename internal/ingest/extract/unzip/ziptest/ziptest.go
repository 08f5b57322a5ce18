// Package ziptest makes zips for tests.
package ziptest

import (
	"archive/zip"
	"bytes"
	"io"
	"slices"
	"testing"
)

// Zip takes names and contents in turn.
func Zip(t testing.TB, members ...string) []byte {
	t.Helper()
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for pair := range slices.Chunk(members, 2) {
		header := &zip.FileHeader{Name: pair[0], Method: zip.Deflate}
		if header.Name == "mimetype" { // as EPUB and OpenDocument require
			header.Method = zip.Store
		}
		member, err := w.CreateHeader(header)
		if err == nil {
			_, err = io.WriteString(member, pair[1])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

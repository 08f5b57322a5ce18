package unzip_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/content/contenttest"
	"github.com/termflow/termflow/internal/ingest/extract/unzip"
	"github.com/termflow/termflow/internal/ingest/extract/unzip/ziptest"
)

func open(t *testing.T, members ...string) *unzip.Archive {
	t.Helper()
	a, err := unzip.Open(ziptest.Zip(t, members...), &contenttest.Host{})
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestNamesAreFoundAsCarelessWritersSpellThem(t *testing.T) {
	a := open(t, "word/", "", `Word\Document.xml`, "plums")
	if data, err := a.Read("/word/document.xml"); string(data) != "plums" || err != nil || len(a.Members) != 1 {
		t.Errorf("got %q of %d members, %v", data, len(a.Members), err)
	}
	if _, err := a.Read("other.xml"); !errors.As(err, new(*content.DamageError)) {
		t.Errorf("a missing part gave %v", err)
	}
}

func TestEachReadingIsAccountedForOnce(t *testing.T) {
	a := open(t, "a", strings.Repeat("x", 40<<20)) // the host allows 64 MiB
	if err := a.Expect("a", "a", "missing"); err != nil {
		t.Fatal(err)
	}
	if _, err := a.Read("a"); err != nil {
		t.Fatal(err)
	}
	if _, err := a.Read("a"); !errors.Is(err, contenttest.ErrTooLarge) {
		t.Errorf("a second reading gave %v", err)
	}
}

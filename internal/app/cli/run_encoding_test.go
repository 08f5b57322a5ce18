package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/testkit/clitest"
)

const guessed = "Guessed the encoding"

func TestRunCountsTheFilesWhoseEncodingWasGuessed(t *testing.T) {
	t.Parallel()
	fixture := clitest.New(t)
	fixture.Write("unicode.txt", "Un café crème près de la gare.")
	fixture.Write("latin.txt", "Un caf\xe9 cr\xe8me pr\xe8s de la gare.")
	fixture.Write("latin-too.txt", "Le th\xe9 est d\xe9j\xe0 pr\xeat.")
	for range 2 { // the second run reads nothing, and knows it from the manifest
		result := fixture.Do("run", fixture.Docs, "--no-index")
		wantMentions(t, result.Stderr, guessed+" of 2 files: ISO-8859-1 (2).", "--encoding")
		wantMentions(t, result.Stdout, "prêt")
	}
	if named := fixture.Do("run", fixture.Docs, "--no-index", "--encoding", "latin1").Stderr; strings.Contains(named, guessed) {
		t.Errorf("a named encoding is no guess: %s", named)
	}
}

func TestAnImportNamesAGuessedEncoding(t *testing.T) {
	t.Parallel()
	fixture := workedExample(t)
	fixture.Do("run", fixture.Docs, "--no-index")
	authors := filepath.Join(t.TempDir(), "authors.csv")
	if err := os.WriteFile(authors, []byte("id,author\n1.txt,Ren\xe9e Vall\xe8s\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	result := fixture.Do("metadata", "import", authors, "--dry-run")
	wantMentions(t, result.Stdout, "Renée Vallès")
	wantMentions(t, result.Stderr, guessed+" of "+authors+": ISO-8859-1.", "--encoding")
}

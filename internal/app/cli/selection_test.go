package cli_test

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/search"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

// ranked gives the names of the files that a search finds, in its order.
func ranked(t *testing.T, d *clitest.Fixture, args ...string) []string {
	t.Helper()
	var names []string
	for _, hit := range answered[search.Hit](t, d, append([]string{"search"}, args...)...) {
		names = append(names, strings.TrimSuffix(path.Base(hit.ID), ".txt"))
	}
	return names
}

func expectFound(t *testing.T, d *clitest.Fixture, want string, args ...string) {
	t.Helper()
	if got := strings.Join(slices.Sorted(slices.Values(ranked(t, d, args...))), " "); got != want {
		t.Errorf("%q finds %q, want %q", args, got, want)
	}
}

func TestSourcesMayBeListedAndMayHoldCommas(t *testing.T) {
	d := clitest.New(t)
	for _, name := range []string{"mail/m", "notes/n", "Lee/l", "Lee, Ann/a", "Marlowe, Bo/b"} {
		d.Write(name+".txt", "Whales sing.")
	}
	d.Do("run", d.Docs)
	t.Chdir(d.Docs)
	inDocs := func(name string) string { return filepath.Join(d.Docs, name) }
	for sources, want := range map[string]string{
		"mail,notes": "m n", " mail , notes/,": "m n", "mail,gone": "m", "gone,notes": "n",
		"Lee, Ann": "a", "Lee, Ann,notes": "a n", "notes,Marlowe, Bo": "b n", "Lee,Lee, Ann": "a l",
		inDocs("mail") + "," + d.ID("Marlowe, Bo/"): "b m", "s3://other/docs," + inDocs("notes"): "n",
		d.ID("Lee, Ann/"): "a", inDocs("Marlowe, B"): "b", "": "a b l m n",
	} {
		t.Setenv("TERMFLOW_SOURCE", sources)
		expectFound(t, d, want, "whale")
	}
	t.Setenv("TERMFLOW_SOURCE", "mail")
	expectFound(t, d, "a n", "whale", "--source", "notes", "--source", "Lee, Ann")
	expectFound(t, d, "a b l m n", "whale", "--source", "")

	t.Setenv("TERMFLOW_LANGUAGE", "de")
	op.Mentions(t, d.Do("search", "whale", "--metadata", "author=Ann Lee", "--until", "March 2024").Stderr, "No document matches.",
		"--source "+d.ID("mail")+"/ (from TERMFLOW_SOURCE), --language de (from TERMFLOW_LANGUAGE), --metadata 'author=Ann Lee', --until 2024-03-01.")
	t.Setenv("TERMFLOW_SINCE", "soon")
	op.Mentions(t, d.Expect(command.WrongUsage, "search", "whale").Stderr, "is not a time", "TERMFLOW_SINCE")
}

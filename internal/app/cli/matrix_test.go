package cli_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus/query"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

func writeMatrix(t *testing.T, d *clitest.Fixture, args ...string) []query.MatrixRow {
	t.Helper()
	path := filepath.Join(t.TempDir(), "corpus.PARQUET")
	d.Do(append([]string{"matrix", path}, args...)...)
	rows, err := parquet.ReadFile[query.MatrixRow](path)
	op.Must(t, err)
	return rows
}

func TestMatrixHasTheScoresThatKeywordsExplains(t *testing.T) {
	t.Parallel()
	flags := []string{"--phrases", "--no-index", "--tf", "log", "--norm", "l2"}
	d := marketFixture(t, flags...)
	d.Write("news.csv", "id,date,text\nb,2024-01-02,Cocoa prices fell. Cocoa prices rose.\na,,Wheat prices.\nc,,The\n")
	loadMarket(d, flags...)
	rows := writeMatrix(t, d)
	if len(rows) != 3 || rows[0].Time != nil || *rows[1].Time != time.Date(2024, 1, 2, 0, 0, 0, 0, time.UTC).UnixMicro() || len(rows[1].Phrases) == 0 {
		t.Fatalf("got %+v", rows)
	}
	for i, row := range rows {
		var want []query.MatrixTerm
		for _, k := range answered[query.ExplainedKeyword](t, d, "keywords", row.ID, "--top", "0") {
			want = append(want, query.MatrixTerm{Term: k.Term, Word: k.Word, Count: int64(k.Count), Score: k.Score})
		}
		if row.ID != d.ID("news.csv")+"#row="+"abc"[i:i+1] || row.Metadata != "{}" || !slices.Equal(slices.Concat(row.Terms, row.Phrases), want) {
			t.Errorf("got %+v, want the terms %+v", row, want)
		}
	}
}

func TestMatrixLosesNothing(t *testing.T) {
	t.Parallel()
	d, dir := marketFixture(t), t.TempDir()
	if rows := writeMatrix(t, d, "dollar", "-cocoa", "--since", "2024"); len(rows) != 1 || rows[0].ID != d.ID("news.csv")+"#row=c" {
		t.Errorf("a selection gives %+v", rows)
	}
	old, folder := filepath.Join(dir, "old.parquet"), filepath.Join(dir, "folder.parquet")
	op.Must(t, os.WriteFile(old, []byte("earlier"), 0o600))
	op.Must(t, os.Mkdir(folder, 0o700))
	expectAdvice(t, d, command.WrongUsage, "name the file to write first", "matrix")
	expectAdvice(t, d, command.WrongUsage, `"cocoa" does not end in .parquet`, "matrix", "cocoa", old)
	expectAdvice(t, d, command.WrongUsage, "not a local file", "matrix", "s3://bucket/a.parquet")
	expectAdvice(t, d, command.Failed, "check that the folder "+filepath.Join(dir, "gone")+" exists", "matrix", filepath.Join(dir, "gone", "a.parquet"))
	expectAdvice(t, d, command.Failed, "it is a folder", "matrix", folder)
	expectAdvice(t, d, command.Failed, "is left alone", "matrix", old, "narwhal")
	kept, err := os.ReadFile(old)
	op.Must(t, err)
	left, err := os.ReadDir(dir)
	op.Must(t, err)
	if string(kept) != "earlier" || len(left) != 2 {
		t.Errorf("the file holds %q, and its folder %v", kept, left)
	}

	link := filepath.Join(dir, "link.parquet")
	op.Must(t, os.Symlink(old, link))
	d.Do("matrix", link)
	replaced, err := os.Stat(old)
	op.Must(t, err)
	if replaced.Size() <= int64(len(kept)) || replaced.Mode().Perm() != 0o600 {
		t.Errorf("behind a link, the file has %d bytes and the mode %v", replaced.Size(), replaced.Mode())
	}
}

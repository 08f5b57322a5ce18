package output

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/termflow/termflow/internal/platform/display"
)

func render(t *testing.T, format string, columns []Column, rows ...[]any) string {
	t.Helper()
	var out strings.Builder
	w := New(&out, Options{format}, columns...)
	for _, row := range rows {
		if err := w.Write(row[0], row...); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestFormats(t *testing.T) {
	columns := []Column{{Name: "title", MaxWidth: 12}, {Name: "score", Right: true}, {Name: "size", Right: true}, {Name: "time"}}
	rows := [][]any{
		{"<a&b>", 0.4054651081081644, Size(1_500_000), time.Date(2024, 1, 2, 3, 4, 5, 6e8, time.UTC)},
		{"日本語", -12.5, Size(7), time.Time{}},
		{"e\u0301\x1b[2J", 1e-7, nil, nil},
		{"=SUM(A1:A9), and more", 3, nil, []string{"a", "b"}},
	}
	for format, want := range map[string]string{
		Table: "TITLE           SCORE    SIZE  TIME\n" +
			"<a&b>           0.405  1.5 MB  2024-01-02T03:04:05Z\n" +
			"日本語        -12.500     7 B\n" +
			"e\u0301\\x1b[2J        0.000\n" +
			"=SUM(A1:A9)…        3          a, b\n",
		CSV: "title,score,size,time\n<a&b>,0.4054651081081644,1500000,2024-01-02T03:04:05.6Z\n日本語,-12.5,7,\n" +
			"e\u0301\\x1b[2J,0.0000001,,\n\"'=SUM(A1:A9), and more\",3,,\"a, b\"\n",
		JSONL: "\"<a&b>\"\n\"日本語\"\n\"e\u0301\\u001b[2J\"\n\"=SUM(A1:A9), and more\"\n",
	} {
		if got := render(t, format, columns, rows...); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", format, got, want)
		}
	}
}

func TestNoRows(t *testing.T) {
	for format, want := range map[string]string{Table: "", JSONL: "", CSV: "id\n"} {
		if got := render(t, format, []Column{{Name: "id"}}); got != want {
			t.Errorf("%s: got %q, want %q", format, got, want)
		}
	}
}

func TestRowsStreamAndWriteErrorsSurface(t *testing.T) {
	for _, format := range []string{Table, JSONL, CSV} {
		reader, closed := io.Pipe()
		_ = reader.Close()
		w := New(closed, Options{format}, Column{Name: "id"})
		var err error
		for i := 0; i < 10_000 && err == nil; i++ {
			err = w.Write("a row of some length", "a row of some length")
		}
		if !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: got %v before Close", format, err)
		}
	}
	if err := New(io.Discard, Options{}, Column{Name: "id"}).Write(nil, 1, 2); err == nil {
		t.Error("a row with too many cells was accepted")
	}
}

func TestFormulasAreDefusedAndNumbersKept(t *testing.T) {
	for _, cell := range []string{"=1+1", "+A1", "-1+2", "@x", " =1", "\t=1", "\n=1", "＝1", "-"} {
		if got := defuse(cell); got != "'"+cell {
			t.Errorf("%q became %q", cell, got)
		}
	}
	for _, cell := range []string{"", "-5", "+1.5", "-1e-9", "a=b", "two\nlines"} {
		if got := defuse(cell); got != cell {
			t.Errorf("%q became %q", cell, got)
		}
	}
}

func FuzzTextStaysText(f *testing.F) {
	for _, seed := range []string{"a,\"b\"\r\n", "\x1b]0;x\a", "\u0085\u202e", "\xff=", "=日本語のタイトル"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		columns, row := []Column{{Name: "a", MaxWidth: 8}, {Name: "b"}}, []any{text, "end"}
		for _, format := range []string{Table, JSONL, CSV} {
			out := render(t, format, columns, row)
			if !utf8.ValidString(out) || display.VisibleLines(out) != out {
				t.Fatalf("%s: unsafe output %q", format, out)
			}
		}
		if out := render(t, Table, columns, row); strings.Count(out, "\n") != 2 {
			t.Fatalf("the row is not one line: %q", out)
		}
		var decoded string
		if err := json.Unmarshal([]byte(render(t, JSONL, columns, row)), &decoded); err != nil || utf8.ValidString(text) && decoded != text {
			t.Fatalf("JSON gave %q, %v", decoded, err)
		}
		records, err := csv.NewReader(strings.NewReader(render(t, CSV, columns, row))).ReadAll()
		if err != nil || len(records) != 2 || records[1][1] != "end" || strings.HasPrefix(records[1][0], "=") {
			t.Fatalf("CSV gave %q, %v", records, err)
		}
	})
}

func TestProgressDrawsOnlyOnATerminal(t *testing.T) {
	use := func(p *Progress) {
		p.Set("12\n日本語 documents")
		_, _ = io.WriteString(p, "log\n")
		p.Clear()
		p.Clear()
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	use(NewProgress(file))
	if got, _ := os.ReadFile(file.Name()); string(got) != "log\n" {
		t.Errorf("a file got %q", got)
	}

	var terminal strings.Builder
	use(&Progress{out: &terminal, columns: func() int { return 10 }})
	const line = `12\n日本…`
	if got, want := terminal.String(), eraseLine+line+eraseLine+"log\n"+line+eraseLine; got != want {
		t.Errorf("a terminal got %q, want %q", got, want)
	}
}

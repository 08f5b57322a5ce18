package embedded_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/search"
)

func allocatedBy(work func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

func text(id, content string) []search.Op {
	ops := whale(1, id)
	ops[0].Document.Text = content
	return ops
}

func TestShortTextsAfterALongOneTakeLittleMemory(t *testing.T) {
	// Zap remembers the last segment in a pool, which a collection would empty and each core has its own of.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	index, random := filled(t, t.TempDir()), rand.New(rand.NewPCG(1, 2))
	var long strings.Builder
	for long.Len() < 400_000 {
		fmt.Fprintf(&long, "w%d ", random.IntN(5000))
	}
	var notes []search.Op
	for i := range 1000 {
		notes = append(notes, whale(1, fmt.Sprint(i))...)
	}
	write(t, index, 1, text("long", long.String()))
	if got := allocatedBy(func() { write(t, index, 1, notes) }); got > 30<<20 {
		t.Errorf("1,000 notes of one word took %d MB", got>>20)
	}
}

func TestReadingALongTextTakesOneCopyOfIt(t *testing.T) {
	dir, long := t.TempDir(), strings.Repeat("white whale ", 400_000)+"harpoon"
	index := filled(t, dir)
	write(t, index, 1, text("long", long))
	for _, query := range []string{"whale harpoon", `"white whale" harpoon`} {
		var results search.Results
		var err error
		got := allocatedBy(func() {
			results, err = index.Search(t.Context(), search.Query{Selection: search.Selection{Text: query}})
		})
		if err != nil || len(results.Hits) != 1 || !strings.Contains(fmt.Sprint(results.Hits[0].Snippets), "white whale") {
			t.Fatalf("%s: got %+v, %v", query, results, err)
		}
		// A phrase reads the entry twice. With its layout, that is half as long again as the text.
		if got > 4*len(long) {
			t.Errorf("%s: a text of %d MB took %d MB", query, len(long)>>20, got>>20)
		}
	}
}

func TestAPartOfALongTextIsReadAlone(t *testing.T) {
	index, long := filled(t, t.TempDir()), strings.Repeat("the white whale of os.path ", 200_000)
	write(t, index, 1, text("long", long))
	read := func(at int, quick bool) {
		part, err := index.Piece(t.Context(), search.PieceQuery{ID: "long", Text: `"white whale" os.path`, Match: search.MatchBest, From: at, Size: 4096, Part: true, Quick: quick})
		if err != nil || len(part.Matches) < 250 {
			t.Fatalf("got %d matches, %v", len(part.Matches), err)
		}
	}
	if got := allocatedBy(func() { read(len(long)/2, true) }); got > len(long)/4 {
		t.Errorf("a quick part took %d kB", got>>10)
	}
	read(0, false)
	if got := allocatedBy(func() { read(len(long)/3, false) }); got > len(long)/4 {
		t.Errorf("a second part with all matches took %d kB", got>>10)
	}
}

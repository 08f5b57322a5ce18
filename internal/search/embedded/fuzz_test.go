package embedded_test

import (
	"testing"

	"github.com/termflow/termflow/internal/search/embedded"
	"github.com/termflow/termflow/internal/search/searchtest"
)

func FuzzSearch(f *testing.F) {
	index, err := embedded.Open(f.TempDir())
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = index.Close() }) // the folder goes too
	searchtest.Fuzz(f, index)
}

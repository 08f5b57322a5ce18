package query

import (
	"fmt"
	"testing"

	"github.com/termflow/termflow/internal/platform/disk"
	"github.com/termflow/termflow/internal/ranking/duplicates"
)

func TestTheListOfDuplicatesIsBounded(t *testing.T) {
	spool, err := disk.NewSpool()
	if err != nil {
		t.Fatal(err)
	}
	defer spool.Close()
	texts := &spooledTexts{spooled: &spooled{Spool: spool, ids: []string{"a", "b", "c", "d", "e", "f"}}}
	for _, id := range texts.ids {
		if err := spool.Put(id, make([]byte, numberBytes)); err != nil {
			t.Fatal(err)
		}
	}
	groups := []duplicates.Group{{Members: []int{0, 1, 2, 3}}, {Members: []int{5, 4}}}
	for want, q := range map[string]DuplicatesQuery{
		"[{[a b c d] 0 4 } {[f e] 0 2 }] 0": {MaxBytes: 6},
		"[{[a b c d] 0 4 }] 0":              {Limit: 1},
		"[{[a b c] 0 4 }] 1":                {MaxBytes: 2},
	} {
		var answer Duplicates
		err := answer.list(groups, texts, q)
		if got := fmt.Sprint(answer.Groups, len(answer.Notes)); err != nil || got != want {
			t.Errorf("%+v: got %s and %v, want %s", q, got, err, want)
		}
	}
}

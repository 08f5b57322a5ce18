package record_test

import (
	"testing"

	"github.com/termflow/termflow/internal/pipeline/record"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

func TestPathFallsBackToTheObjectsName(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ id, stored, want string }{
		{"file:///home/ann/tax/return.pdf", "tax/return.pdf", "tax/return.pdf"},
		{"file:///home/ann/tax/return.pdf", "", "return.pdf"},
		{"s3://bucket/rows.csv#row=a/b", "", "rows.csv"},
		{"https://example.com/guide/", "", "guide"},
		{"ticket-7", "", "ticket-7"},
	} {
		if got := record.PathOf(c.id, &pb.Document{Path: c.stored}); got != c.want {
			t.Errorf("%s has the path %q, want %q", c.id, got, c.want)
		}
	}
}

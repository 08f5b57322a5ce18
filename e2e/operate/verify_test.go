package operate_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/termflow/termflow/internal/app/command"
	op "github.com/termflow/termflow/internal/testkit/admintest"
)

func TestVerifyNamesDamageAndRepairMendsIt(t *testing.T) {
	t.Parallel()
	s := newSite(t, "--offload-threshold", "0").withHarbour()
	_, c := s.deploy()
	op.Mentions(t, s.do("verify").Stderr, "Recounted 3 of 3 documents", "no differences")

	want := op.LoseShares(t, c.Pipeline)
	// Each edit raises the version, here to beyond the end of its short partition.
	for edit := range 5 {
		s.elastic(http.MethodPost, s.entry("documents", "_update", "a.txt"), fmt.Sprintf(`{"doc":{"title":"graffiti %d"}}`, edit))
		s.elastic(http.MethodPost, s.entry("documents", "_update", "b.txt"), fmt.Sprintf(`{"doc":{"title":"graffiti %d"}}`, edit))
	}
	s.elastic(http.MethodDelete, s.entry("documents", "_doc", "b.txt"), "")
	s.elastic(http.MethodPost, s.entry("keywords", "_update", "c.txt"), `{"doc":{"keywords":[]}}`)

	want = append(want, "documents-index "+s.id("a.txt"), "documents-index "+s.id("b.txt"), "keywords-index "+s.id("c.txt"))
	if found := op.Differences(t, s.expect(command.Failed, "verify", "--format", "jsonl").Stdout); !slices.Equal(found, want) {
		t.Fatalf("verify found %q, want %q", found, want)
	}
	op.Mentions(t, s.do("verify", "--repair").Stderr, fmt.Sprintf("Repaired %d differences", len(want)))
	s.do("verify")
	op.Mentions(t, s.do("status", "--format", "jsonl").Stdout, `"epoch":1`, `"documents":3`)
	op.Mentions(t, s.elastic(http.MethodGet, s.entry("documents", "_doc", "a.txt"), ""), `"title":"a.txt"`)
}

package operate_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/daemon/tfidfd"
	"github.com/termflow/termflow/internal/app/daemon/tokenizerd"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/search"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
)

// keepSearching fails the test if any search misses the whale, until it is stopped.
func keepSearching(t *testing.T, c *corpus.Corpus) (stop func()) {
	t.Helper()
	index, err := c.Index(t.Context())
	op.Must(t, err)
	searches := 0
	stopped := kafkatest.Go(t, func(ctx context.Context) error {
		for ; retry.Sleep(ctx, 20*time.Millisecond) == nil; searches++ {
			results, err := index.Search(context.WithoutCancel(ctx), search.Query{Selection: search.Selection{Text: "whale"}})
			if err != nil {
				return err
			}
			if len(results.Hits) != 1 || len(results.Hits[0].Keywords) == 0 {
				return fmt.Errorf("a search found %+v", results)
			}
		}
		return nil
	})
	return func() {
		t.Helper()
		if err := stopped(); err != nil || searches == 0 {
			t.Errorf("after %d searches: %v", searches, err)
		}
	}
}

func (s *site) expectOnlyEpoch(c *corpus.Corpus, epoch int) {
	s.t.Helper()
	for _, kind := range search.Kinds() {
		alias := s.prefix + "-" + string(kind)
		want := fmt.Sprintf("%s-%d", alias, epoch)
		for _, listing := range []string{"_cat/aliases/" + alias, "_cat/indices/" + alias + "*"} {
			if got := strings.TrimSpace(s.elastic(http.MethodGet, listing+"?h=index", "")); got != want {
				s.t.Errorf("%s gives %q, want %q", listing, got, want)
			}
		}
	}
	kafkatest.Eventually(s.t, "the old epoch's topics are gone", func() bool {
		cluster, err := c.Pipeline.Kafka.Describe(s.t.Context(), c.Pipeline.EpochTopic(epoch-1, topology.Scores))
		return err == nil && len(cluster.Topics) == 0
	})
}

func TestRebuildBesideRunningServices(t *testing.T) {
	t.Parallel()
	s := newSite(t).withHarbour()
	d, c := s.deploy()
	settings := []string{"--idf", "smooth", "--phrases"}
	s.expectRefusal(s.start(tokenizerd.Command(), settings...), "--idf=plain, not", "termflow rebuild")

	pinned := []*service{s.start(tokenizerd.Command(), "--idf", "plain"), s.start(tfidfd.Command(), "--idf", "plain")}
	stop := keepSearching(t, c)
	op.Mentions(t, s.do(append([]string{"rebuild"}, settings...)...).Stderr, "epoch 2")
	stop()
	s.expectOnlyEpoch(c, 2)
	for _, v := range pinned {
		s.expectRefusal(v, "--idf=smooth, not", "use its settings")
	}
	s.put("d.txt", "lantern oil")
	s.settle()
	op.Mentions(t, s.do("verify").Stderr, "4 of 4 documents")

	// The indexer meets the loss with work in hand, and must not paper over it.
	s.elastic(http.MethodDelete, s.prefix+"-documents-2", "")
	s.put("e.txt", "rope ladder")
	s.do("scan")
	op.Mentions(t, s.expect(command.Failed, "doctor").Stdout, "termflow rebuild")
	op.Mentions(t, s.do("rebuild").Stderr, "epoch 3", "--idf=smooth")
	s.expectOnlyEpoch(c, 3)
	s.put("f.txt", "gull")
	s.settle()
	op.Mentions(t, s.do("verify").Stderr, "6 of 6 documents")
	op.Mentions(t, s.do("search", "ladder").Stdout, "e.txt")
	for _, v := range d.all() {
		if !v.running() {
			t.Errorf("a service did not outlive the rebuild:\n%s", v.logged())
		}
	}
}

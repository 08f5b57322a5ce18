package operate_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/daemon/indexerd"
	"github.com/termflow/termflow/internal/app/daemon/loaderd"
	"github.com/termflow/termflow/internal/app/daemon/tfidfd"
	"github.com/termflow/termflow/internal/app/daemon/tokenizerd"
	"github.com/termflow/termflow/internal/pipeline/progress"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

func (s *site) operator() op.Operator { return op.Operator{T: s.t, Expect: s.expect} }

func (s *site) remove(keys ...string) {
	s.t.Helper()
	for _, key := range keys {
		op.Must(s.t, s.s3.RemoveObject(s.t.Context(), s.bucket, key, minio.RemoveObjectOptions{}))
	}
}

// awaitMetrics waits until one scrape of a service has all these lines.
func (s *site) awaitMetrics(v *service, lines ...string) {
	s.t.Helper()
	address := regexp.MustCompile(`serving health checks.*?(127\.0\.0\.1:\d+)`).FindStringSubmatch(v.logged())[1]
	kafkatest.Eventually(s.t, fmt.Sprint("the metrics have ", lines), func() bool {
		metrics, all := op.Get(s.t, "http://"+address+"/metrics"), true
		for _, line := range lines {
			all = all && strings.Contains(metrics, line+"\n")
		}
		return all
	})
}

// awaitLagOnlyIn waits until the other stages have passed all their work on.
func (s *site) awaitLagOnlyIn(stage string) {
	s.t.Helper()
	kafkatest.Eventually(s.t, "only "+stage+" lags", func() bool {
		only := true
		for _, other := range s.operator().Status().Stages {
			only = only && other.Lag+other.Unaccounted > 0 == (other.Name == stage)
		}
		return only
	})
}

func TestServicesThatAreAliveReportThoseThatAreNot(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const documents, ops = 500, "--ops-listen=127.0.0.1:0"
	for i := range documents {
		s.fixture.Write(fmt.Sprintf("%d.txt", i), fmt.Sprintf("whale ship harbour%c%c", 'a'+i%26, 'a'+i/26))
	}
	o := s.operator()
	loader := s.start(loaderd.Command(), "--source", s.fixture.Docs, "--scan-interval", "200ms", ops)
	s.start(tokenizerd.Command())
	c := s.corpus()

	kafkatest.Eventually(t, "the indexer that never started is missed", func() bool {
		return strings.Contains(s.do("status").Stdout, "start termflow-indexer")
	})
	s.awaitMetrics(loader, `termflow_stage_stopped{stage="indexer"} 1`)
	if examined := s.expect(command.Failed, "doctor", "--no-index").Stdout; strings.Contains(examined, "termflow-indexer") {
		t.Errorf("--no-index does not leave the indexer out:\n%s", examined)
	}
	indexer := s.start(indexerd.Command(), "--elasticsearch", s.servers.Elasticsearch, ops)

	s.awaitLagOnlyIn("tfidf")
	op.Mentions(t, o.Finds("stage_stopped tfidf")[0].String(), "500 records waiting", "start termflow-tfidf")
	s.awaitMetrics(loader, `termflow_stage_stopped{stage="tfidf"} 1`, `termflow_stage_stopped{stage="loader"} 0`, `termflow_problems{kind="stage_stopped"} 1`)
	s.start(tfidfd.Command())
	s.do("status", "--wait")
	o.Finds()
	s.awaitMetrics(indexer, `termflow_stage_stopped{stage="tfidf"} 0`, "termflow_end_to_end_seconds_count 500")
	status := o.Status()
	if scan := status.Scans[0]; scan.Listed != documents || scan.IntervalSeconds != 0.2 || status.Objects != (progress.Objects{Done: documents, Total: documents}) {
		t.Errorf("after the load: %+v", status)
	}
	op.Mentions(t, loader.logged(), "scanned", `"listed": 500`)

	// Its last scan is made an hour older, in place of waiting that long.
	loader.stop()
	op.Must(t, c.Pipeline.Settings.Refresh(t.Context()))
	source := status.Sources[0]
	aged := proto.CloneOf(c.Pipeline.Settings.Scan(source))
	aged.Time = timestamppb.New(time.Now().Add(-time.Hour))
	op.Must(t, c.Pipeline.Settings.SetScans(t.Context(), map[string]*pb.Scan{source: aged}, nil))
	s.awaitMetrics(indexer, `termflow_problems{kind="scan_stale"} 1`)
	o.Follow(o.Finds("scan_stale")[0].Fix)
	o.Finds()
	s.do("scan", "--every", "1h")
	if scan := o.Status().Scans[0]; scan.IntervalSeconds != 3600 {
		t.Errorf("a scheduled scan is recorded as %+v", scan)
	}
}

func TestARunOnAClusterNamesAMovedPrefixAndAnIndexLeftBehind(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	o := s.operator()
	s.put("old/a.txt", "whale ship")
	s.do("run", s.id("old"), "--no-index")
	o.Finds()
	s.do("run", s.id("old"))
	o.Finds()

	s.put("new/a.txt", "whale ship zebra")
	s.remove("old/a.txt")
	op.Mentions(t, s.do("run", s.id("new"), "--no-index").Stderr, s.id("old")+" has turned up empty", "still counts 1 document", "index is out of date")
	op.Mentions(t, s.do("search", "zebra").Stderr, "index is out of date")
	o.Follow(o.Finds("index_behind indexer", "source_empty")[1].Fix)
	o.Finds("stage_stopped loader", "index_behind indexer")
	op.Mentions(t, s.do("run", s.id("new")).Stderr, "1 document, ")
	o.Finds()
	if found := s.do("search", "whale"); strings.Contains(found.Stdout, "old/") || !strings.Contains(found.Stdout, "new/") || found.Stderr != "" {
		t.Errorf("after the fixes: %+v", found)
	}
}

func TestABucketThatIsGoneCanBeForgottenBesideItsLoader(t *testing.T) {
	t.Parallel()
	s := newSite(t).withHarbour()
	o, offloaded := s.operator(), "--offload-path=s3://"+stack.Bucket(t)
	s.flags = append(s.flags, offloaded)
	s.deploy()
	s.remove("a.txt", "b.txt", "c.txt")
	op.Must(t, s.s3.RemoveBucket(t.Context(), s.bucket))
	s.expect(command.Failed, "scan")
	problem := o.Finds("source_missing")[0]
	op.Mentions(t, problem.String(), "still counts 3 documents", "loader's --source")
	o.Follow(problem.Fix)
	s.do("status", "--wait")
	o.Finds()
	if status := o.Status(); status.Documents+int64(len(status.Sources)+len(status.Scans)) != 0 {
		t.Errorf("after the fix: %+v", status)
	}
}

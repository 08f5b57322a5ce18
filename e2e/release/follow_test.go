package release_test

import (
	"net/http"
	"regexp"
	"testing"

	"github.com/termflow/termflow/e2e/pipeline/rig"
	"github.com/termflow/termflow/e2e/stack"
)

// The chart's upgrade from the release: its job runs before, beside or after services that follow.
func TestServicesFollowTheReleasesSettingsAndThenOthers(t *testing.T) {
	t.Parallel()
	s := newSite(t, release(t), true)
	s.write(map[string]string{"sea.txt": "The white whale of 1851.", "port.txt": "A ship in the harbour."})
	s.expect(0, "run $SOURCE --idf smooth")

	s.version = today(t)
	s.mentions(0, "rebuild --if-changed --idf smooth", "Nothing to rebuild")
	s.mentions(0, "status --format jsonl", `"outdated":true`)
	s.start("termflow-loader", "--source $SOURCE")
	s.start("termflow-tokenizer", "")
	s.start("termflow-tfidf", "--follow-analysis --idf plain --numbers")
	s.start("termflow-indexer", "")
	must(t, s.running[2].WaitUntil(t.Context(), stack.AnswersOK("http://"+s.addresses["termflow-tfidf"]+"/v1/lag")))
	s.mentions(0, "rebuild --if-changed --idf smooth --numbers --top 2", "Rebuilt as epoch", "--numbers=true")

	s.write(map[string]string{"year.txt": "1851 1851 1852"})
	s.expect(0, "scan")
	s.mentions(0, "status --wait --format jsonl", `"outdated":false`, `"documents":3`, "--idf=smooth")
	s.mentions(0, "search --keyword 1852", "year.txt")

	// Now that the command has left the group, one change has the alarms set and the next is rescored by them.
	for _, name := range []string{"wreck.txt", "raft.txt"} {
		s.write(map[string]string{name: "The whale and the ship."})
		s.expect(0, "scan")
		s.expect(0, "status --wait")
	}
	metrics, err := rig.Call(t.Context(), http.MethodGet, "http://"+s.addresses["termflow-tfidf"]+"/metrics", "")
	if err != nil || !regexp.MustCompile(`termflow_swept_documents_total\{.*"partial".*\} [1-9]`).Match(metrics) {
		t.Errorf("no partial sweep has checked a document: %v", err)
	}
	s.mentions(0, "verify", "no differences")
	s.stop() // which fails if one has exited by itself

	s.start("termflow-loader", "--no-source")
	s.awaitReady("termflow-loader", s.running[0])
	s.mentions(0, "status --format jsonl", `"documents":5`, `"sources":["s3://`)
	s.stop()
}

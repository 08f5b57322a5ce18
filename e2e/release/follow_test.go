package release_test

import (
	"testing"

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
	s.mentions(0, "verify", "no differences")
	s.stop() // which fails if one has exited by itself

	s.start("termflow-loader", "--no-source")
	s.awaitReady("termflow-loader", s.running[0])
	s.mentions(0, "status --format jsonl", `"documents":3`, `"sources":["s3://`)
	s.stop()
}

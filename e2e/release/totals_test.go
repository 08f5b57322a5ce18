package release_test

import "testing"

// The release committed no totals. They are recounted until today's loader has taken over, and then follow its changes.
func TestTheTotalsOfTheReleasesCorpusHoldThroughAnUpgrade(t *testing.T) {
	t.Parallel()
	onBothSites(t, func(t *testing.T, cluster bool) {
		t.Helper()
		s := newSite(t, release(t), cluster)
		s.write(everyOutcome)
		s.expect(someFailed, "run $SOURCE")
		totals := []string{`"documents":2,"bytes":30,`, `"skipped":1`, `"failed":1`, "bad.txt.gz"}

		s.version = today(t)
		s.mentions(0, "status --format jsonl", totals...)
		s.expect(someFailed, "run $SOURCE")
		s.mentions(0, "status --format jsonl", totals...)
		s.mentions(0, "status --skipped --format csv", "art.png,image")
		s.write(map[string]string{"ship.txt": "", "art.png": "", "bad.txt.gz": ""})
		s.expect(0, "run $SOURCE")
		s.mentions(0, "status --format jsonl", `"documents":1,"bytes":16,`, `"skipped":0`, `"failed":0`)
	})
}

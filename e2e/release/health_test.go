package release_test

import "testing"

func TestTheReleasesCorpusHasAStatusAndItsServicesOutliveARecordedScan(t *testing.T) {
	t.Parallel()
	onBothSites(t, func(t *testing.T, cluster bool) {
		t.Helper()
		s := newSite(t, release(t), cluster)
		s.write(map[string]string{"moby.txt": "The white whale.", "art.png": "\x89PNG\r\n\x1a\n0000"})
		s.deploy()
		if cluster {
			s.expect(0, "scan")
			s.expect(0, "status --wait --timeout 3m")
		} else {
			s.expect(0, "run $SOURCE")
		}

		s.version = today(t)
		s.mentions(0, "status --format jsonl", `"healthy":true`, `"scans":[]`, `"objects":{"done":2,"total":2}`)
		s.mentions(0, "status --skipped --format csv", "art.png,image")
		s.mentions(0, "doctor", "1 document, 1 skipped, 0 failed")
		s.mentions(0, "doctor --no-index", "--no-index leaves it out")
		s.write(map[string]string{"ship.txt": "The tall ship."})
		s.expect(0, "scan --every 1h")
		s.mentions(0, "status --wait --timeout 3m --format jsonl", `"healthy":true`, `"interval_seconds":3600`, `"listed":3`, `"documents":2`)
		if cluster {
			s.version = release(t)
			s.mentions(0, "status --wait --timeout 3m --format jsonl", `"documents":2`)
		}
		s.stop() // which fails if a service has exited by itself

		s.version = today(t)
		const skipped = "GET web/api/v1/skipped"
		report(t, "the API does not name what the release skipped", facts{skipped + ": .skipped[$SOURCE/art.png].reason": "image"}.lostIn(s.read([]step{{line: skipped}})))
	})
}

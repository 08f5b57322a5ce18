package release_test

import "testing"

func TestTheReleasesLongTextIsReadInParts(t *testing.T) {
	t.Parallel()
	onBothSites(t, func(t *testing.T, cluster bool) {
		t.Helper()
		s, text := newSite(t, release(t), cluster), large("The almanac lists the tides.")
		s.write(map[string]string{"large.txt": text})
		s.expect(0, "run $SOURCE --language en")
		const (
			counted = "GET web/api/v1/text?id=$SOURCE/large.txt&q=tide&at=9000000&size=32768"
			quick   = counted + "&quick=true"
			found   = "GET web/api/v1/search?q=tide"
		)
		steps, last := []step{{line: quick}, {line: counted}, {line: found}}, float64(len(text)-len("tides."))
		want := facts{
			quick + ": .matches[0].start": last, quick + ": .total_matches": 1.0, quick + ": .more": false,
			counted + ": .matches[0].start": last, counted + ": .total_matches": 2.0, counted + ": .matches_before": 1.0,
			found + ": .hits[$SOURCE/large.txt].first_match": 22.0,
		}
		s.version = today(t)
		report(t, "before the upgrade, the last part is wrong", want.lostIn(s.read(steps)))
		s.expect(0, "run $SOURCE --language en")
		report(t, "after the upgrade, the last part is wrong", want.lostIn(s.read(steps)))
	})
}

package release_test

import "testing"

func TestTheReleasesPhrasesKeepTheirScoresUntilTheyGainWeights(t *testing.T) {
	t.Parallel()
	onBothSites(t, func(t *testing.T, cluster bool) {
		t.Helper()
		s := newSite(t, release(t), cluster)
		s.write(map[string]string{
			"rates.txt": "The Bank of England raised the interest rate. The interest rate is set by the Bank of England.",
			"sea.txt":   "The white whale is in the open sea, and the white whale is old.",
		})
		const run = "run $SOURCE --phrases --language en --format jsonl"
		s.mentions(0, run, `"word":"interest rate"`)
		const (
			explained = "GET web/api/v1/keywords?id=$SOURCE/rates.txt&top=0"
			measured  = "GET web/api/v1/term?word=white+whale"
		)
		steps := []step{{line: explained}, {line: measured}}
		stored := s.read(steps)
		report(t, "the release has not stored the phrases", facts{explained + ": .phrases[0].term": "interest rate", measured + ": .df": 1.0}.lostIn(stored))

		s.version = today(t)
		report(t, "before the upgrade, the phrases read differently", stored.lostIn(s.read(steps)))
		s.mentions(0, "verify", "no differences")

		s.mentions(0, run, "Rebuilding, because an earlier release", `"word":"Bank of England"`)
		s.mentions(0, "verify", "no differences")
		upgraded := s.read(steps)
		want := stored.without(`: \.phrases|/term.*: \.(idf|formula\.idf_text)$`)
		want[measured+": .total"], want[measured+": .hits"] = 1.0, length(1) // the release lists no documents for a phrase
		report(t, "after the upgrade, the words or a phrase's df differ", want.lostIn(upgraded))
		if upgraded[explained+": .phrase_working"] == nil {
			t.Error("the upgraded phrases have no weights")
		}
	})
}

package release_test

import "testing"

func TestTheAPITellsWhatTheReleaseDeletedAndFailedOn(t *testing.T) {
	t.Parallel()
	onBothSites(t, func(t *testing.T, cluster bool) {
		t.Helper()
		s := newSite(t, release(t), cluster)
		s.write(everyOutcome)
		s.expect(someFailed, "run $SOURCE")
		s.write(map[string]string{"ship.txt": ""})
		s.expect(someFailed, "run $SOURCE")

		s.version = today(t)
		const state = "GET web/api/v1/state?id=$SOURCE/"
		want := facts{"GET web/api/v1/failures: .total": 1.0, "GET web/api/v1/status: .stages[0].instances": 0.0}
		steps := []step{{line: "GET web/api/v1/failures"}, {line: "GET web/api/v1/status"}}
		for _, line := range []string{"GET web/api/v1/failures?name=BAD", "GET web/api/v1/skipped?name=art"} {
			steps, want[line+": .total"] = append(steps, step{line: line}), 1.0
		}
		for name, expected := range map[string]string{"moby.txt": "loaded", "ship.txt": "deleted", "art.png": "skipped", "bad.txt.gz": "failed", "never.txt": "unknown"} {
			steps, want[state+name+": .state"] = append(steps, step{line: state + name}), expected
		}
		got := s.read(steps)
		report(t, "the API misjudges the release's corpus", want.lostIn(got))
		if revision := got["GET web/api/v1/status: .revision"]; revision == nil || got["GET web/api/v1/status: .trouble"] != nil {
			t.Errorf("the revision is %v, with the trouble %v", revision, got["GET web/api/v1/status: .trouble"])
		}
	})
}

package web_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/testkit/clitest"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
)

// searchID searches, and returns the id under which that was logged, or "".
func searchID(t *testing.T, root, parameters string) string {
	t.Helper()
	id, _ := get[map[string]any](t, root+"/api/v1/search?"+parameters)["search_id"].(string)
	return id
}

func postOpening(t *testing.T, root, parameters string) reply {
	t.Helper()
	return send(t, http.MethodPost, root+"/api/v1/opening?"+parameters, "")
}

// awaitSearches waits until the log's rows are these, each as its query, searches, clicked, empty and next queries.
func awaitSearches(t *testing.T, root string, want ...string) {
	t.Helper()
	var got []string
	defer func() { t.Log(got) }()
	kafkatest.Eventually(t, fmt.Sprint("the log has ", want), func() bool {
		var report query.Searches
		must(t, json.Unmarshal([]byte(send(t, http.MethodGet, root+"/api/v1/searches", "").body), &report))
		got = nil
		for _, row := range report.Commonest {
			got = append(got, fmt.Sprint(row.Query, " ", row.Searches, row.Clicked, row.Empty, row.Next))
		}
		return slices.Equal(got, want)
	})
}

func TestTheSearchLogIsOffByDefault(t *testing.T) {
	t.Parallel()
	fixture := seaFixture(t)
	if result := fixture.Expect(command.WrongUsage, "run", fixture.Docs, "--search-log"); !strings.Contains(result.Stderr, "add --watch --listen") {
		t.Errorf("unclear: %s", result.Stderr)
	}
	watch := start(fixture, "run", fixture.Docs, "--watch")
	watch.Await("(Watching for changes)")
	root := watch.root()
	if id := searchID(t, root, "q=ship&tab=one&log=true"); id != "" {
		t.Errorf("logged as %s", id)
	}
	postOpening(t, root, "search=0123456789abcdef-0123456789abcdef&rank=1").want(t, http.StatusNotFound, "start it with --search-log")
	send(t, http.MethodGet, root+"/api/v1/opening", "").want(t, http.StatusMethodNotAllowed, `"this path takes POST"`)
	send(t, http.MethodGet, root+"/api/v1/searches", "").want(t, http.StatusNotFound, "serve --search-log --data "+fixture.Data)
	send(t, http.MethodGet, root+"/api/v1/status", "").want(t, http.StatusOK, `"search_log":false`)
	watch.Stop()
	if left := fixture.Do("reset", "--yes").Stdout; !strings.Contains(left, "termflow.scores") || strings.Contains(left, "searches") || strings.Contains(left, "joiner") {
		t.Errorf("the pipeline had:\n%s", left)
	}
}

func TestSearchesAndOpeningsAreLogged(t *testing.T) {
	t.Parallel()
	for _, server := range []string{"serve", "run"} {
		t.Run(server, func(t *testing.T) {
			t.Parallel()
			fixture := seaFixture(t)
			fixture.Do("run", fixture.Docs)
			args := map[string][]string{"serve": {"serve"}, "run": {"run", fixture.Docs, "--watch"}}[server]
			running := start(fixture, append(args, "--search-log")...)
			root := running.root()
			before := settledStatus(t, root)
			searchAndOpen(t, root)
			after := settledStatus(t, root)
			hasJoiner := slices.ContainsFunc(after.Stages, func(s corpus.Stage) bool { return s.Name == "joiner" && s.Instances == 1 })
			if !after.SearchLog || !hasJoiner || !after.Healthy || after.Revision != before.Revision {
				t.Errorf("the status went from\n%+v to\n%+v", before, after)
			}

			searchID(t, root, "q=last") // is written before the server exits
			if result := running.Stop(); result.Status != command.Done || strings.Contains(result.Stderr, "search log") {
				t.Errorf("%+v", result)
			}
			checkStoredLog(t, fixture)
		})
	}
}

// settledStatus waits for one that was measured after the call, since a server keeps the last for a moment.
func settledStatus(t *testing.T, root string) (status query.Overview) {
	t.Helper()
	called := time.Now()
	kafkatest.Eventually(t, "a new measure finds it settled", func() bool {
		status = get[query.Overview](t, root+"/api/v1/status")
		return status.Settled && status.Time.After(called)
	})
	return status
}

func searchAndOpen(t *testing.T, root string) {
	t.Helper()
	searchID(t, root, "q=zeppelin&tab=ann@example.com")
	awaitSearches(t, root, "zeppelin 1 0 1 []") // so the next search is not of the same millisecond
	id := searchID(t, root, "q=+ship%0Aharbour&match=best&tab=ann@example.com")
	searchID(t, root, "q=whale&offset=1&log=true")
	for _, unlogged := range []string{"q=ship&offset=1", "q=ship&log=false", "q=+", "type=txt"} {
		if id := searchID(t, root, unlogged); id != "" {
			t.Errorf("%s was logged", unlogged)
		}
	}
	for _, rank := range []string{"2", "2", "1"} {
		postOpening(t, root, "id=a.txt&search="+id+"&rank="+rank).want(t, http.StatusOK, "{}")
	}
	for parameters, advice := range map[string]string{
		"rank=1": "give it the search_id", "rank=1&search=x" + id: "give it the search_id", "rank=1&search=" + id[:32] + "g": "give it the search_id",
		"search=" + id: "from 1 to 10000", "rank=0&search=" + id: "from 1 to 10000", "rank=10001&search=" + id: "from 1 to 10000",
	} {
		postOpening(t, root, parameters).want(t, http.StatusBadRequest, advice)
	}
	awaitSearches(t, root, "ship harbour 1 1 0 []", "whale 1 0 0 []", "zeppelin 1 0 1 [{ship harbour 1 1}]")
}

func checkStoredLog(t *testing.T, fixture *clitest.Fixture) {
	t.Helper()
	stored := fixture.Do("cat", "searches").Stdout + fixture.Do("cat", "openings").Stdout
	if !strings.Contains(stored, `"query":"last"`) || !strings.Contains(stored, `"document":"a.txt"`) || strings.Contains(stored, "ann@") {
		t.Errorf("the topics hold:\n%s", stored)
	}
	if findings := fixture.Do("doctor").Stdout; !strings.Contains(findings, "termflow.joined-searches") || !strings.Contains(findings, "termflow.joiner") {
		t.Errorf("doctor says:\n%s", findings)
	}
}

func TestAResetTakesTheSearchLogFromUnderItsServer(t *testing.T) {
	t.Parallel()
	fixture := seaFixture(t)
	root := serve(t, fixture, "--search-log")
	for _, word := range []string{"ship", "whale"} {
		fixture.Do("run", fixture.Docs)
		awaitReply(t, root+"/api/v1/searches", http.StatusOK, `"searches":0`)
		searchID(t, root, "q="+word)
		awaitSearches(t, root, word+" 1 0 0 []")
		if word == "ship" {
			fixture.Do("reset", "--yes")
		}
	}
}

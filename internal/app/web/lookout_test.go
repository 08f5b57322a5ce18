package web_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
)

func awaitReply(t *testing.T, address string, status int, text string) {
	t.Helper()
	kafkatest.Eventually(t, address+" answers with "+text, func() bool {
		r := send(t, http.MethodGet, address, "")
		return r.status == status && strings.Contains(r.body, text)
	})
}

func TestServeWaitsForACorpusAndLeavesItsPlaceAlone(t *testing.T) {
	t.Parallel()
	fixture := seaFixture(t)
	server := start(fixture, "serve")
	root, advice := server.root(), "`termflow run SOURCE --data "+fixture.Data+"`"
	api := root + "/api/v1/"
	admintest.Mentions(t, server.Await(`(There is no corpus.*)`), advice)
	for route := range strings.FieldsSeq("status counts search?q=a themes duplicates skipped failures state?id=a original?id=a term?word=a") {
		send(t, "GET", api+route, "").want(t, 503, `"no_corpus","message":"there is no corpus in `+fixture.Data)
	}
	send(t, "POST", api+"keywords", "A whale.").want(t, 503, advice)
	send(t, "GET", api+"languages", "").want(t, 200, `"de"`)
	send(t, "GET", root+"/", "").want(t, 200, "<title>")
	send(t, "GET", root+"/readyz", "").want(t, 503, "no corpus")
	if _, err := os.Stat(fixture.Data); err == nil {
		t.Error("it made a data folder")
	}

	stopWatch := fixture.Start("Watching", "run", fixture.Docs, "--watch", "--no-index")
	awaitReply(t, api+"status", 200, `"documents":2`)
	awaitReply(t, root+"/readyz", 200, "ok")
	stopWatch()
	send(t, "GET", api+"search?q=whale", "").want(t, 503, "repeat `termflow run SOURCE` without --no-index")
	fixture.Do("run", fixture.Docs)
	send(t, "GET", api+"search?q=whale", "").want(t, 200, `"total":1`)
}

func TestServeOutlivesItsCorpus(t *testing.T) {
	t.Parallel()
	fixture := seaFixture(t)
	fixture.Do("run", fixture.Docs)
	server := start(fixture, "serve", "--ops-listen", "127.0.0.1:0", "--log-level", "info")
	api, ops := server.root()+"/api/v1/", server.Await(`serving health checks.*(127\.0\.0\.1:\d+)`)

	theme := withTheme("", get[query.Themes](t, api+"themes?q=harbour").Themes[0].Filter)
	fixture.Do("reset", "--yes")
	awaitReply(t, api+"status", 503, "no_corpus")
	fixture.Remove("ships.txt")
	fixture.Do("run", fixture.Docs)
	awaitReply(t, api+"status", 200, `"documents":1`)
	send(t, "GET", api+"search?"+theme, "").want(t, 200, "No theme has any of the words") // the old corpus's are not recalled
	send(t, "GET", "http://"+ops+"/metrics", "").want(t, 200, `termflow_outcomes{outcome="documents"} 1`)

	// The server hosts the broker and the index, whose files the next run must find gone, and stay gone.
	get[search.Counts](t, api+"counts")
	admintest.Must(t, os.RemoveAll(fixture.Data))
	awaitReply(t, api+"status", 503, "no_corpus")
	server.Await(`(?s)((?:There is no corpus.*){2})`)
	if _, err := os.Stat(fixture.Data); err == nil {
		t.Fatal("it brought the data folder back")
	}
	fixture.Write("squid.txt", "A squid.")
	fixture.Do("run", fixture.Docs)
	awaitReply(t, api+"search?q=squid", 200, `"total":1`)
	if result := server.Stop(); result.Status != command.Done {
		t.Errorf("%+v", result)
	}
	wantVerified(t, fixture, "2 of 2 documents")
}

func TestServeRefusesAFolderInWhichNoRunWouldWork(t *testing.T) {
	t.Parallel()
	for advice, files := range map[string]map[string]string{
		"holds other files": {"letter.txt": "Dear Ann"},
		"upgrade termflow":  {"termflow-data.json": `{"format":99}`},
		"termflow reset":    {"termflow-data.json": `{"format":1}`, "kafka/topics.json": "{"},
	} {
		fixture := seaFixture(t)
		for name, content := range files {
			path := filepath.Join(fixture.Data, name)
			admintest.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
			admintest.Must(t, os.WriteFile(path, []byte(content), 0o600))
		}
		admintest.Mentions(t, fixture.Expect(command.Failed, "serve", "--listen", "127.0.0.1:0").Stderr, advice)
	}
}

package release_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/segmentio/kafka-go"

	"github.com/termflow/termflow/e2e/pipeline/rig"
)

func TestTheReleasesCorpusKeepsASearchLogBeforeAndAfterItsUpgrade(t *testing.T) {
	t.Parallel()
	onBothSites(t, func(t *testing.T, cluster bool) {
		t.Helper()
		const logging = " --listen 127.0.0.1:0 --search-log"
		s := newSite(t, release(t), cluster)
		s.write(map[string]string{"sea.txt": "The white whale is in the open sea.", "port.txt": "A whale follows the ship."})
		s.expect(0, "run $SOURCE")

		s.version = today(t)
		s.start("termflow", "serve"+logging)
		s.searchID("tab=a&q=wale")
		s.call(http.MethodPost, "opening?rank=2&id=$SOURCE/sea.txt&search="+s.searchID("tab=a&q=whale"))
		s.searchID("tab=a&q=whale&log=false")
		if cluster { // which has no indexer running
			s.awaitSearches(`"waiting":3,"searches":0`)
			s.mentions(0, "searches", "Not counted yet: 3 events waiting for the joiner")
		} else {
			s.awaitSearches(`"waiting":0,"searches":2,"clicked":1,"empty":1,"mean_rank":2,"sessions":1`)
			s.mentions(0, "searches", "2 searches for 2 queries in 1 session")
		}
		s.mentions(0, "status --format jsonl", `"epoch":1`, `"rebuilding":0`, `"outdated":true`)
		s.stop()
		s.version = release(t)
		s.mentions(0, "term whale", "sea.txt")

		s.version = today(t)
		s.startWatch("run $SOURCE --watch" + logging)()
		s.call(http.MethodPost, "opening?rank=1&search="+s.searchID("tab=a&q=Whale&offset=1&log=true"))
		s.searchID("tab=b&q=ship")
		s.awaitSearches(`"waiting":0,"searches":4,"clicked":2,"empty":1,"mean_rank":1.5,"sessions":2,"queries":3,"late":0,"dropped":0`)
		if status := string(s.call(http.MethodGet, "status")); !strings.Contains(status, `"search_log":true`) {
			t.Errorf("the status does not tell of the log: %s", status)
		}
		if got, want := s.searchLogNames(), "joined-searches joiner openings searches"; got != want {
			t.Errorf("the log has the topics and groups %q, not %q", got, want)
		}
		s.stop()
		s.mentions(0, "searches --since 1h --format csv", "\nwhale,2,2,0,1.5,,\nship,1,0,0,,,\nwale,1,0,1,,whale,1\n")
		s.mentions(0, "searches --only empty --limit 1 --through 9999 --format csv", "next_searches\nwale,1,0,1,,whale,1\n")
		s.mentions(0, "searches --until 2001", "No searches were logged")
		s.mentions(0, "status", "joiner lag")
		s.mentions(0, "cat joined-searches", `"previous_query":"wale"`)

		s.mentions(0, "searches --erase --yes", "Erased")
		s.mentions(0, "searches --erase", "nothing to delete")
		s.mentions(1, "searches", "serve --search-log")
		s.mentions(0, "status --format jsonl", `"epoch":2`, `"rebuilding":0`, `"documents":2`, `"healthy":true`)
	})
}

// gainsNoSearchLog is for a site on which today's services have run, but no server with --search-log.
func (s *site) gainsNoSearchLog() {
	s.t.Helper()
	s.serve()
	defer s.stop()
	if id := s.searchID("tab=a&q=whale&log=true"); id != "" {
		s.t.Errorf("a search has the id %s", id)
	}
	s.mentions(1, "searches", "serve --search-log")
	if names := s.searchLogNames(); names != "" {
		s.t.Errorf("the pipeline has gained %s", names)
	}
}

func (s *site) apiURL(target string) string {
	return "http://" + s.addresses["web"] + "/api/v1/" + s.expand(target)
}

func (s *site) call(method, target string) []byte {
	s.t.Helper()
	answer, err := rig.Call(s.t.Context(), method, s.apiURL(target), "")
	must(s.t, err)
	return answer
}

// searchID searches, and returns "" if that was not logged.
func (s *site) searchID(parameters string) string {
	s.t.Helper()
	var answer struct {
		ID string `json:"search_id"`
	}
	must(s.t, json.Unmarshal(s.call(http.MethodGet, "search?"+parameters), &answer))
	return answer.ID
}

func (s *site) awaitSearches(text string) {
	s.t.Helper()
	must(s.t, s.running[0].WaitUntil(s.t.Context(), func(ctx context.Context) error {
		answer, err := rig.Call(ctx, http.MethodGet, s.apiURL("searches"), "")
		if err == nil && !strings.Contains(string(answer), text) {
			return fmt.Errorf("the report lacks %s: %s", text, answer)
		}
		return err
	}))
}

// searchLogNames lists those of the log's topics and group that exist.
func (s *site) searchLogNames() string {
	s.t.Helper()
	client := s.kafka()
	cluster, err := client.Metadata(s.t.Context(), &kafka.MetadataRequest{})
	must(s.t, err)
	listed, err := client.ListGroups(s.t.Context(), &kafka.ListGroupsRequest{})
	must(s.t, err)
	exists := map[string]bool{}
	for _, topic := range cluster.Topics {
		exists[topic.Name] = true
	}
	for _, group := range listed.Groups {
		exists[group.GroupID] = true
	}
	names := []string{"joined-searches", "joiner", "openings", "searches"}
	return strings.Join(slices.DeleteFunc(names, func(name string) bool { return !exists[s.prefix+"."+name] }), " ")
}

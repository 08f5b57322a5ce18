package release_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/termflow/termflow/e2e/pipeline/rig"
	"github.com/termflow/termflow/e2e/stack"
)

func TestTheReleasesCorpusTakesPushesOnceItsUpgradeBegins(t *testing.T) {
	t.Parallel()
	onBothSites(t, func(t *testing.T, cluster bool) {
		t.Helper()
		s := newSite(t, release(t), cluster)
		s.write(map[string]string{"sea.txt": "The white whale is in the open sea."})
		s.expect(0, "run $SOURCE")

		s.version = today(t)
		const writing = " --listen 127.0.0.1:0 --allow-write --max-push-size 1MB"
		expect := func(want, method, target, body string) {
			t.Helper()
			answer, err := rig.Call(t.Context(), method, "http://"+s.addresses["web"]+"/api/v1/"+s.expand(target), body)
			if got := fmt.Sprint(string(answer), err); !strings.Contains(got, want) {
				t.Errorf("%s %s answers %s, want %s", method, target, got, want)
			}
		}
		if cluster {
			must(t, os.WriteFile(filepath.Join(s.dir, "token"), []byte("0123456789abcdef\n"), 0o600))
			s.start("termflow", "serve --write-token-file token"+writing)
			expect("unauthorized", http.MethodPut, "document?id=note", "A kraken.")
			expect(`"total":1`, http.MethodGet, "search?q=whale", "")
			s.stop()
			s.start("termflow", "serve"+writing)
			expect("upgrade its services first", http.MethodPut, "document?id=note", "A kraken.")
			s.stop()
		}
		awaitFirstResult := s.startWatch("run --watch" + writing)
		expect(`"n":2,"keywords":[{"term":"kraken"`, http.MethodPut, "document?id=note&wait=true", "A kraken and a whale.")
		expect(`"word":"mermaid"`, http.MethodPost, "documents?wait=true", `{"id":"tale","text":"A mermaid."}`)
		expect("source_document", http.MethodDelete, "document?id=$SOURCE/sea.txt", "")
		expect(`"deleted":true`, http.MethodDelete, "document?id=tale&wait=true", "")
		expect(`"total":2`, http.MethodGet, "search?q=whale+OR+mermaid", "")
		awaitFirstResult()
		s.expect(0, "status --wait")
		s.stop()
		s.mentions(0, "verify", "of 2 documents", "no differences")
	})
}

// startWatch does not wait for the first result, so what follows meets the upgrade under way.
func (s *site) startWatch(line string) (awaitFirstResult func()) {
	s.t.Helper()
	url, process := stack.ServeCommand(s.t, s.command("termflow", line))
	s.running, s.addresses = append(s.running, process), map[string]string{"web": strings.TrimPrefix(url, "http://")}
	return func() {
		must(s.t, process.WaitUntil(s.t.Context(), func(context.Context) error {
			if !strings.Contains(process.Log(), "Watching") {
				return errors.New("it is still upgrading")
			}
			return nil
		}))
	}
}

package deploy_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/testkit/clitest"
	"github.com/termflow/termflow/internal/testkit/naive"
)

// Words with a digit are their own terms, so a recount needs no stemmer.
const (
	// doomedWord is in a third of the documents, and becomes a stop word.
	doomedWord = "secret1"
	// markWord is in every document whose push was waited for.
	markWord = "kelp1"
)

// traffic is an application that pushes and asks without a pause, and takes no failure.
type traffic struct {
	api, token string
	// searchable counts the documents whose push has said that they are.
	searchable, requests atomic.Int64
	failed               atomic.Bool
	// stop fails the test if a request has failed, or has seen less than was searchable before it.
	stop func()

	mu    sync.Mutex
	texts map[string]string
}

// startTraffic returns once there is something to find. It also keeps asking the further URLs.
func startTraffic(t *testing.T, web *instance, token string, further ...string) *traffic {
	t.Helper()
	a := &traffic{api: "http://" + web.ports[8080] + "/api/v1/", token: token, texts: map[string]string{}}
	must(t, errors.Join(a.pushMany(t.Context(), 0), a.pushAndWait(t.Context(), 0), a.pushAndWait(t.Context(), 0)))
	going, cancel := context.WithCancel(t.Context())
	var group errgroup.Group
	for _, step := range []func(context.Context, int) error{a.pushMany, a.pushAndWait, a.search, a.asker(further)} {
		group.Go(func() error {
			for round := 1; retry.Sleep(going, 50*time.Millisecond) == nil; round++ {
				if err := step(t.Context(), round); err != nil {
					a.failed.Store(true)
					return fmt.Errorf("at %s: %w", time.Now().Format(time.StampMilli), err)
				}
			}
			return nil
		})
	}
	a.stop = func() {
		t.Helper()
		cancel()
		must(t, group.Wait())
		t.Logf("%d requests, and %d documents pushed with wait=true", a.requests.Load(), a.searchable.Load())
	}
	return a
}

func (a *traffic) call(ctx context.Context, method, url, body string, reply any) error {
	a.requests.Add(1)
	answer, err := call(ctx, http.DefaultClient, method, url, a.token, []byte(body))
	if err != nil {
		return err
	}
	return json.Unmarshal(answer, reply)
}

// compose makes up a document's next text, and remembers it.
func (a *traffic) compose(id string, seed int, words ...string) string {
	random := rand.New(rand.NewPCG(uint64(seed), uint64(len(words))))
	for range 30 {
		words = append(words, fmt.Sprint("word", random.IntN(1+random.IntN(300))))
	}
	if seed%3 == 0 {
		words = append(words, slices.Repeat([]string{doomedWord}, 5)...)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.texts[id] = strings.Join(words, " ")
	return a.texts[id]
}

// pushMany rewrites four of 200 documents, and deletes one.
func (a *traffic) pushMany(ctx context.Context, round int) error {
	const kept, written = 200, 4
	var lines strings.Builder
	for i := round * written; i < (round+1)*written; i++ {
		id := fmt.Sprint("many-", i%kept)
		fmt.Fprintf(&lines, "{\"id\":%q,\"text\":%q}\n", id, a.compose(id, i))
	}
	gone := fmt.Sprint("many-", (round*written+kept/2)%kept)
	fmt.Fprintf(&lines, "{\"id\":%q,\"delete\":true}\n", gone)
	a.mu.Lock()
	delete(a.texts, gone)
	a.mu.Unlock()
	return a.call(ctx, http.MethodPost, a.api+"documents", lines.String(), new(any))
}

func waitedID(number int64) string { return fmt.Sprint("waited-", number, ".txt") }

func (a *traffic) pushAndWait(ctx context.Context, _ int) error {
	number := a.searchable.Load()
	text := a.compose(waitedID(number), int(number), markWord)
	err := a.call(ctx, http.MethodPut, a.api+"document?wait=true&id="+waitedID(number), text, new(any))
	if err == nil {
		a.searchable.Add(1)
	}
	return err
}

type found struct {
	Total int64
	Hits  []struct{ Keywords []naive.Keyword }
}

func (a *traffic) search(ctx context.Context, _ int) error {
	var got found
	want := a.searchable.Load()
	if err := a.call(ctx, http.MethodGet, a.api+"search?q="+markWord, "", &got); err != nil {
		return err
	}
	bare := slices.ContainsFunc(got.Hits, func(hit struct{ Keywords []naive.Keyword }) bool { return len(hit.Keywords) == 0 })
	if got.Total < want || got.Total == want && bare {
		return fmt.Errorf("with %d documents searchable, a search finds %+v", want, got)
	}
	return nil
}

// asker returns a step that asks all else, about the newest searchable document.
func (a *traffic) asker(further []string) func(context.Context, int) error {
	return func(ctx context.Context, _ int) error {
		id := waitedID(a.searchable.Load() - 1)
		for question, list := range map[string]string{
			"keywords?id=" + id: "keywords", "document?id=" + id: "keywords", "similar?id=" + id: "hits", "term?word=" + markWord: "hits", "status": "stages",
		} {
			var answer object
			if err := a.call(ctx, http.MethodGet, a.api+question, "", &answer); err != nil {
				return err
			}
			if items, _ := answer[list].([]any); len(items) == 0 {
				return fmt.Errorf("%s gives no %s: %v", question, list, answer)
			}
		}
		for _, url := range further {
			if err := a.call(ctx, http.MethodGet, url, "", new(any)); err != nil {
				return err
			}
		}
		return nil
	}
}

// checkResult holds the index and the export to a recount without the doomed word. The
// others are the terms of the documents that were not pushed, and top is tfidf's.
func (a *traffic) checkResult(t *testing.T, in *instance, others map[string]string, top int) {
	t.Helper()
	texts := maps.Clone(a.texts)
	maps.Copy(texts, others)
	for id, text := range texts {
		texts[id] = strings.ReplaceAll(text, doomedWord, "")
	}
	in.awaitDocuments(t, len(texts))
	mustOutput(t, in.command(t, "termflow", "verify"))

	type exported struct {
		Key   string
		Value *struct{ Keywords []naive.Keyword }
	}
	published := map[string][]naive.Keyword{}
	for _, record := range clitest.Lines[exported](t, mustOutput(t, in.command(t, "termflow", "cat", "document-keywords"))) {
		delete(published, record.Key)
		if record.Value != nil {
			published[record.Key] = record.Value.Keywords
		}
	}
	const tolerance = 0.01
	must(t, naive.New(texts).Check(published, top, tolerance))

	var got found
	must(t, a.call(t.Context(), http.MethodGet, a.api+"search?keyword="+doomedWord, "", &got))
	if got.Total != 0 {
		t.Errorf("%d documents still have the stop word as a keyword", got.Total)
	}
}

// expectDoomedKeyword shows that checkResult has something to find.
func (a *traffic) expectDoomedKeyword(t *testing.T, web *instance) {
	t.Helper()
	eventually(t, web.Process, func(ctx context.Context) error {
		var got found
		if err := a.call(ctx, http.MethodGet, a.api+"search?keyword="+doomedWord, "", &got); err != nil || got.Total > 0 {
			return err
		}
		return errors.New("the future stop word is nobody's keyword")
	})
}

// awaitMore waits for two further pushes to become searchable, of which one began after the call.
func (a *traffic) awaitMore(t *testing.T, web *instance) {
	t.Helper()
	want := a.searchable.Load() + 2
	eventually(t, web.Process, func(context.Context) error {
		if a.searchable.Load() < want && !a.failed.Load() {
			return errors.New("no more documents become searchable")
		}
		return nil
	})
}

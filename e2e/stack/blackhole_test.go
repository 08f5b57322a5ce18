package stack

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestBlackHoleSwallowsRequestsAtEachPoint(t *testing.T) {
	seen := make(chan string, 4)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seen <- string(body)
		_, _ = w.Write(body)
	}))
	defer server.Close()
	proxy := NewProxy(t, server.URL)
	echo := func(ctx context.Context, text string) (string, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, proxy.URL, strings.NewReader(text))
		if err != nil {
			return "", err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		answer, err := io.ReadAll(response.Body)
		return string(answer), err
	}
	await := func(done func() bool) {
		for !done() {
			time.Sleep(time.Millisecond)
		}
	}

	hole := NewBlackHole(proxy)
	ctx, hangUp := context.WithCancel(t.Context())
	ended := make(chan error, 3)
	for i, text := range []string{"unseen", "unanswered", "half answered"} {
		go func() {
			_, err := echo(ctx, text)
			ended <- err
		}()
		await(func() bool { return hole.Swallowed() == i+1 && len(seen) == i })
	}
	hole.Heal()
	if answer, err := echo(t.Context(), "healed"); answer != "healed" || hole.Waiting() != 3 {
		t.Fatalf("after healing, the answer is %q (%v) and %d requests wait", answer, err, hole.Waiting())
	}
	hangUp()
	for range cap(ended) {
		if <-ended == nil {
			t.Error("a swallowed request got a whole answer")
		}
	}
	await(func() bool { return hole.Waiting() == 0 })

	if late := hole.DeliverLate(t.Context()); late != 1 {
		t.Fatalf("%d requests were delivered late", late)
	}
	got, want := []string{<-seen, <-seen, <-seen, <-seen}, []string{"unanswered", "half answered", "healed", "unseen"}
	if !slices.Equal(got, want) {
		t.Errorf("the server saw %q, want %q", got, want)
	}
}

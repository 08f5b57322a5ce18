package web_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/app/web"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serveHandler loads the fixture's documents, and serves them with the server at hand.
func serveHandler(t *testing.T, fixture *clitest.Fixture) (*web.Server, *httptest.Server) {
	t.Helper()
	fixture.Do("run", fixture.Docs)
	options := config.Defaults[corpus.Options]()
	options.Local.Data = fixture.Data
	c, err := corpus.Connect(t.Context(), options, zap.NewNop(), nil, false)
	must(t, err)
	t.Cleanup(func() { must(t, c.Close()) })
	must(t, c.Open(t.Context()))
	handler := web.New(query.New(c), nil, web.Options{RequestTimeout: 2 * time.Minute}, zap.NewNop(), nil)
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return handler, server
}

// beginPost promises a text of some size, and sends its opening once the server reads.
func beginPost(t *testing.T, server *httptest.Server, size int, opening string) *bufio.Reader {
	t.Helper()
	conn, err := net.Dial("tcp", server.Listener.Addr().String())
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	_, err = fmt.Fprintf(conn, "POST /api/v1/keywords?top=0 HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", size)
	must(t, err)
	replies := bufio.NewReader(conn)
	response, err := http.ReadResponse(replies, nil)
	must(t, err)
	must(t, response.Body.Close())
	go func() { _, _ = io.WriteString(conn, opening) }() // the server may be waiting for memory
	return replies
}

func distinctWords(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "w%dx ", i)
	}
	return text.String()
}

func TestStalledUploadsHoldNobodyUp(t *testing.T) {
	t.Parallel()
	_, server := serveHandler(t, seaFixture(t))
	api := server.URL + "/api/v1/"
	for range 32 {
		beginPost(t, server, query.MaxTextBytes, "whale")
	}
	send(t, "GET", api+"search?q=whale", "").want(t, 200, "whales.txt")
	send(t, "POST", api+"keywords", strings.Repeat("whale ", 50_000)).want(t, 200, `"count":50000`)
}

func TestUploadThatStallsWithMemoryOthersWantIsCutOff(t *testing.T) {
	t.Parallel()
	_, server := serveHandler(t, seaFixture(t))
	const oneTooMany = 9
	statuses := make(chan int, oneTooMany)
	for range oneTooMany {
		replies := beginPost(t, server, query.MaxTextBytes, strings.Repeat("whale ", 12_000))
		go func() {
			if response, err := http.ReadResponse(replies, nil); err == nil {
				statuses <- response.StatusCode
				_ = response.Body.Close()
			}
		}()
	}
	if status := <-statuses; status != http.StatusRequestTimeout {
		t.Errorf("got %d", status)
	}
}

func TestReaderThatStallsWithMemoryOthersWantIsCutOff(t *testing.T) {
	t.Parallel()
	handler, server := serveHandler(t, seaFixture(t))
	text := distinctWords(200_000) // for more JSON than the sockets hold
	response, err := http.ReadResponse(beginPost(t, server, len(text), text), nil)
	must(t, err)
	defer response.Body.Close()
	lease, err := handler.TakeReplies(t.Context())
	must(t, err)
	lease.Release()
	if _, err := io.Copy(io.Discard, response.Body); err == nil || response.StatusCode != http.StatusOK {
		t.Errorf("got %s, %v; want an answer that breaks off", response.Status, err)
	}
}

func TestLargeRequestsWaitForMemoryAndSmallOnesPass(t *testing.T) {
	t.Parallel()
	fixture, text := seaFixture(t), distinctWords(20_000)
	fixture.Write("long.txt", text)
	handler, server := serveHandler(t, fixture)
	api := server.URL + "/api/v1/"
	for _, large := range [][3]string{
		{"POST", "keywords", text}, {"GET", "keywords?id=" + url.QueryEscape(fixture.ID("long.txt"))}, {"GET", "search?q=whale&limit=1000"},
	} {
		lease, err := handler.TakeWork(t.Context())
		must(t, err)
		var waiting sync.WaitGroup
		answered := make(chan struct{}, 40) // more than there are turns
		for range cap(answered) {
			waiting.Go(func() {
				send(t, large[0], api+large[1], large[2]).want(t, 200, `"keywords"`)
				answered <- struct{}{}
			})
		}
		for !lease.Wanted() && len(answered) == 0 {
			time.Sleep(time.Millisecond)
		}
		send(t, "GET", api+"search?q=whale", "").want(t, 200, "whales.txt")
		send(t, "POST", api+"keywords", "white whale").want(t, 200, `"term":"whale"`)
		if len(answered) > 0 {
			t.Errorf("%s %s did not wait", large[0], large[1])
		}
		lease.Release()
		waiting.Wait()
	}
}

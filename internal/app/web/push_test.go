package web_test

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus/push"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	"github.com/termflow/termflow/internal/testkit/naive"
)

// writable is a watching run that takes pushes.
type writable struct {
	serving

	t   *testing.T
	api string
}

func takePushes(t *testing.T, fixture *clitest.Fixture, args ...string) writable {
	t.Helper()
	server := start(fixture, append([]string{"run", "--watch", "--allow-write"}, args...)...)
	server.Await("(Watching)")
	return writable{server, t, server.root() + "/api/v1/"}
}

// put takes the id with any further parameters.
func (w writable) put(id, body string, headers ...string) reply {
	w.t.Helper()
	return send(w.t, "PUT", w.api+"document?id="+id, body, headers...)
}

func (w writable) post(parameters string, lines ...string) reply {
	w.t.Helper()
	return send(w.t, "POST", w.api+"documents?"+parameters, strings.Join(lines, "\n"))
}

func (w writable) found(query string) []string {
	w.t.Helper()
	var ids []string
	for _, hit := range get[search.Results](w.t, w.api+"search?limit=1000&"+query).Hits {
		ids = append(ids, hit.ID)
	}
	slices.Sort(ids)
	return ids
}

func (w writable) wantFound(query string, ids ...string) {
	w.t.Helper()
	if got := w.found(query); !slices.Equal(got, ids) {
		w.t.Errorf("%s finds %q, want %q", query, got, ids)
	}
}

func wantVerified(t *testing.T, fixture *clitest.Fixture, recounted string) {
	t.Helper()
	fixture.Do("status", "--wait")
	admintest.Mentions(t, fixture.Do("verify").Stderr, recounted, "no differences")
}

func zipOf(t *testing.T, namesAndTexts ...string) string {
	t.Helper()
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	for member := range slices.Chunk(namesAndTexts, 2) {
		file, err := archive.Create(member[0])
		must(t, err)
		_, err = file.Write([]byte(member[1]))
		must(t, err)
	}
	must(t, archive.Close())
	return packed.String()
}

const png = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00"

func TestAPushIsSearchableWhenItsWaitEnds(t *testing.T) {
	t.Parallel()
	fixture := clitest.New(t)
	w := takePushes(t, fixture)
	w.put("sea&wait=true", "The ship left the harbour.").want(t, 200, `"n":1`)
	described := "honey&wait=true&title=Bees&time=2024-03-01T12:00:00+02:00&metadata=team=a&metadata=team=b&metadata=" + url.QueryEscape(`{"year":1851}`)
	w.put(described, clitest.PDF("Honey and more honey, by ship")).want(t, 200, `"type":"pdf","language":"en","n":2,"keywords":[{"term":"honey","word":"honey","count":2,"df":1`)
	send(t, "GET", w.api+"document?id=honey", "").want(t, 200,
		`"title":"Bees","type":"pdf","language":"en","time":"2024-03-01T10:00:00Z","metadata":{"team":["a","b"],"year":1851}`)
	w.wantFound("q=ship&metadata=team=b", "honey")

	w.put("honey&wait=true", "Wax").want(t, 200, `"word":"wax"`)
	w.wantFound("q=honey+-wax")
	send(t, "GET", w.api+"document?id=honey", "").want(t, 200, `"metadata":{}`)
	for range 2 {
		send(t, "DELETE", w.api+"document?id=honey&wait=true", "").want(t, 200, `{"id":"honey","deleted":true}`)
		w.wantFound("", "sea")
	}
	wantVerified(t, fixture, "1 of 1")
}

func TestAPushIsReadAsAFileWouldBe(t *testing.T) {
	t.Parallel()
	fixture := clitest.New(t)
	w := takePushes(t, fixture)
	w.put("a.md&wait=true", "# Tulips\nThey *bloom*.").want(t, 200, `"title":"Tulips","type":"md"`)
	w.put("b&wait=true", "# Tulips\nThey *bloom*.", "Content-Type: Text/Markdown").want(t, 200, `"title":"Tulips","type":"md"`)
	w.put("c&wait=true", "Plain words, sent as JSON.", "Content-Type: application/json").want(t, 200, `"word":"words"`)
	w.put("d&wait=true", "\xbf\xf3\xb3w", "Content-Type: text/plain; charset=ISO-8859-2").want(t, 200, `"word":"żółw"`)
	w.put("e", "Le caf\xe9 est d\xe9j\xe0 pr\xeat, et la cr\xe8me aussi.").want(t, 200, "name the charset")
	w.put("f&wait=true&metadata=FROM=me", "From: a@example.com\nTo: b@example.com\nSubject: Lunch\nDate: 1 Mar 2024 12:00 +0000\n\nSoup.").want(t, 200, `"title":"Lunch"`)
	send(t, "GET", w.api+"document?id=f", "").want(t, 200, `"time":"2024-03-01T12:00:00Z","metadata":{"FROM":"me","to":["b@example.com"]}`)

	bundle := w.put("z.zip&wait=true&metadata=kit=1", zipOf(t, "one.txt", "Anchors", "in/two.txt", "Buoys", "logo.png", png))
	bundle.want(t, 200, `"warning":"left out as no documents: 1 member","members":[{"id":"z.zip#row=one.txt"`)
	w.wantFound("metadata=kit=1", "z.zip#row=in/two.txt", "z.zip#row=one.txt")
	wantVerified(t, fixture, "8 of 8")
	w.put("z.zip&wait=true", zipOf(t, "one.txt", "Cables", "bad.pdf", "%PDF-1.4 cut")).want(t, 200, "corrupt PDF")
	w.wantFound("q=anchors+OR+buoys+OR+cables", "z.zip#row=one.txt")
	send(t, "DELETE", w.api+"document?id=z.zip&wait=true", "").want(t, 200, "deleted")
	w.wantFound("q=cables")
}

func TestARefusedPushChangesNothing(t *testing.T) {
	t.Parallel()
	fixture := seaFixture(t)
	w := takePushes(t, fixture, fixture.Docs, "--max-push-size", "200kB")
	w.put("a", "Tulips").want(t, 200, `{"id":"a"}`)
	for _, test := range []struct {
		id, body, header string
		status           int
		want             string
	}{
		{"", "x", "", 400, "the id is missing"},
		{"a%0Ab", "x", "", 400, "control character"},
		{strings.Repeat("a", 8193), "x", "", 400, "shorten it"},
		{"a%23row=1", "x", "", 400, "reserved"},
		{"a", "", "", 400, "use DELETE"},
		{"a&time=01/02/2024", "x", "", 400, "its day or its month first"},
		{"a&metadata=team", "x", "", 400, "NAME=VALUE"},
		{"a&metadata=%7B%22a%22=1", "x", "", 400, "NAME=VALUE"},
		{"a&title=" + strings.Repeat("a", 5000), "x", "", 400, "shorten it"},
		{"a&wait=yes", "x", "", 400, "true or false"},
		{url.QueryEscape(fixture.ID("ships.txt")), "x", "", 409, "only its source"},
		{url.QueryEscape(fixture.ID("later.txt")), "x", "", 409, "only its source"},
		{url.QueryEscape(fixture.ID("ships.txt") + "#row=1"), "x", "", 409, "only its source"},
		{url.QueryEscape(filepath.Join(fixture.Docs, "ships.txt")), "x", "", 409, "only its source"},
		{"s3://reports/q3.pdf", "x", "", 409, "only its source"},
		{"a", strings.Repeat("a ", 100_001), "Expect: 100-continue", 413, "--max-push-size"},
		{"a", zipOf(t, "a.txt", strings.Repeat("a ", 100_001)), "", 413, "unpacks to over"},
		{"a", png, "", 415, "--converter"},
		{"a", "--x", "Content-Type: multipart/form-data; boundary=x", 415, "curl -T"},
		{"a", "x", "Content-Type: text/plain; charset=klingon", 415, "not known"},
		{"a", "%PDF-1.4 cut", "", 422, "corrupt PDF"},
	} {
		w.put(test.id, test.body, slices.DeleteFunc([]string{test.header}, func(h string) bool { return h == "" })...).want(t, test.status, test.want)
	}
	send(t, "DELETE", w.api+"document?id="+url.QueryEscape(fixture.ID("ships.txt")), "").want(t, 409, "source_document")

	const good = `{"id":"a","delete":true}`
	w.post("", good, `{"id":"b","body":"x"}`, `{"text":"x"}`).want(t, 400, `nothing was stored: line 2: it has no field \"text\" (found \"id\", \"body\")`)
	w.post("", good, `{"id":"b","text":"x"`).want(t, 400, "line 2: invalid JSON")
	w.post("", good, `{"id":"b","text":{"a":1}}`).want(t, 400, "its text is an object")
	w.post("", good, `{"id":"b","text":"x","metadata":"y"}`).want(t, 400, "not an object")
	w.post("", good, `{"id":"b","text":"x","note":"`+strings.Repeat("y", 70_000)+`"}`).want(t, 400, `leave out \"note\"`)
	w.post("", good, `{"id":"b","delete":"maybe"}`).want(t, 400, "true or false")
	w.post("", good, `{"id":"s3://b/k","delete":true}`).want(t, 409, "line 2")
	w.post("", slices.Repeat([]string{`{"id":1}`}, push.MaxDocuments+1)...).want(t, 413, "several requests")
	w.post("").want(t, 400, "no lines")

	w.put("last&wait=true", "x").want(t, 200, "last")
	fixture.Do("scan")
	fixture.Do("status", "--wait")
	w.wantFound("", "a", fixture.ID("ships.txt"), fixture.ID("whales.txt"), "last")
	w.wantFound("q=tulips", "a")
}

func TestLinesAsPeopleWriteThem(t *testing.T) {
	t.Parallel()
	w := takePushes(t, clitest.New(t))
	w.put("old", "Gone soon").want(t, 200, "old")
	answer := w.post("wait=true",
		"\uFEFF"+`{"id":7,"text":"First","time":"01/02/2024"}`+"\r", "",
		`{"ID":"b","Title":"Ships","Text":"Sails\r\n","time":"13/02/2024","author":"M","metadata":{"pages":3}}`,
		`{"id":"old","delete":true}`, `{"id":"7","text":"Second","time":"02/02/2024"}`, `{"id":"empty","text":null}`)
	var got struct {
		Documents []struct {
			ID       string
			Deleted  bool
			Keywords []search.Keyword
		}
	}
	must(t, json.Unmarshal([]byte(answer.body), &got))
	var summary []string
	for _, document := range got.Documents {
		summary = append(summary, fmt.Sprint(document.ID, " ", document.Deleted, " ", len(document.Keywords)))
	}
	if want := []string{"7 false 1", "b false 2", "old true 0", "empty false 0"}; !slices.Equal(summary, want) {
		t.Errorf("got %s, want %q", answer.body, want)
	}
	send(t, "GET", w.api+"document?id=b", "").want(t, 200, `"time":"2024-02-13T00:00:00Z","metadata":{"author":"M","pages":3}`)
	w.wantFound("q=second&through=2024-02-02", "7")
	w.wantFound("q=first+OR+gone")
}

func TestWhoMayWrite(t *testing.T) {
	t.Parallel()
	const reader, writer = "0123456789abcdef", "fedcba9876543210"
	const reads, writes = "Authorization: Bearer " + reader, "Authorization: Bearer " + writer
	fixture := clitest.New(t)
	w := takePushes(t, fixture, "--no-index", "--token", reader, "--write-token", writer)
	w.put("a", "x").want(t, 401, "Bearer")
	w.put("a", "x", reads).want(t, 403, "--write-token")
	w.put("a", "x", writes).want(t, 200, `"id":"a"`)
	send(t, "GET", w.api+"status", "", writes).want(t, 200, "documents")
	send(t, "PATCH", w.api+"document", "", writes).want(t, 405, "GET, PUT, DELETE")
	if said := w.Stop(); strings.Contains(said.Stderr, writer) {
		t.Errorf("the token is printed: %s", said.Stderr)
	}

	w = takePushes(t, fixture, "--no-index", "--write-token", writer)
	send(t, "DELETE", w.api+"document?id=a", "").want(t, 401, "Bearer")
	send(t, "GET", w.api+"status", "").want(t, 200, `"documents":1`)
	w.Stop()

	w = takePushes(t, fixture, "--no-index")
	const line = `{"id":"a","delete":true}`
	for _, forged := range []string{"Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site", "Origin: https://example.com", "Origin: null", "Host: example.com"} {
		send(t, "POST", w.api+"documents", line, "Content-Type: text/plain", forged).want(t, 403, "error")
	}
	send(t, "POST", w.api+"documents", line, "Sec-Fetch-Site: same-origin").want(t, 200, "deleted")

	readOnly := serve(t, fixture, "--token", reader, "--write-token", writer) + "/api/v1/"
	send(t, "PUT", readOnly+"document?id=a", "x", reads).want(t, 405, "--allow-write")
	send(t, "POST", readOnly+"documents", line, reads).want(t, 405, "--allow-write")
	send(t, "GET", readOnly+"status", "", writes).want(t, 401, "Bearer")
	admintest.Mentions(t, fixture.Expect(command.WrongUsage, "serve", "--allow-write").Stderr, "termflow run --watch --listen")
	admintest.Mentions(t, fixture.Expect(command.WrongUsage, "run", fixture.Docs, "--allow-write").Stderr, "add --watch --listen")
}

// Each writer has ids of its own, so the order of its confirmed requests says what must remain.
func TestConcurrentPushesEndLikeARecount(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"--no-index=false", "--no-index"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			fixture := clitest.New(t)
			flags := []string{mode, "--analyzer", "plain", "--format", "jsonl", "--offload-threshold", "500"}
			w := takePushes(t, fixture, flags...)
			var mu sync.Mutex
			var writers sync.WaitGroup
			for writer := range 4 {
				writers.Go(func() {
					random := rand.New(rand.NewPCG(uint64(writer), 0))
					for round := range 30 {
						id, own := fmt.Sprint(writer, "-", random.IntN(5)), fmt.Sprint("w", writer, "r", round)
						text := strings.Repeat(own+" ", 2) + fmt.Sprint("shared", random.IntN(4)) + strings.Repeat(" ", random.IntN(2)*1000)
						switch random.IntN(4) {
						case 0:
							send(t, "DELETE", w.api+"document?id="+id, "").want(t, 200, "deleted")
							text = ""
						case 1:
							w.put(id+"&wait=true", text).want(t, 200, `"word":"`+own+`","count":2,"df":1`)
						default:
							w.put(id, text).want(t, 200, id)
						}
						mu.Lock()
						fixture.Texts[id] = text
						mu.Unlock()
					}
				})
			}
			writers.Wait()
			w.Stop()
			maps.DeleteFunc(fixture.Texts, func(_, text string) bool { return text == "" })
			must(t, naive.New(fixture.Texts).Check(clitest.Keywords(t, takePushes(t, fixture, flags...).Stop().Stdout), 10, 0))
			fixture.Do("verify")
		})
	}
}

func TestABulkLoadIsWaitedForUntilItIsScored(t *testing.T) {
	t.Parallel()
	var lines []string
	for i := range 400 {
		lines = append(lines, fmt.Sprintf(`{"id":"%d","text":"shared own%d"}`, i, i))
	}
	for _, mode := range []string{"--no-index=false", "--no-index"} {
		answer := takePushes(t, clitest.New(t), mode, "--top", "1").post("wait=true", lines...)
		if scored := strings.Count(answer.body, `"count":1,"df":1,`); scored != len(lines) || strings.Contains(answer.body, `"n":0`) {
			t.Errorf("%s: %d documents have their keyword: %.300s", mode, scored, answer.body)
		}
	}
}

func TestConfirmedPushesOutlastTheLossOfTheirTopics(t *testing.T) {
	t.Parallel()
	fixture := clitest.New(t)
	w := takePushes(t, fixture)
	w.put("a&wait=true", "Old").want(t, 200, "old")
	w.put("a", "Tulips").want(t, 200, "a")
	w.put("b", "Roses").want(t, 200, "b")
	w.put("c&wait=true", "Weeds").want(t, 200, "weeds")
	send(t, "DELETE", w.api+"document?id=c", "").want(t, 200, "deleted")
	// What is in spare/ at this moment is all that a power cut is sure to leave of them.
	confirmed := filepath.Join(t.TempDir(), "spare")
	must(t, os.CopyFS(confirmed, os.DirFS(filepath.Join(fixture.Data, "spare"))))
	w.Stop()
	must(t, os.RemoveAll(filepath.Join(fixture.Data, "spare")))
	must(t, os.Rename(confirmed, filepath.Join(fixture.Data, "spare")))
	must(t, os.RemoveAll(filepath.Join(fixture.Data, "kafka", "partitions")))

	fixture.Do("scan")
	w = takePushes(t, fixture)
	w.wantFound("q=tulips+OR+roses", "a", "b")
	w.wantFound("q=old+OR+weeds")
	w.put("a&wait=true", "Newest").want(t, 200, "newest")
}

func TestAFailedPushSaysWhetherItWasStored(t *testing.T) {
	t.Parallel()
	broker, fixture := kafkatest.NewBroker(t), seaFixture(t)
	cluster := []string{"--brokers", broker.ListenAddrs()[0], "--offload-path", t.TempDir()}
	document := serve(t, fixture, append(cluster, "--allow-write", "--request-timeout", "3s")...) + "/api/v1/document?id=a"
	send(t, "PUT", document, "Tulips").want(t, 503, "no_corpus")

	run := append([]string{"run", fixture.Docs, "--no-index"}, cluster...)
	fixture.Do(run...)
	var unserved reply
	kafkatest.Eventually(t, "the server has found the pipeline", func() bool {
		unserved = send(t, "PUT", document+"&wait=true", "Tulips")
		return strings.Contains(unserved.body, "not_searchable")
	})
	unserved.want(t, 504, "it is stored, but was not searchable within 3s")
	admintest.Mentions(t, fixture.Do(run...).Stderr, "a corpus of 3 documents")

	broker.Close()
	send(t, "DELETE", document, "").want(t, 504, "not confirmed within 3s, so send it again")
}

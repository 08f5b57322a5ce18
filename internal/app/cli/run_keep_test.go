package cli_test

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/app/command"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

// oneObjectBucket is an S3 server whose bucket docs holds rows.csv. Its other buckets are empty.
type oneObjectBucket struct {
	flags []string

	mu      sync.Mutex
	content string
	// fault answers a request in the server's place and returns true, or lets it pass.
	fault func(http.ResponseWriter, *http.Request) bool
}

func newOneObjectBucket(t *testing.T, content string) *oneObjectBucket {
	t.Helper()
	b := &oneObjectBucket{content: content}
	server := httptest.NewServer(b)
	t.Cleanup(server.Close)
	b.flags = []string{"--s3-endpoint", server.URL, "--s3-region", "test", "--s3-anonymous"}
	return b
}

func (b *oneObjectBucket) set(content string, fault func(http.ResponseWriter, *http.Request) bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.content, b.fault = content, fault
}

func (b *oneObjectBucket) command(args ...string) []string { return append(args, b.flags...) }

func (b *oneObjectBucket) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	etag := fmt.Sprintf(`"%x"`, crc32.ChecksumIEEE([]byte(b.content)))
	w.Header().Set("ETag", etag)
	w.Header().Set("Last-Modified", "Tue, 02 Jan 2024 03:04:05 GMT")
	switch {
	case b.fault != nil && b.fault(w, r):
	case r.URL.Path == "/docs/rows.csv":
		_, _ = io.WriteString(w, b.content)
	case r.URL.Path == "/docs/":
		fmt.Fprintf(w, "<ListBucketResult><Contents><Key>rows.csv</Key><Size>%d</Size><ETag>%s</ETag></Contents></ListBucketResult>", len(b.content), etag)
	default:
		fmt.Fprint(w, "<ListBucketResult></ListBucketResult>")
	}
}

func s3Refusal(method string, status int, code string) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method != method || r.URL.Query().Has("list-type") {
			return false
		}
		_, _ = io.Copy(io.Discard, r.Body)
		http.Error(w, "<Error><Code>"+code+"</Code></Error>", status)
		return true
	}
}

const (
	oldRows = "id,text\n1,whale\n2,squid\n"
	newRows = "id,text\n1,lantern\n"
)

func (b *oneObjectBucket) run(more ...string) []string {
	return b.command(append([]string{"run", "s3://docs", "--text-field", "text", "--id-field", "id", "--no-index", "--partitions", "1"}, more...)...)
}

func TestAnObjectThatCannotBeReadKeepsItsRowsUntilItCan(t *testing.T) {
	t.Parallel()
	for cause, fault := range map[string]func(http.ResponseWriter, *http.Request) bool{
		"it is archived":         s3Refusal(http.MethodGet, http.StatusForbidden, "InvalidObjectState"),
		"access to it is denied": s3Refusal(http.MethodGet, http.StatusForbidden, "AccessDenied"),
		"InternalError":          s3Refusal(http.MethodGet, http.StatusInternalServerError, "InternalError"),
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			d, bucket := clitest.New(t), newOneObjectBucket(t, oldRows)
			d.Do(bucket.run()...)
			bucket.set(newRows, fault)
			for range 2 {
				result := d.Expect(command.SomeFailed, bucket.run()...)
				op.Mentions(t, result.Stdout, "whale", "squid")
				op.Mentions(t, result.Stderr, cause, "Kept the last good version of 2 documents")
			}
			op.Mentions(t, d.Do("status", "--format", "jsonl").Stdout, `"documents":2`, `"kept":2`, `"failed":1`)
			op.Mentions(t, listedLetters(t, d, 1, "--all")[0].Reason, cause, "last good version is kept")
			op.Mentions(t, d.Do(bucket.command("verify")...).Stderr, "no differences", "1 known failure")

			bucket.set(newRows, nil)
			result := d.Do(bucket.run()...)
			op.Mentions(t, result.Stdout+result.Stderr, "lantern", "1 document,")
			listedLetters(t, d, 0)
		})
	}
}

func TestAnOffloadStoreThatRefusesKeepsTheRowsAndHoldsNothingUp(t *testing.T) {
	t.Parallel()
	d, bucket := clitest.New(t), newOneObjectBucket(t, oldRows)
	run := bucket.run("--offload-path", "s3://blobs/termflow", "--offload-threshold", "10KB")
	d.Do(run...)
	bucket.set("id,text\n3,lantern\n1,"+strings.Repeat("large ", 5000)+"\n", s3Refusal(http.MethodPut, http.StatusForbidden, "AccessDenied"))
	result := d.Expect(command.SomeFailed, run...)
	op.Mentions(t, result.Stdout+result.Stderr, "whale", "squid", "lantern", "the offload store refuses it (AccessDenied)")

	bucket.set(oldRows, nil)
	op.Mentions(t, d.Do(run...).Stderr, "2 documents,") // so the row that got through was not forgotten
}

func TestAnOutageOfTheWholeServerIsWaitedOut(t *testing.T) {
	t.Parallel()
	d, bucket := clitest.New(t), newOneObjectBucket(t, "")
	reads := 0
	bucket.set(oldRows, func(w http.ResponseWriter, r *http.Request) bool {
		if !r.URL.Query().Has("list-type") {
			reads++
		}
		const lasts = 12 // more reads than one object's own fault is given, the client's repeats included
		if reads == 0 || reads > lasts {
			return false
		}
		http.Error(w, "<Error><Code>InternalError</Code></Error>", http.StatusInternalServerError)
		return true
	})
	op.Mentions(t, d.Do(bucket.run()...).Stderr, "2 documents,")
	listedLetters(t, d, 0, "--all")
}

func TestAWatchLoadsARestoredObject(t *testing.T) {
	t.Parallel()
	d, bucket := clitest.New(t), newOneObjectBucket(t, "")
	archived, reads := s3Refusal(http.MethodGet, http.StatusForbidden, "InvalidObjectState"), 0
	bucket.set(oldRows, func(w http.ResponseWriter, r *http.Request) bool {
		if !r.URL.Query().Has("list-type") {
			reads++
		}
		return reads <= 6 && archived(w, r)
	})
	d.Start("Settled: 2 documents, 0 failed", bucket.run("--watch", "--watch-interval", "10ms")...)()
	listedLetters(t, d, 1, "--all")
}

func TestATimeLimitKeepsTheLastVersionButBadContentDeletesIt(t *testing.T) {
	t.Parallel()
	d := clitest.New(t)
	run := []string{"run", d.Docs, "--no-index", "--partitions", "1"}
	d.Write("a.html", strings.Repeat("<p>whale", 5000))
	d.Do(run...)
	result := d.Expect(command.SomeFailed, append(run, "--max-extract-time", "1ns")...)
	op.Mentions(t, result.Stdout+result.Stderr, "whale", "raise --max-extract-time", "Kept the last good version of 1 document")
	d.Write("a.html", "\x1f\x8b\x08 cut short")
	op.Mentions(t, d.Expect(command.SomeFailed, run...).Stderr, "corrupt", "0 documents,")
}

func TestALastingIOErrorHoldsNothingUp(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		return // no other system has a file that always fails to read
	}
	d := clitest.New(t)
	d.Write("a.txt", "whale")
	d.Write("b.txt", "squid")
	failing := filepath.Join(d.Docs, "a.txt")
	run := []string{"run", failing, filepath.Join(d.Docs, "b.txt"), "--no-index", "--partitions", "1"}
	d.Do(run...)
	op.Must(t, errors.Join(os.Remove(failing), os.Symlink("/proc/self/mem", failing))) // its first page is never mapped
	d.Write("b.txt", "lantern")
	result := d.Expect(command.SomeFailed, run...)
	op.Mentions(t, result.Stdout+result.Stderr, "whale", "lantern", "input/output error")
}

func TestAFileThatGrowsDuringEveryReadIsLoaded(t *testing.T) {
	t.Parallel()
	d := clitest.New(t)
	// Comments make the reading long and the corpus small.
	d.Write("rows.jsonl", `{"text":"whale"}`+"\n"+strings.Repeat("# "+strings.Repeat("x", 1000)+"\n", 20_000))
	file, err := os.OpenFile(filepath.Join(d.Docs, "rows.jsonl"), os.O_WRONLY|os.O_APPEND, 0)
	op.Must(t, err)
	var (
		done    atomic.Bool
		writing sync.WaitGroup
	)
	writing.Go(func() {
		for !done.Load() {
			_, _ = file.WriteString("\n")
			time.Sleep(100 * time.Microsecond)
		}
	})
	run := []string{"run", d.Docs, "--text-field", "text", "--no-index", "--partitions", "1"}
	growing := d.Try(run...)
	done.Store(true)
	writing.Wait()
	op.Mentions(t, growing.Stderr, "1 document,", "0 failed")

	_, err = file.WriteString(`{"text":"squid"}`)
	op.Must(t, errors.Join(err, file.Close()))
	op.Mentions(t, d.Do(run...).Stdout, "whale", "squid")
}

func TestRunNamesTheRowsThatItLeavesOut(t *testing.T) {
	t.Parallel()
	d := clitest.New(t)
	d.Write("sales.csv", "id,text,price\n1,whale,3\n2,squid,4\nTotal,,7\n")
	d.Write("functions.csv", "id,text\nmean,average\nsum,\ntotal,\n")
	result := d.Do("run", d.Docs, "--text-field", "text", "--id-field", "id", "--no-index", "--partitions", "1")
	op.Mentions(t, result.Stderr, "5 documents,", "sales.csv as not data: line 4: totals")
}

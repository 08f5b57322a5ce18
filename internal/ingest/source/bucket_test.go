package source

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/termflow/termflow/internal/platform/s3"
)

// fault answers a request in the store's place and returns true, or lets it pass.
type fault func(http.ResponseWriter, *http.Request) bool

// store is an S3 server with one bucket, docs, whose objects hold their own keys.
type store struct {
	keys     []string
	reader   *Reader
	requests atomic.Int64
	fault    atomic.Pointer[fault]
}

func newStore(t *testing.T, keys ...string) *store {
	t.Helper()
	s := &store{keys: slices.Sorted(slices.Values(keys))}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.reader = NewReader(s3.Lazy(s3.Options{Endpoint: server.URL, Region: "us-east-1", Anonymous: true}))
	s.reader.Confine(must(Parse("s3://docs")), nil)
	return s
}

func (s *store) inject(f fault) { s.fault.Store(&f) }

func (s *store) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.requests.Add(1)
	if f := s.fault.Load(); f != nil && (*f)(w, r) {
		return
	}
	bucket, key, _ := strings.Cut(r.URL.Path[1:], "/")
	switch _, exists := slices.BinarySearch(s.keys, key); {
	case bucket != "docs":
		refuse(w, http.StatusNotFound, "NoSuchBucket")
	case isListing(r):
		s.list(w, r.URL.Query())
	case exists:
		describe(w, key)
		_, _ = io.WriteString(w, key)
	default:
		refuse(w, http.StatusNotFound, "NoSuchKey")
	}
}

func (s *store) list(w io.Writer, query url.Values) {
	next, _ := slices.BinarySearch(s.keys, max(query.Get("prefix"), query.Get("start-after")))
	if token := query.Get("continuation-token"); token != "" {
		next = must(strconv.Atoi(token))
	}
	more := func() bool { return next < len(s.keys) && strings.HasPrefix(s.keys[next], query.Get("prefix")) }
	fmt.Fprint(w, "<ListBucketResult><EncodingType>url</EncodingType>")
	for end := next + 1000; next < end && more(); next++ {
		key := s.keys[next]
		fmt.Fprintf(w, `<Contents><Key>%s</Key><Size>%d</Size><ETag>%s</ETag><LastModified>2024-01-02T03:04:05.678Z</LastModified></Contents>`,
			url.QueryEscape(key), len(key), etag(key))
	}
	fmt.Fprintf(w, "<IsTruncated>%v</IsTruncated><NextContinuationToken>%d</NextContinuationToken></ListBucketResult>", more(), next)
}

func etag(key string) string { return fmt.Sprintf(`"%x"`, crc32.ChecksumIEEE([]byte(key))) }

func describe(w http.ResponseWriter, key string) {
	w.Header().Set("ETag", etag(key))
	w.Header().Set("Content-Length", strconv.Itoa(len(key)))
	w.Header().Set("Last-Modified", "Tue, 02 Jan 2024 03:04:05 GMT")
}

func refuse(w http.ResponseWriter, status int, code string) bool {
	http.Error(w, "<Error><Code>"+code+"</Code></Error>", status)
	return true
}

func isListing(r *http.Request) bool { return r.URL.Query().Has("list-type") }

func TestAnyKeyHasAnIDThatOpens(t *testing.T) {
	keys := []string{"a b+c%20?#&.txt", "日本語/é", "/lead", "a//a", "a//b", "./a", "a/../b", "..", `a\b`, "end ", "line\nbreak", strings.Repeat("k", maxKeySize)}
	s := newStore(t, append([]string{"marker/", "nul\x00"}, keys...)...)
	wantListed(t, s.reader, must(Parse("s3://docs")), nil, append(keys, "nul\ufffd00")...)
}

func TestAPrefixEndsAtASlash(t *testing.T) {
	s := newStore(t, "a", "a.txt", "a/", "a/x", "a/blobs/1", "a/blobs2", "a2/x")
	filter := must(NewFilter(FilterOptions{}, "s3://docs/a/blobs/"))
	wantListed(t, s.reader, must(Parse("s3://docs/a")), filter, "", "x", "blobs2")
	for _, id := range []string{"s3://docs/a2/x", "s3://docs/a/blobs/1", "s3://other/a/x"} {
		before := s.requests.Load()
		_, _, err := read(t, s.reader, id)
		if wantClass(t, err, "not allowed", id); s.requests.Load() != before {
			t.Errorf("%s was requested", id)
		}
	}
	wantListed(t, s.reader, must(Parse("s3://docs/a.txt")), nil, "")
	wantListed(t, s.reader, must(Parse("s3://docs/a.t")), nil)

	s.inject(func(w http.ResponseWriter, r *http.Request) bool {
		return isListing(r) && !strings.HasPrefix(r.FormValue("prefix"), "a2/") && refuse(w, http.StatusForbidden, "AccessDenied")
	})
	wantListed(t, s.reader, must(Parse("s3://docs/a2")), nil, "x")
}

func TestOpenTakesOneRequest(t *testing.T) {
	s := newStore(t, "a")
	if _, text, err := read(t, s.reader, "s3://docs/a"); err != nil || text != "a" || s.requests.Load() != 1 {
		t.Errorf("got %q, %v after %d requests", text, err, s.requests.Load())
	}
}

func TestAServerThatTidiesPathsCannotLeadOutside(t *testing.T) {
	s := newStore(t, "public/../secret2", "secret", "secret2")
	s.reader.Confine(must(Parse("s3://docs/public")), nil)
	s.inject(func(_ http.ResponseWriter, r *http.Request) bool {
		r.URL.Path = path.Clean(r.URL.Path)
		return false
	})
	_, _, err := read(t, s.reader, "s3://docs/public/../secret")
	wantClass(t, err, "not found", "does not exist")
	_, _, err = read(t, s.reader, "s3://docs/public/../secret2")
	wantClass(t, err, "unreadable", "does not serve it under that key")
}

func TestErrorClasses(t *testing.T) {
	always := func(status int, code string) fault {
		return func(w http.ResponseWriter, _ *http.Request) bool { return refuse(w, status, code) }
	}
	objects := func(status int, code string) fault {
		return func(w http.ResponseWriter, r *http.Request) bool { return !isListing(r) && refuse(w, status, code) }
	}
	proxy := func(w http.ResponseWriter, r *http.Request) bool {
		http.NotFound(w, r)
		return true
	}
	for name, c := range map[string]struct {
		id          string
		fault       fault
		class, text string
	}{
		"deleted":            {"s3://docs/gone", nil, "not found", "s3://docs/gone"},
		"deleted and denied": {"s3://docs/gone", objects(403, "AccessDenied"), "not found", "s3://docs/gone"},
		"no bucket":          {"s3://absent/a", nil, "no source", `bucket "absent"`},
		"a proxy's 404":      {"s3://docs/a", proxy, "no source", "--s3-endpoint"},
		"denied":             {"s3://docs/a", objects(403, "AccessDenied"), "unreadable", "s3:GetObject"},
		"archived":           {"s3://docs/a", objects(403, "InvalidObjectState"), "unreadable", "archived; restore it"},
		"customer key":       {"s3://docs/a", objects(400, "InvalidRequest"), "unreadable", "InvalidRequest"},
		"all denied":         {"s3://docs/a", always(403, "AccessDenied"), "outage", "denied access"},
		"wrong secret":       {"s3://docs/a", always(403, "SignatureDoesNotMatch"), "outage", "--s3-secret-key"},
		"throttled":          {"s3://docs/a", objects(429, "SlowDown"), "outage", "overloaded"},
		"failing":            {"s3://docs/a", objects(501, "NotImplemented"), "outage", "failing"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStore(t, "a", "gone2")
			if c.fault != nil {
				s.inject(c.fault)
			}
			s.reader.Confine(must(Parse(c.id[:strings.LastIndexByte(c.id, '/')])), nil)
			object, _, err := read(t, s.reader, c.id)
			wantClass(t, err, c.class, c.text)
			if (object.Fingerprint != "") != (c.class == "unreadable") {
				t.Errorf("described as %+v", object)
			}
		})
	}
}

func TestACutDownloadIsAnOutageNotAShortFile(t *testing.T) {
	s := newStore(t, "content")
	s.inject(func(w http.ResponseWriter, _ *http.Request) bool {
		describe(w, "content")
		_, _ = io.WriteString(w, "con")
		return true
	})
	_, _, err := read(t, s.reader, "s3://docs/content")
	if wantClass(t, err, "outage", "before the end"); errors.Is(err, io.ErrUnexpectedEOF) {
		t.Error("a decoder would take the error for a damaged file")
	}
}

func numbered(count int) []string {
	keys := make([]string, count)
	for i := range keys {
		keys[i] = strconv.Itoa(i)
	}
	return keys
}

func TestACutBucketListingIsNeverWhole(t *testing.T) {
	for name, secondPage := range map[string]func(w http.ResponseWriter){
		"refused":  func(w http.ResponseWriter) { refuse(w, http.StatusForbidden, "AccessDenied") },
		"half":     func(w http.ResponseWriter) { fmt.Fprint(w, "<ListBucketResult><Contents>") },
		"empty":    func(http.ResponseWriter) {},
		"web page": func(w http.ResponseWriter) { fmt.Fprint(w, "<html><body>Sign in</body></html>") },
	} {
		s := newStore(t, numbered(1001)...)
		s.inject(func(w http.ResponseWriter, r *http.Request) bool {
			if r.URL.Query().Has("continuation-token") {
				secondPage(w)
			}
			return r.URL.Query().Has("continuation-token")
		})
		if _, listing, err := list(t, s.reader, must(Parse("s3://docs")), nil); classOf(err) != "outage" || listing.Whole || listing.Objects != 1000 {
			t.Errorf("%s: got %+v, %v", name, listing, err)
		}
	}

	// Between two pages is where minio ends a listing without an error.
	s, seen := newStore(t, numbered(1001)...), 0
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	listing, err := s.reader.List(ctx, must(Parse("s3://docs")), nil, func(Object) error {
		if seen++; seen == 1000 {
			cancel()
		}
		return nil
	})
	if !errors.Is(err, context.Canceled) || listing.Whole {
		t.Errorf("cancelled: got %+v, %v", listing, err)
	}
	_, _, err = list(t, s.reader, must(Parse("s3://absent")), nil)
	wantClass(t, err, "no source", "absent")
}

func TestALongListingYieldsPageByPage(t *testing.T) {
	const keys = 200_000
	s, seen := newStore(t, numbered(keys)...), int64(0)
	listing, err := s.reader.List(t.Context(), must(Parse("s3://docs")), nil, func(Object) error {
		if pages := s.requests.Load(); pages != seen/1000+1 {
			return fmt.Errorf("object %d came after %d pages", seen, pages)
		}
		seen++
		return nil
	})
	if err != nil || !listing.Whole || seen != keys {
		t.Errorf("got %+v, %v", listing, err)
	}
}

// Package s3test is an S3 server in memory, for what the real one in the e2e
// module does not enforce as AWS does: regions and IAM policies. It checks no
// signatures, and takes only uploads in one part.
package s3test

import (
	"encoding/pem"
	"encoding/xml"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/testkit/blackhole"
)

// Server can be made to fall silent through its Listener.
type Server struct {
	*blackhole.Listener

	// Flags name the server, but no credentials and no region.
	Flags []string

	mu      sync.Mutex
	buckets map[string]*bucket
	policy  *Policy
}

// New starts a server for the length of the test. Without TLS, use it anonymously:
// it does not decode the chunks that a signed upload then comes in.
func New(t testing.TB, secure bool) *Server {
	t.Helper()
	s := &Server{Listener: blackhole.Listen(t), buckets: map[string]*bucket{}}
	server := &httptest.Server{Listener: s.Listener, Config: &http.Server{
		Handler: http.HandlerFunc(s.serve), ReadHeaderTimeout: time.Hour, ErrorLog: log.New(io.Discard, "", 0),
	}}
	if secure {
		server.StartTLS()
		file := filepath.Join(t.TempDir(), "ca.pem")
		if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
			t.Fatal(err)
		}
		s.Flags = []string{"--s3-ca-file", file}
	} else {
		server.Start()
	}
	t.Cleanup(server.Close)
	s.Flags = append(s.Flags, "--s3-endpoint", server.URL)
	return s
}

// Bucket describes a bucket to make.
type Bucket struct {
	Name      string
	Versioned bool
	// Region, if set, is the only one that requests may be signed for.
	Region string
	// Redirects makes the bucket answer the others with 301 and a header, as a
	// regional endpoint of AWS does, instead of with 400 and a body.
	Redirects bool
	Objects   map[string]string
}

// Make adds a bucket.
func (s *Server) Make(spec Bucket) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := &bucket{Bucket: spec, versions: map[string][]version{}}
	for key, content := range spec.Objects {
		b.add(key, version{content: content})
	}
	s.buckets[spec.Name] = b
}

// Enforce denies whatever the policy does not allow.
func (s *Server) Enforce(policy *Policy) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.policy = policy
}

// Count returns how many objects have a text in their key, and how many
// versions and delete markers do.
func (s *Server) Count(bucket, inKey string) (objects, versions int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.buckets[bucket]
	for key, all := range b.versions {
		if _, exists := b.current(key); strings.Contains(key, inKey) {
			versions += len(all)
			if exists {
				objects++
			}
		}
	}
	return objects, versions
}

// serve holds the lock only while no bytes travel, since those may be swallowed.
func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	reply := httptest.NewRecorder()
	s.mu.Lock()
	s.route(reply, r, body)
	s.mu.Unlock()
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w)
}

func (s *Server) route(w http.ResponseWriter, r *http.Request, body []byte) {
	name, key, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	b, query := s.buckets[name], r.URL.Query()
	allowed := func(action, key string) bool { return s.policy.allows(action, name, key) }
	only := func(action string, handle func()) {
		if allowed(action, key) {
			handle()
		} else {
			refuse(w, http.StatusForbidden, "AccessDenied", "")
		}
	}
	switch {
	case b == nil:
		refuse(w, http.StatusNotFound, "NoSuchBucket", "")
	case query.Has("location"):
		only("s3:GetBucketLocation", func() { fmt.Fprintf(w, "<LocationConstraint>%s</LocationConstraint>", b.Region) })
	case b.Region != "" && !strings.Contains(r.Header.Get("Authorization"), "/"+b.Region+"/s3/"):
		if !b.Redirects {
			refuse(w, http.StatusBadRequest, "AuthorizationHeaderMalformed", b.Region)
			return
		}
		w.Header().Set("X-Amz-Bucket-Region", b.Region)
		refuse(w, http.StatusMovedPermanently, "PermanentRedirect", "")
	case query.Has("list-type"):
		only("s3:ListBucket", func() { b.list(w, query.Get("prefix")) })
	case query.Has("versions"):
		only("s3:ListBucketVersions", func() { b.listVersions(w, query.Get("prefix")) })
	case query.Has("delete"):
		b.deleteAll(w, body, allowed)
	case query.Has("lifecycle") && r.Method == http.MethodGet:
		only("s3:GetLifecycleConfiguration", func() { b.getLifecycle(w) })
	case query.Has("lifecycle"):
		only("s3:PutLifecycleConfiguration", func() { b.setLifecycle(w, body) })
	case len(query) == 0 && r.Method == http.MethodPut:
		only("s3:PutObject", func() { b.add(key, version{content: string(body)}) })
	case len(query) == 0 && (r.Method == http.MethodGet || r.Method == http.MethodHead):
		only("s3:GetObject", func() { b.get(w, r, key) })
	default:
		refuse(w, http.StatusNotImplemented, "NotImplemented", "")
	}
}

func refuse(w http.ResponseWriter, status int, code, region string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%[1]s</Code><Message>%[1]s</Message><Region>%s</Region></Error>", code, region)
}

func escape(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // a Builder takes everything
	return escaped.String()
}

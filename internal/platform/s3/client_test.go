package s3

import (
	"bytes"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/testkit/blackhole"
)

// isolate hides the machine's own AWS settings, and points the metadata service
// at a mock that fails the test.
func isolate(t *testing.T) {
	t.Helper()
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", mock(t, func(http.ResponseWriter, *http.Request) {
		t.Error("the metadata service was asked")
	}))
}

func mock(t *testing.T, handler http.HandlerFunc) (url string) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func fileWith(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func withKeys(endpoint string) Options {
	return Options{Endpoint: endpoint, Region: "us-east-1", AccessKey: config.NewSecret("FLAG"), SecretKey: config.NewSecret("hunter2")}
}

func serveObject(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
	w.Header().Set("Expires", "0")
	_, _ = io.WriteString(w, "content")
}

func download(ctx context.Context, opts Options) error {
	client, err := New(opts)
	if err != nil {
		return err
	}
	body, _, _, err := minio.Core{Client: client}.GetObject(ctx, "docs", "a.txt", minio.GetObjectOptions{})
	if err != nil {
		return Explain(err)
	}
	defer body.Close()
	_, err = io.ReadAll(body)
	return Explain(err)
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %v, want one line with %q and no secret", err, want)
	}
}

// These cases only work out addresses; they connect to nothing.
func TestEndpoints(t *testing.T) {
	isolate(t)
	for _, c := range []struct {
		opts    Options
		s3, sts string
	}{
		{Options{}, "https://s3.amazonaws.com", "https://sts.us-east-1.amazonaws.com"},
		{Options{Region: "cn-north-1"}, "https://s3.cn-north-1.amazonaws.com.cn", "https://sts.cn-north-1.amazonaws.com.cn"},
		{Options{Endpoint: "HTTP://store.test:8333/"}, "http://store.test:8333", "http://store.test:8333"},
		{Options{Endpoint: "store.test", STSEndpoint: "https://sts.test"}, "https://store.test", "https://sts.test"},
		{Options{Endpoint: "localhost:8333"}, "http://localhost:8333", "http://localhost:8333"},
	} {
		s3, err := c.opts.endpoint()
		sts, stsErr := c.opts.stsEndpoint()
		if err != nil || stsErr != nil || s3.String() != c.s3 || sts.String() != c.sts {
			t.Errorf("%+v: got %v, %v, %v, %v", c.opts, s3, sts, err, stsErr)
		}
	}
	t.Setenv("AWS_ENDPOINT_URL", "http://store.test")
	t.Setenv("AWS_CONFIG_FILE", fileWith(t, "[default]\nregion = eu-west-3\n"))
	if s3, err := (Options{}).endpoint(); err != nil || s3.Host != "store.test" || (Options{}).SigningRegion() != "eu-west-3" {
		t.Errorf("the AWS settings gave %v, %v, %s", s3, err, Options{}.SigningRegion())
	}
}

func TestWrongSettings(t *testing.T) {
	isolate(t)
	for want, opts := range map[string]Options{
		"must not hold credentials": withKeys("https://me:hunter2@store.test"),
		"the bucket goes in":        withKeys("https://store.test/docs"),
		"not a server's address":    withKeys("s3://docs"),
		"add --s3-sse kms":          {KMSKeyID: "key"},
		"--s3-ca-file":              {CAFile: fileWith(t, "nonsense")},
		"set both --s3-access-key":  {SecretKey: config.NewSecret("hunter2")},
		"keep one":                  {Anonymous: true, InstanceRole: true},
		"no S3 credentials found":   {},
		`"absent" is missing`:       {Profile: "absent", InstanceRole: true},
	} {
		_, err := New(opts)
		wantError(t, err, want)
	}
}

func TestLazyKeepsOnlySuccess(t *testing.T) {
	isolate(t)
	connect := Lazy(Options{Endpoint: "http://store.test"})
	_, err := connect()
	wantError(t, err, "no S3 credentials")
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", fileWith(t, "[default]\naws_access_key_id=A\naws_secret_access_key=B\n"))
	first, err := connect()
	if second, _ := connect(); err != nil || first != second {
		t.Errorf("got %p and %p, %v", first, second, err)
	}
}

func TestEncryptionHeaders(t *testing.T) {
	for _, c := range []struct{ kind, key, want string }{{"", "", ""}, {"s3", "", "AES256"}, {"kms", "alias/docs", "aws:kms"}} {
		encryption, err := Options{SSE: c.kind, KMSKeyID: c.key}.Encryption()
		header := minio.PutObjectOptions{ServerSideEncryption: encryption}.Header()
		if err != nil || header.Get("X-Amz-Server-Side-Encryption") != c.want || header.Get("X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id") != c.key {
			t.Errorf("%q: got %v, %v", c.kind, header, err)
		}
	}
}

func TestTLS(t *testing.T) {
	isolate(t)
	server := httptest.NewUnstartedServer(http.HandlerFunc(serveObject))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	opts := withKeys(server.URL)
	wantError(t, download(t.Context(), opts), "unknown authority: set --s3-ca-file")
	opts.CAFile = fileWith(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	if err := download(t.Context(), opts); err != nil {
		t.Error(err)
	}
	wantError(t, download(t.Context(), withKeys(strings.Replace(server.URL, "https", "http", 1))), "use https:// in --s3-endpoint")
	wantError(t, download(t.Context(), withKeys(strings.Replace(mock(t, serveObject), "http", "https", 1))), "does not speak TLS")
}

func TestServerErrorsAreExplained(t *testing.T) {
	isolate(t)
	for _, c := range []struct {
		status     int
		code, want string
		requests   int32
	}{
		{403, "InvalidAccessKeyId", "check --s3-access-key", 1},
		{403, "SignatureDoesNotMatch", "check --s3-secret-key", 1},
		{400, "InvalidToken", "renew --s3-session-token", 1},
		{404, "NoSuchBucket", `bucket "docs" does not exist`, 1},
		{301, "PermanentRedirect", "in the region eu-west-3, which this address does not serve", 2},
		{503, "SlowDown", "failing or overloaded (SlowDown: two lines)", attempts},
	} {
		var requests atomic.Int32
		err := download(t.Context(), withKeys(mock(t, func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			if c.status == http.StatusMovedPermanently {
				w.Header().Set("X-Amz-Bucket-Region", "eu-west-3")
			}
			w.WriteHeader(c.status)
			fmt.Fprintf(w, "<Error><Code>%s</Code><Message>two\nlines</Message><BucketName>docs</BucketName></Error>", c.code)
		})))
		wantError(t, err, c.want)
		if response, _ := errors.AsType[minio.ErrorResponse](err); response.Code != c.code || requests.Load() != c.requests {
			t.Errorf("%s: got code %q after %d requests", c.code, response.Code, requests.Load())
		}
	}
	closed := httptest.NewServer(nil)
	closed.Close()
	wantError(t, download(t.Context(), withKeys(closed.URL)), "cannot reach S3 at "+closed.URL)
	if Explain(nil) != nil {
		t.Error("nil became an error")
	}
}

func TestStalledServerGivesAnError(t *testing.T) {
	isolate(t)
	stalled := func(begin http.HandlerFunc) Options {
		opts := withKeys(mock(t, func(w http.ResponseWriter, r *http.Request) {
			begin(w, r)
			<-t.Context().Done()
		}))
		opts.Timeout = 100 * time.Millisecond
		return opts
	}
	silent := stalled(func(http.ResponseWriter, *http.Request) {})
	wantError(t, download(t.Context(), silent), "stopped answering")
	wantError(t, download(t.Context(), stalled(func(w http.ResponseWriter, r *http.Request) {
		serveObject(w, r)
		_ = http.NewResponseController(w).Flush()
	})), "stopped answering")

	client, err := New(silent)
	if err != nil {
		t.Fatal(err)
	}
	const overSocketBuffers = 15 << 20
	_, err = client.PutObject(t.Context(), "docs", "big", bytes.NewReader(make([]byte, overSocketBuffers)), overSocketBuffers,
		minio.PutObjectOptions{DisableContentSha256: true})
	wantError(t, Explain(err), "stopped answering")
}

func TestSlowConsumerIsNotAStall(t *testing.T) {
	const size = 1 << 20
	url := mock(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, size)) })
	transport := newTransport(nil, 2*time.Second)
	response, err := (&http.Client{Transport: transport}).Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	first, _ := response.Body.Read(make([]byte, 1))
	time.Sleep(2500 * time.Millisecond)
	if rest, err := io.ReadAll(response.Body); err != nil || first+len(rest) != size {
		t.Errorf("read %d bytes, %v", first+len(rest), err)
	}
}

// The kernel would take this whole upload at once, and then seem to get no answer.
func TestASlowUploadIsNotAStall(t *testing.T) {
	isolate(t)
	const size, bytesPerSecond = 2 << 20, 500_000
	slow := blackhole.Listen(t)
	slow.Throttle(bytesPerSecond)
	server := &httptest.Server{Listener: slow, Config: &http.Server{
		Handler:           http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }),
		ReadHeaderTimeout: time.Minute,
	}}
	server.Start()
	t.Cleanup(server.Close)
	opts := withKeys(server.URL)
	opts.Timeout = 2500 * time.Millisecond
	client, err := New(opts)
	if err == nil {
		_, err = client.PutObject(t.Context(), "docs", "big", bytes.NewReader(make([]byte, size)), size, minio.PutObjectOptions{})
	}
	if err != nil {
		t.Error(err)
	}
}

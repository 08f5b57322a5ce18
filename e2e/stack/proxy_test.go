package stack

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/url"
	"syscall"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

func TestProxyKeepsS3SignaturesValid(t *testing.T) {
	servers, bucket, ca := Servers(t), Bucket(t), NewCA(t)
	const key = "a folder/ü+%2F&?.txt"
	content := bytes.Repeat([]byte("two parts "), 600_000)

	for scheme, proxy := range map[string]*Proxy{
		"http":  NewProxy(t, servers.S3Endpoint),
		"https": NewTLSProxy(t, servers.S3Endpoint, ca),
	} {
		t.Run(scheme, func(t *testing.T) {
			client := s3Through(t, proxy, ca, servers.S3SecretKey)
			_, err := client.PutObject(t.Context(), bucket, scheme+key, bytes.NewReader(content), int64(len(content)),
				minio.PutObjectOptions{PartSize: 5 << 20})
			must(t, err)
			object, err := client.GetObject(t.Context(), bucket, scheme+key, minio.GetObjectOptions{})
			must(t, err)
			defer object.Close()
			got, err := io.ReadAll(object)
			must(t, err)
			if !bytes.Equal(got, content) {
				t.Errorf("read back %d bytes that differ from the %d written", len(got), len(content))
			}

			_, err = s3Through(t, proxy, ca, "wrong").ListBuckets(t.Context())
			if code := minio.ToErrorResponse(err).Code; code != "SignatureDoesNotMatch" {
				t.Errorf("a wrong secret gave %v", err)
			}
			proxy.SetFilter(Throttle)
			if _, err = client.ListBuckets(t.Context()); minio.ToErrorResponse(err).Code != "SlowDown" {
				t.Errorf("throttling gave %v", err)
			}
		})
	}
}

func TestProxyGoesAwayAndComesBack(t *testing.T) {
	proxy := NewProxy(t, Servers(t).Elasticsearch)
	check := AnswersOK(proxy.URL)
	must(t, check(t.Context()))

	proxy.Away()
	if err := check(t.Context()); err == nil {
		t.Fatal("an open connection still works")
	}
	if err := check(t.Context()); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Fatalf("a new connection gave %v", err)
	}
	must(t, proxy.Back())
	must(t, check(t.Context()))
}

func TestProxyFilters(t *testing.T) {
	ca := NewCA(t)
	proxy := NewTLSProxy(t, Servers(t).Elasticsearch, ca)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: ca.ClientConfig()}}

	for _, c := range []struct {
		name          string
		filter        Filter
		authorization string
		want          int
	}{
		{"password", BasicAuth("user", "pass"), "Basic dXNlcjpwYXNz", http.StatusOK},
		{"wrong password", BasicAuth("user", "other"), "Basic dXNlcjpwYXNz", http.StatusUnauthorized},
		{"key", APIKey("abc"), "ApiKey abc", http.StatusOK},
		{"no key", APIKey("abc"), "", http.StatusUnauthorized},
		{"throttled", Throttle, "", http.StatusTooManyRequests},
		{"no filter", nil, "", http.StatusOK},
	} {
		proxy.SetFilter(c.filter)
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, proxy.URL, http.NoBody)
		must(t, err)
		request.Header.Set("Authorization", c.authorization)
		response, err := client.Do(request)
		must(t, err)
		must(t, response.Body.Close())
		if response.StatusCode != c.want {
			t.Errorf("%s: status %d, want %d", c.name, response.StatusCode, c.want)
		}
	}
	if got := proxy.Refused(); got != 3 {
		t.Errorf("counted %d refusals, want 3", got)
	}
}

func s3Through(t *testing.T, proxy *Proxy, ca *CA, secretKey string) *minio.Client {
	t.Helper()
	endpoint, err := url.Parse(proxy.URL)
	must(t, err)
	client, err := minio.New(endpoint.Host, &minio.Options{
		Creds:      credentials.NewStaticV4(Servers(t).S3AccessKey, secretKey, ""),
		Secure:     endpoint.Scheme == "https",
		Transport:  &http.Transport{TLSClientConfig: ca.ClientConfig()},
		MaxRetries: 1,
	})
	must(t, err)
	return client
}

package web_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"

	"github.com/termflow/termflow/e2e/stack"
)

func TestOriginalsComeFromS3(t *testing.T) {
	s3, bucket, cluster := stack.S3(t), stack.Bucket(t), clusterFlags(t)
	text := strings.Repeat("Whales sing. ", 100_000)
	for _, key := range []string{"docs/the whales.txt", "private.txt"} {
		_, err := s3.PutObject(t.Context(), bucket, key, strings.NewReader(text), int64(len(text)), minio.PutObjectOptions{})
		must(t, err)
	}
	load(t, slices.Concat([]string{"s3://" + bucket + "/docs", "--data", t.TempDir(), "--partitions", "1"}, cluster)...)
	c := newClient(t, listen(t, slices.Concat([]string{"serve", "--data", t.TempDir()}, cluster)...))
	c.awaitReady()
	original := func(key string) string { return "/api/v1/original?id=" + url.QueryEscape("s3://"+bucket+"/"+key) }

	if got := c.expect(http.StatusOK, original("docs/the whales.txt")); string(got) != text {
		t.Errorf("got %d bytes of %d: %.40s", len(got), len(text), got)
	}
	c.expect(http.StatusNotFound, original("private.txt"))
	c.expect(http.StatusNotFound, original("docs/../private.txt"))
	must(t, s3.RemoveObject(t.Context(), bucket, "docs/the whales.txt", minio.RemoveObjectOptions{}))
	if got := c.expect(http.StatusNotFound, original("docs/the whales.txt")); !strings.Contains(string(got), "has gone") {
		t.Errorf("unclear: %s", got)
	}
}

package stack

import (
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/segmentio/kafka-go"
)

func TestNamesAreCleanedUpAndNoOthers(t *testing.T) {
	servers, client, kept := Servers(t), S3(t), Prefix(t)
	fill := func(t *testing.T, prefix string) {
		t.Helper()
		createTopic(t, servers.Brokers, prefix+".topic", nil)
		partitionOf(t, servers.Brokers, prefix+".topic")
		_, err := call(t.Context(), http.MethodPut, servers.Elasticsearch+"/"+prefix+"-index")
		must(t, err)
	}
	fill(t, kept)

	var bucket, removed string
	t.Run("user", func(t *testing.T) {
		bucket, removed = Bucket(t), Prefix(t)
		fill(t, removed)
		_, err := client.PutObject(t.Context(), bucket, "a/b", strings.NewReader("x"), 1, minio.PutObjectOptions{})
		must(t, err)
	})

	if found, err := client.BucketExists(t.Context(), bucket); found || err != nil {
		t.Errorf("bucket found: %t, error: %v", found, err)
	}
	indices, err := call(t.Context(), http.MethodGet, servers.Elasticsearch+"/_cat/indices?h=index")
	must(t, err)
	if strings.Contains(indices, removed) || !strings.Contains(indices, kept) {
		t.Errorf("want %s and not %s among the indices:\n%s", kept, removed, indices)
	}
	eventually(t, func() error {
		client, closeClient := kafkaClient(servers.Brokers...)
		defer closeClient()
		metadata, err := client.Metadata(t.Context(), &kafka.MetadataRequest{})
		if err != nil {
			return err
		}
		has := func(prefix string) bool {
			return slices.ContainsFunc(metadata.Topics, func(topic kafka.Topic) bool { return topic.Name == prefix+".topic" })
		}
		if has(removed) || !has(kept) {
			return fmt.Errorf("the removed topic exists: %t, the kept one: %t", has(removed), has(kept))
		}
		return nil
	})
}

// fatalRecorder stands in for a test that is expected to fail.
type fatalRecorder struct {
	testing.TB
	message chan string
}

func (r fatalRecorder) Fatalf(format string, args ...any) {
	r.message <- fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func TestServersFailsWithoutAServer(t *testing.T) {
	t.Setenv(envElasticsearch, "")
	recorder := fatalRecorder{t, make(chan string)}
	go func() {
		Servers(recorder)
		close(recorder.message)
	}()
	if message := <-recorder.message; !strings.Contains(message, envElasticsearch) || !strings.Contains(message, "make stack-up") {
		t.Errorf("the failure does not name the cause and the fix: %q", message)
	}
}

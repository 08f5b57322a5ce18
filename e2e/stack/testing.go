package stack

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/segmentio/kafka-go"
)

const cleanupTimeout = time.Minute

// Servers returns the addresses of the shared servers, and fails the test if there are none.
func Servers(tb testing.TB) Addresses {
	tb.Helper()
	addresses := addressesFromEnv()
	var missing []string
	for _, variable := range addresses.Environ() {
		if name, value, _ := strings.Cut(variable, "="); value == "" {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		tb.Fatalf("this test needs real servers, and these variables are not set: %s\n"+
			"Run 'make e2e', or 'make stack-up' and then '. .stack/env'.", strings.Join(missing, ", "))
	}
	return addresses
}

// S3 returns a client of the shared S3 server.
func S3(tb testing.TB) *minio.Client {
	tb.Helper()
	client, err := Servers(tb).S3Client()
	must(tb, err)
	return client
}

// Bucket makes an empty bucket on the shared S3 server, which is deleted after the test.
func Bucket(tb testing.TB) string {
	tb.Helper()
	client, bucket := S3(tb), uniqueName("test")
	must(tb, client.MakeBucket(tb.Context(), bucket, minio.MakeBucketOptions{}))
	cleanUp(tb, func(ctx context.Context) error { return removeBucket(ctx, client, bucket) })
	return bucket
}

// Prefix returns a new name of lower-case letters, digits and a dash. After the
// test, topics and indices on the shared servers that begin with it are deleted.
func Prefix(tb testing.TB) string {
	tb.Helper()
	servers, prefix := Servers(tb), uniqueName("test")
	cleanUp(tb, func(ctx context.Context) error {
		return errors.Join(deleteTopics(ctx, servers.Brokers, prefix), deleteIndices(ctx, servers.Elasticsearch, prefix))
	})
	return prefix
}

// FreeAddress returns a loopback host:port for a child process to listen on.
func FreeAddress(tb testing.TB) string {
	tb.Helper()
	ports, err := freePorts(1)
	must(tb, err)
	return hostPort(ports[0])
}

func deleteTopics(ctx context.Context, brokers []string, prefix string) error {
	client, closeClient := kafkaClient(brokers...)
	defer closeClient()
	metadata, err := client.Metadata(ctx, &kafka.MetadataRequest{})
	if err != nil {
		return fmt.Errorf("list topics: %w", err)
	}
	var topics []string
	for _, topic := range metadata.Topics {
		if strings.HasPrefix(topic.Name, prefix) {
			topics = append(topics, topic.Name)
		}
	}
	if len(topics) == 0 {
		return nil
	}
	reply, err := client.DeleteTopics(ctx, &kafka.DeleteTopicsRequest{Topics: topics})
	if err != nil {
		return fmt.Errorf("delete topics: %w", err)
	}
	for topic, err := range reply.Errors {
		if err != nil && !errors.Is(err, kafka.UnknownTopicOrPartition) {
			return fmt.Errorf("delete topic %s: %w", topic, err)
		}
	}
	return nil
}

// deleteIndices names each index, because Elasticsearch refuses to delete by wildcard.
func deleteIndices(ctx context.Context, url, prefix string) error {
	listing, err := call(ctx, http.MethodGet, url+"/_cat/indices/"+prefix+"*?h=index")
	if err != nil {
		return err
	}
	for index := range strings.FieldsSeq(listing) {
		if _, err := call(ctx, http.MethodDelete, url+"/"+index+"?ignore_unavailable=true"); err != nil {
			return err
		}
	}
	return nil
}

func uniqueName(kind string) string {
	return kind + "-" + strings.ToLower(rand.Text()[:10])
}

// cleanUp gives remove a context of its own, since the test's has ended by then.
func cleanUp(tb testing.TB, remove func(context.Context) error) {
	tb.Helper()
	tb.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
		defer cancel()
		if err := remove(ctx); err != nil {
			tb.Errorf("clean up: %v", err)
		}
	})
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

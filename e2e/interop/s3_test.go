package interop_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/lifecycle"
	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/pkg/largemsg/s3store"
	"github.com/termflow/termflow/pkg/largemsg/storetest"
)

func TestS3Contract(t *testing.T) {
	storetest.Run(t, s3store.New(stack.S3(t)), stack.Bucket(t))
}

func TestS3FaultsOfTheSetUpAreOutages(t *testing.T) {
	bucket := stack.Bucket(t)
	for name, props := range map[string]map[string]string{
		"missing bucket": properties(t, bucket+"-absent", nil),
		"wrong secret":   properties(t, bucket, settings{"s3.secret.key": "not-the-secret"}),
	} {
		codec := codecFrom(t, props, nil)
		object := largemsg.Envelope{URI: props["large.message.base.path"] + "t/values/id"}
		_, sizeErr := codec.Size(t.Context(), object)
		_, fetchErr := codec.Fetch(t.Context(), object)
		for _, err := range []error{sizeErr, fetchErr} {
			if !errors.Is(err, largemsg.ErrUnavailable) || errors.Is(err, largemsg.ErrNotFound) {
				t.Errorf("%s: got %v, want ErrUnavailable", name, err)
			}
		}
	}
}

func TestS3PutOptions(t *testing.T) {
	client, bucket := stack.S3(t), stack.Bucket(t)
	store := s3store.New(client, s3store.WithPutOptions(minio.PutObjectOptions{ContentType: "application/x-protobuf"}))
	check(t, store.Put(t.Context(), largemsg.Location{Bucket: bucket, Key: "k"}, strings.NewReader("v"), 1))
	info, err := client.StatObject(t.Context(), bucket, "k", minio.StatObjectOptions{})
	if err != nil || info.ContentType != "application/x-protobuf" {
		t.Fatalf("got content type %q, %v", info.ContentType, err)
	}
}

func TestS3DeleteTopicPastOnePage(t *testing.T) {
	const objects = 1010
	client, bucket := stack.S3(t), stack.Bucket(t)
	codec := codecFrom(t, properties(t, bucket, settings{"max.byte.size": "0"}), nil)
	var uploads errgroup.Group
	uploads.SetLimit(8)
	for i := range objects + 1 {
		uploads.Go(func() error {
			topic := "gone"
			if i == objects {
				topic = "gone2"
			}
			_, err := codec.EncodeValue(t.Context(), topic, []byte("v"))
			return err
		})
	}
	check(t, uploads.Wait())
	check(t, codec.DeleteTopic(t.Context(), "gone"))
	if left := versions(t, client, bucket); len(left) != 1 || !strings.HasPrefix(left[0], "Base/gone2/") {
		t.Fatalf("%d objects are left, want only that of the other topic", len(left))
	}
}

func TestS3DeleteTopicRemovesVersions(t *testing.T) {
	client, bucket := stack.S3(t), stack.Bucket(t)
	check(t, client.EnableVersioning(t.Context(), bucket))
	codec := codecFrom(t, properties(t, bucket, settings{"max.byte.size": "0"}), func(cfg *largemsg.Config) { cfg.IDs = largemsg.SHA256Hash })
	for range 3 {
		_, err := codec.EncodeValue(t.Context(), "t", []byte("same"))
		check(t, err)
	}
	if got := versions(t, client, bucket); len(got) != 3 {
		t.Fatalf("the bucket has the versions %q, want three", got)
	}
	check(t, codec.DeleteTopic(t.Context(), "t"))
	if left := versions(t, client, bucket); len(left) != 0 {
		t.Fatalf("versions are left: %q", left)
	}
}

func versions(t *testing.T, client *minio.Client, bucket string) []string {
	t.Helper()
	var keys []string
	for object := range client.ListObjectsIter(t.Context(), bucket, minio.ListObjectsOptions{Recursive: true, WithVersions: true}) {
		check(t, object.Err)
		if !strings.HasSuffix(object.Key, "/") {
			keys = append(keys, object.Key)
		}
	}
	return keys
}

func TestS3LifecycleKeepsOtherRules(t *testing.T) {
	const day = 24 * time.Hour
	client, bucket := stack.S3(t), stack.Bucket(t)
	store, prefix := s3store.New(client), largemsg.Location{Bucket: bucket, Key: "a&b/t/"}
	want := func(rules string) {
		t.Helper()
		config, err := client.GetBucketLifecycle(t.Context(), bucket)
		check(t, err)
		var got []string
		for _, rule := range config.Rules {
			got = append(got, fmt.Sprintf("%s %d", rule.RuleFilter.Prefix, rule.Expiration.Days))
		}
		if strings.Join(got, ", ") != rules {
			t.Fatalf("the rules are %q, want %s", got, rules)
		}
	}

	check(t, store.ExpireAfter(t.Context(), prefix, time.Hour, time.Hour))
	want("a&b/t/ 2")
	check(t, store.ExpireAfter(t.Context(), prefix, -1, 0))
	check(t, client.SetBucketLifecycle(t.Context(), bucket, &lifecycle.Configuration{Rules: []lifecycle.Rule{{
		ID: "theirs", Status: "Enabled", RuleFilter: lifecycle.Filter{Prefix: "logs/"}, Expiration: lifecycle.Expiration{Days: 90},
	}}}))
	check(t, store.ExpireAfter(t.Context(), prefix, 7*day, 7*day))
	want("logs/ 90, a&b/t/ 15")
	check(t, store.ExpireAfter(t.Context(), prefix, 30*day, time.Hour))
	want("logs/ 90, a&b/t/ 32")
	check(t, store.ExpireAfter(t.Context(), prefix, -1, 0))
	want("logs/ 90")
}

// Package source_test holds listing and reading to a real S3 server.
package source_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/minio/minio-go/v7"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/s3"
)

func settings(t *testing.T) s3.Options {
	t.Helper()
	servers, opts := stack.Servers(t), config.Defaults[s3.Options]()
	opts.Endpoint, opts.AccessKey, opts.SecretKey = servers.S3Endpoint, config.NewSecret(servers.S3AccessKey), config.NewSecret(servers.S3SecretKey)
	return opts
}

// view is one source, seen through a reader confined to it.
type view struct {
	*source.Reader
	source source.Source
}

func viewOf(t *testing.T, opts s3.Options, location string) view {
	t.Helper()
	s, err := source.Parse("s3://" + location)
	if err != nil {
		t.Fatal(err)
	}
	reader := source.NewReader(s3.Lazy(opts))
	reader.Confine(s, nil)
	return view{reader, s}
}

func (v view) list(ctx context.Context) (map[string]source.Object, error) {
	objects := map[string]source.Object{}
	_, err := v.List(ctx, v.source, nil, func(o source.Object) error {
		objects[o.ID] = o
		return nil
	})
	return objects, err
}

func (v view) read(ctx context.Context, id string) (source.Object, string, error) {
	object, content, err := v.Open(ctx, id, 0)
	if err != nil {
		return object, "", err
	}
	defer content.Close()
	text, err := io.ReadAll(content)
	return object, string(text), err
}

func put(t *testing.T, bucket, key, text string, opts minio.PutObjectOptions) {
	t.Helper()
	if _, err := stack.S3(t).PutObject(t.Context(), bucket, key, strings.NewReader(text), int64(len(text)), opts); err != nil {
		t.Errorf("put %q: %v", key, err)
	}
}

func TestListingAndReadingAgree(t *testing.T) {
	bucket := stack.Bucket(t)
	texts := map[string]string{"docs/empty": "", "docs/multipart": strings.Repeat("six megabytes ", 450_000)}
	for _, name := range []string{"a.txt", "a b+c%20?#&=.txt", "日本語/é.txt", "ends in a space ", "line\nbreak", "<&>'\"", strings.Repeat("long/", 150) + "x"} {
		texts["docs/"+name] = name
	}
	for key, text := range texts {
		put(t, bucket, key, text, minio.PutObjectOptions{PartSize: 5 << 20})
	}
	for _, key := range []string{"docs2/a.txt", "docs.txt", "docs/.hidden"} {
		put(t, bucket, key, "not in the source", minio.PutObjectOptions{})
	}
	put(t, bucket, "docs/marker/", "", minio.PutObjectOptions{})

	v := viewOf(t, settings(t), bucket+"/docs")
	objects, err := v.list(t.Context())
	if err != nil || len(objects) != len(texts) {
		t.Fatalf("listed %q, %v", slices.Sorted(maps.Keys(objects)), err)
	}
	for key, want := range texts {
		id := "s3://" + bucket + "/" + key
		if opened, text, err := v.read(t.Context(), id); err != nil || text != want || opened != objects[id] {
			t.Errorf("%q: listed %+v, opened %+v with %d bytes, %v", key, objects[id], opened, len(text), err)
		}
	}

	id := v.source.String() + "/a.txt"
	if single, err := viewOf(t, settings(t), bucket+"/docs/a.txt").list(t.Context()); err != nil || len(single) != 1 || single[id] != objects[id] {
		t.Errorf("one object as the source gave %v, %v", single, err)
	}
	put(t, bucket, "docs/a.txt", "A.TXT", minio.PutObjectOptions{})
	if edited, _, err := v.read(t.Context(), id); err != nil || edited.Fingerprint == objects[id].Fingerprint {
		t.Errorf("an edit of the same size gave %+v, %v", edited, err)
	}
}

func TestAnObjectStoredWithContentEncodingKeepsItsFingerprint(t *testing.T) {
	bucket := stack.Bucket(t)
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := io.WriteString(w, "text"); errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot compress")
	}
	put(t, bucket, "page", packed.String(), minio.PutObjectOptions{ContentEncoding: "gzip"})
	v, id := viewOf(t, settings(t), bucket), "s3://"+bucket+"/page"
	objects, listErr := v.list(t.Context())
	opened, text, err := v.read(t.Context(), id)
	if listErr != nil || err != nil || opened.Fingerprint != objects[id].Fingerprint || text != packed.String() && text != "text" {
		t.Errorf("listed %+v, %v; opened %+v with %q, %v", objects[id], listErr, opened, text, err)
	}
}

func TestWhatIsMissing(t *testing.T) {
	bucket := stack.Bucket(t)
	for _, key := range []string{"docs/folder/a", "secret"} {
		put(t, bucket, key, key, minio.PutObjectOptions{})
	}
	for _, c := range []struct {
		source, key string
		want        error
	}{
		{bucket + "/docs", "gone", source.ErrNotFound},
		{bucket + "/docs", "gone/deeper", source.ErrNotFound},
		{bucket + "/docs", "folder", source.ErrNotFound},
		{bucket + "/docs", "folder/a/b", source.ErrNotFound},
		{bucket + "/docs", "folder//a", source.ErrNotFound},
		{bucket + "/docs", "../secret", source.ErrNotFound},
		{bucket + "-absent", "a", source.ErrNoSource},
	} {
		v := viewOf(t, settings(t), c.source)
		id := v.source.String() + "/" + c.key
		if _, text, err := v.read(t.Context(), id); !errors.Is(err, c.want) {
			t.Errorf("%s: got %q, %v, want %v", id, text, err, c.want)
		}
	}
	if _, err := viewOf(t, settings(t), bucket+"-absent").list(t.Context()); !errors.Is(err, source.ErrNoSource) {
		t.Errorf("a missing bucket was listed with %v", err)
	}
	if objects, err := viewOf(t, settings(t), bucket+"/none").list(t.Context()); err != nil || len(objects) != 0 {
		t.Errorf("an unused prefix gave %v, %v", objects, err)
	}
}

func TestWrongSettingsAreAnOutageWithItsFix(t *testing.T) {
	bucket, ca := stack.Bucket(t), stack.NewCA(t)
	put(t, bucket, "a", "text", minio.PutObjectOptions{})
	good := settings(t)
	good.Endpoint, good.CAFile = stack.NewTLSProxy(t, good.Endpoint, ca).URL, ca.File
	if _, text, err := viewOf(t, good, bucket).read(t.Context(), "s3://"+bucket+"/a"); err != nil || text != "text" {
		t.Fatalf("through TLS: got %q, %v", text, err)
	}
	away := stack.NewProxy(t, stack.Servers(t).S3Endpoint)
	away.Away()
	for fix, spoil := range map[string]func(*s3.Options){
		"--s3-secret-key": func(o *s3.Options) { o.SecretKey = config.NewSecret("hunter2") },
		"--s3-access-key": func(o *s3.Options) { o.AccessKey = config.NewSecret("hunter2") },
		"--s3-ca-file":    func(o *s3.Options) { o.CAFile = stack.NewCA(t).File },
		"--s3-endpoint":   func(o *s3.Options) { o.Endpoint = away.URL },
		"denied access": func(o *s3.Options) {
			*o = s3.Options{Endpoint: o.Endpoint, CAFile: o.CAFile, Anonymous: true}
		},
	} {
		opts := good
		spoil(&opts)
		v := viewOf(t, opts, bucket)
		_, listErr := v.list(t.Context())
		_, _, openErr := v.read(t.Context(), "s3://"+bucket+"/a")
		for _, err := range []error{listErr, openErr} {
			aboutData := errors.Is(err, source.ErrNotFound) || errors.Is(err, source.ErrNoSource) || errors.As(err, new(*source.UnreadableError))
			if text := fmt.Sprint(err); aboutData || !strings.Contains(text, fix) || strings.Contains(text, "hunter2") {
				t.Errorf("got %v, want an outage that names %s", err, fix)
			}
		}
	}
}

func TestAListingOfSeveralPagesIsWholeUnlessCut(t *testing.T) {
	const writers, each = 8, 130
	bucket := stack.Bucket(t)
	var uploads sync.WaitGroup
	for writer := range writers {
		uploads.Go(func() {
			for i := range each {
				put(t, bucket, fmt.Sprintf("docs/%d/%d", writer, i), "x", minio.PutObjectOptions{})
			}
		})
	}
	uploads.Wait()
	opts := settings(t)
	proxy := stack.NewProxy(t, opts.Endpoint)
	opts.Endpoint = proxy.URL
	v := viewOf(t, opts, bucket+"/docs")
	if objects, err := v.list(t.Context()); err != nil || len(objects) != writers*each {
		t.Fatalf("listed %d objects, %v", len(objects), err)
	}
	cut := sync.OnceFunc(proxy.Away)
	listing, err := v.List(t.Context(), v.source, nil, func(source.Object) error {
		cut()
		return nil
	})
	if err == nil || listing.Whole || listing.Objects == 0 || listing.Objects == writers*each {
		t.Errorf("with the server gone after the first page: got %+v, %v", listing, err)
	}
}

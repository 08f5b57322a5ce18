package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/pipeline/record"
)

const (
	idField, textField = "id", "text"
	offloadFolder      = "blobs/"
)

// Bucket is the source, and the truth: it remembers what it was given. It
// bypasses the proxies, and is safe for concurrent use on different objects.
type Bucket struct {
	Name string

	client *minio.Client
	mu     sync.Mutex
	texts  map[string]string
}

func newBucket(t *testing.T) *Bucket {
	t.Helper()
	return &Bucket{Name: stack.Bucket(t), client: stack.S3(t), texts: map[string]string{}}
}

// Source returns the location that holds the documents.
func (b *Bucket) Source() string { return "s3://" + b.Name + "/docs/" }

// ID returns the id of a numbered document.
func (b *Bucket) ID(number int) string { return fmt.Sprintf("%s%05d.txt", b.Source(), number) }

// Collection returns the id of a numbered JSON Lines object.
func (b *Bucket) Collection(number int) string {
	return fmt.Sprintf("%s%02d.jsonl", b.Source(), number)
}

// Key returns the object key of a document.
func (b *Bucket) Key(id string) string { return strings.TrimPrefix(id, "s3://"+b.Name+"/") }

// Put creates or replaces a document.
func (b *Bucket) Put(ctx context.Context, id, text string) error {
	return b.put(ctx, id, []byte(text), map[string]string{id: text})
}

// PutRows creates or replaces a collection, given its texts by key. It needs at least one.
func (b *Bucket) PutRows(ctx context.Context, collection string, rows map[string]string) error {
	var lines bytes.Buffer
	texts := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(rows)) {
		texts[record.RowID(collection, key)] = strings.TrimSpace(rows[key]) // as the loader reads a field
		if err := json.NewEncoder(&lines).Encode(map[string]string{idField: key, textField: rows[key]}); err != nil {
			return err
		}
	}
	return b.put(ctx, collection, lines.Bytes(), texts)
}

func (b *Bucket) put(ctx context.Context, object string, content []byte, texts map[string]string) error {
	options := minio.PutObjectOptions{DisableMultipart: true}
	if _, err := b.client.PutObject(ctx, b.Name, b.Key(object), bytes.NewReader(content), int64(len(content)), options); err != nil {
		return fmt.Errorf("put %s: %w", object, err)
	}
	b.remember(object, texts)
	return nil
}

// remember replaces an object's documents.
func (b *Bucket) remember(object string, texts map[string]string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.texts, func(id, _ string) bool { return record.ObjectOf(id) == object })
	maps.Copy(b.texts, texts)
}

// Remove deletes a document, or a whole collection.
func (b *Bucket) Remove(ctx context.Context, id string) error {
	if err := b.client.RemoveObject(ctx, b.Name, b.Key(id), minio.RemoveObjectOptions{}); err != nil {
		return fmt.Errorf("remove %s: %w", id, err)
	}
	b.remember(id, nil)
	return nil
}

// Fill writes the documents numbered from 0 up to, but not including, count.
func (b *Bucket) Fill(ctx context.Context, random *rand.Rand, count int) error {
	uploads, ctx := errgroup.WithContext(ctx)
	uploads.SetLimit(16)
	for number := range count {
		text := Page(random)
		uploads.Go(func() error { return b.Put(ctx, b.ID(number), text) })
	}
	return uploads.Wait()
}

// Texts returns the live documents by id.
func (b *Bucket) Texts() map[string]string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return maps.Clone(b.texts)
}

// Rows returns a collection's texts by key.
func (b *Bucket) Rows(collection string) map[string]string {
	rows := map[string]string{}
	for id, text := range b.Texts() {
		if key, found := strings.CutPrefix(id, collection+record.RowSeparator); found {
			rows[key] = text
		}
	}
	return rows
}

// offloaded returns the URI of every offloaded value that the bucket holds.
func (b *Bucket) offloaded(ctx context.Context) (map[string]bool, error) {
	uris := map[string]bool{}
	for object := range b.client.ListObjectsIter(ctx, b.Name, minio.ListObjectsOptions{Prefix: offloadFolder, Recursive: true}) {
		if object.Err != nil {
			return nil, object.Err
		}
		uris["s3://"+b.Name+"/"+object.Key] = true
	}
	return uris, ctx.Err()
}

// Page returns a text of ordinary length.
func Page(random *rand.Rand) string { return Text(random, 10+random.IntN(250)) }

// Text returns made-up words, of which a few are common and most are rare.
func Text(random *rand.Rand, words int) string {
	const vocabulary, wordsPerLine = 20_000, 12
	ranks := rand.NewZipf(random, 1.1, 2, vocabulary)
	var text []byte
	for i := range words {
		for rank := ranks.Uint64() + 100; rank > 0; rank /= 50 {
			text = append(text, "bdfgklmnrt"[rank%10], "aeiou"[rank/10%5])
		}
		if (i+1)%wordsPerLine == 0 {
			text = append(text, '\n')
		} else {
			text = append(text, ' ')
		}
	}
	return string(text)
}

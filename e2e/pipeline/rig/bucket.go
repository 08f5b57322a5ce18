package rig

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/e2e/stack"
)

// Bucket is the source, and the truth: it remembers what it was given. It
// bypasses the proxies, and is safe for concurrent use on different documents.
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

// Key returns the object key of a document.
func (b *Bucket) Key(id string) string { return strings.TrimPrefix(id, "s3://"+b.Name+"/") }

// Put creates or replaces a document.
func (b *Bucket) Put(ctx context.Context, id, text string) error {
	options := minio.PutObjectOptions{DisableMultipart: true}
	if _, err := b.client.PutObject(ctx, b.Name, b.Key(id), strings.NewReader(text), int64(len(text)), options); err != nil {
		return fmt.Errorf("put %s: %w", id, err)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.texts[id] = text
	return nil
}

// Remove deletes a document.
func (b *Bucket) Remove(ctx context.Context, id string) error {
	if err := b.client.RemoveObject(ctx, b.Name, b.Key(id), minio.RemoveObjectOptions{}); err != nil {
		return fmt.Errorf("remove %s: %w", id, err)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.texts, id)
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

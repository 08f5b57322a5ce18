// Package memstore keeps large-message payloads in memory, for tests. Its URIs
// start with mem://, and every bucket exists.
package memstore

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/termflow/termflow/pkg/largemsg"
)

// Store is a [largemsg.Store] in memory.
type Store struct {
	mu      sync.RWMutex
	objects map[largemsg.Location]object
}

type object struct {
	largemsg.Object
	data []byte
}

// New returns an empty store.
func New() *Store {
	return &Store{objects: map[largemsg.Location]object{}}
}

// Scheme returns "mem".
func (s *Store) Scheme() string { return "mem" }

// Put implements [largemsg.Store].
func (s *Store) Put(ctx context.Context, at largemsg.Location, body io.Reader, size int64) error {
	var data []byte
	var err error
	if size < 0 {
		data, err = io.ReadAll(body)
	} else {
		data = make([]byte, size)
		_, err = io.ReadFull(body, data)
	}
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.objects[at] = object{largemsg.Object{Key: at.Key, Size: int64(len(data)), Modified: time.Now()}, data}
	return nil
}

// Open implements [largemsg.Store].
func (s *Store) Open(ctx context.Context, at largemsg.Location) (io.ReadCloser, int64, error) {
	o, err := s.get(ctx, at)
	if err != nil {
		return nil, 0, err
	}
	return io.NopCloser(bytes.NewReader(o.data)), o.Size, nil
}

// Stat implements [largemsg.Store].
func (s *Store) Stat(ctx context.Context, at largemsg.Location) (largemsg.Object, error) {
	o, err := s.get(ctx, at)
	return o.Object, err
}

func (s *Store) get(ctx context.Context, at largemsg.Location) (object, error) {
	if err := ctx.Err(); err != nil {
		return object{}, err
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	o, found := s.objects[at]
	if !found {
		return object{}, largemsg.ErrNotFound
	}
	return o, nil
}

// List implements [largemsg.Store].
func (s *Store) List(ctx context.Context, prefix largemsg.Location, visit func(largemsg.Object) error) error {
	s.mu.RLock()
	snapshot := maps.Clone(s.objects)
	s.mu.RUnlock()
	for at, o := range snapshot {
		if ctx.Err() == nil && under(prefix, at) {
			if err := visit(o.Object); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// Delete implements [largemsg.Store].
func (s *Store) Delete(ctx context.Context, bucket string, keys []string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range keys {
		delete(s.objects, largemsg.Location{Bucket: bucket, Key: key})
	}
	return nil
}

// DeletePrefix implements [largemsg.Store].
func (s *Store) DeletePrefix(ctx context.Context, prefix largemsg.Location) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.objects, func(at largemsg.Location, _ object) bool { return under(prefix, at) })
	return nil
}

func under(prefix, at largemsg.Location) bool {
	return at.Bucket == prefix.Bucket && strings.HasPrefix(at.Key, prefix.Key)
}

// Package adaptertest sets the scene for the tests of the client adapters.
package adaptertest

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/pkg/largemsg/memstore"
)

// Topic exists, with one partition, in every [Scene].
const Topic = "books"

// Scene is an in-process broker and a codec whose store can be taken away.
type Scene struct {
	Brokers   []string
	Codec     *largemsg.Codec
	StoreDown atomic.Bool
}

// New starts a scene, and returns a context that ends a test that hangs.
func New(t *testing.T, cfg largemsg.Config) (context.Context, *Scene) {
	t.Helper()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, Topic))
	Check(t, err)
	t.Cleanup(cluster.Close)

	scene := &Scene{Brokers: cluster.ListenAddrs()}
	cfg.Store, cfg.BasePath = flakyStore{memstore.New(), &scene.StoreDown}, "mem://b/"
	scene.Codec, err = largemsg.New(cfg)
	Check(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx, scene
}

// Check ends the test if there is an error.
func Check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var errDown = errors.New("connection refused")

type flakyStore struct {
	largemsg.Store
	down *atomic.Bool
}

func (s flakyStore) Put(ctx context.Context, at largemsg.Location, body io.Reader, size int64) error {
	if s.down.Load() {
		return errDown
	}
	return s.Store.Put(ctx, at, body, size)
}

func (s flakyStore) Open(ctx context.Context, at largemsg.Location) (io.ReadCloser, int64, error) {
	if s.down.Load() {
		return nil, 0, errDown
	}
	return s.Store.Open(ctx, at)
}

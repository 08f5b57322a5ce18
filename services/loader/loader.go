// Package loader reads objects and publishes their documents.
//
// A Scanner compares a listing with the manifest and asks for what differs. The
// owner of an object's partition then looks at the object as it is by now, and
// publishes the difference from what the manifest says it published before. So
// a request may be late, repeated or out of order without harm.
package loader

import (
	"context"
	"sync"
	"time"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/cache"
	"github.com/termflow/termflow/internal/platform/kafka"
)

// cacheMemory is small, since a load writes each entry once and reads few.
const cacheMemory = 12 << 20

// Options tunes the loader.
type Options struct {
	Readers int `flag:"readers" default:"8" min:"1" help:"Objects read at once per partition. More hides S3's latency and uses more memory."`
}

// Instance is the loader in one process.
type Instance struct {
	Pipeline *pipeline.Pipeline
	// Catalog holds the only places that the loader reads, whatever a record names.
	Catalog  *Catalog
	Options  Options
	CacheDir string
	// ScanInterval, if set, has the owner of the first partition scan the catalog, and follow its file events.
	ScanInterval time.Duration
	Scan         ScanOptions
}

// Service loads what is asked for.
func (s *Instance) Service() pipeline.Service {
	return pipeline.Service{Stage: topology.Loader, Work: s.work}
}

func (s *Instance) work(ctx context.Context, stage kafka.Stage, _ settings.Epoch) error {
	p := s.Pipeline
	if err := p.DeadLetters.MigrateDismissals(ctx); err != nil {
		return err
	}
	stage.BatchTime = 2 * time.Second
	claim := cache.Claim{Root: s.CacheDir, Identity: "pipeline " + p.Settings.Definition().GetId(), Memory: cacheMemory}
	return cache.Use(ctx, p.Log, claim, func(c *cache.Cache) error {
		stage.StateDir = c.Dir
		stage.Open = func(ctx context.Context, partition *kafka.Partition) (kafka.Task, error) {
			mirrored, err := openMirror(c.Table(partition.Index, 'm'), p.Settings.Partitions())
			if err != nil {
				return kafka.Task{}, err
			}
			o := &owner{Instance: s, stage: stage, partition: partition, manifest: mirrored, inbox: c.Table(partition.Index, 'i')}
			restore := o.restore
			if partition.OffsetsLost() {
				restore = o.reconcile
			}
			if err := restore(ctx); err != nil {
				return kafka.Task{}, err
			}
			task := kafka.Task{
				Process: o.process, CommitMetadata: o.commitMetadata,
				Redo: func(ctx context.Context, suspects []kafka.Record) error {
					return p.Requests.RedoByReload(ctx, partition, suspects)
				},
			}
			if partition.Index == 0 && s.ScanInterval > 0 {
				task.Close = s.startScanning(ctx)
			}
			return task, nil
		}
		return p.Kafka.Run(ctx, stage)
	})
}

func (s *Instance) startScanning(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var scanning sync.WaitGroup
	scanning.Go(func() {
		NewScanner(s.Pipeline, s.Catalog, s.Scan).Watch(ctx, Schedule{Interval: s.ScanInterval}, s.Catalog.Sources(), nil)
	})
	return func() {
		cancel()
		scanning.Wait()
	}
}

package pipeline_test

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
)

const mib = 1 << 20

func withBudget(t *testing.T, size config.Bytes) *pipeline.Pipeline {
	t.Helper()
	options := config.Defaults[pipeline.Options]()
	options.Payloads.MemoryBudget = size
	p, err := pipeline.New(pipeline.Environment{}, options)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestAClaimWaitsForRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := withBudget(t, 10*mib)
		reserve := func(size int64) chan func() {
			granted := make(chan func(), 1)
			go func() {
				claim := p.Payloads.NewClaim()
				_ = claim.GrowTo(t.Context(), size)
				granted <- claim.Release
			}()
			synctest.Wait()
			return granted
		}
		first, fits, tooMuch, huge, small := reserve(6*mib), reserve(4*mib), reserve(2*mib), reserve(50*mib), reserve(1000)
		want := func(when string, granted ...int) {
			t.Helper()
			synctest.Wait()
			for i, c := range []chan func(){first, fits, tooMuch, huge, small} {
				if len(c) != granted[i] {
					t.Fatalf("%s: reservation %d is granted %d times, want %d", when, i, len(c), granted[i])
				}
			}
		}
		want("while the budget is full", 1, 1, 0, 0, 1)
		(<-first)()
		want("after one release", 0, 1, 1, 0, 1)
		(<-fits)()
		(<-tooMuch)()
		want("once the huge one is alone", 0, 0, 0, 1, 1)
	})
}

func TestClaimsThatGrowTogetherAllFinishAndOnlyOnePassesTheLimit(t *testing.T) {
	const limit, readers = 10 * mib, 16
	for seed := range uint64(50) {
		synctest.Test(t, func(t *testing.T) { // which fails on a deadlock
			p := withBudget(t, limit)
			var (
				mu   sync.Mutex
				held [readers]int64
				all  sync.WaitGroup
			)
			note := func(reader int, size int64) {
				mu.Lock()
				defer mu.Unlock()
				held[reader] = size
				var sum, largest int64
				for _, size := range held {
					sum, largest = sum+size, max(largest, size)
				}
				if sum-largest > limit {
					t.Errorf("seed %d: the claims hold %v", seed, held)
				}
			}
			for reader := range readers {
				all.Go(func() {
					random, claim := rand.New(rand.NewPCG(seed, uint64(reader))), p.Payloads.NewClaim()
					ctx, cancel := context.WithCancel(t.Context())
					defer cancel()
					if reader%4 == 0 { // some give up while they wait
						time.AfterFunc(time.Duration(random.IntN(100))*time.Second, cancel)
					}
					for size := int64(mib); size < 20*mib && claim.GrowTo(ctx, size) == nil; size += random.Int64N(8 * mib) {
						note(reader, size)
						time.Sleep(time.Duration(random.IntN(5)) * time.Second)
					}
					note(reader, 0)
					claim.Release()
				})
			}
			all.Wait()
			if !kafkatest.BudgetHasRoom(p, limit) {
				t.Errorf("seed %d: part of the budget was never given back", seed)
			}
		})
	}
}

func TestWithPayloadHoldsTheBudgetWhileThePayloadIsInUse(t *testing.T) {
	t.Parallel()
	broker := kafkatest.NewBroker(t)
	broker.Pipeline.Payloads.MemoryBudget = 4 * mib
	ctx, p := kafkatest.Context(t), broker.CreatePipeline(nil)
	record := kafka.Record{Topic: p.Topic(topology.Documents), Key: []byte("a")}
	err := p.Payloads.Set(ctx, &record, bytes.Repeat([]byte("x"), 3*mib))
	err = errors.Join(err, p.Payloads.With(ctx, record, func([]byte) error {
		if kafkatest.BudgetHasRoom(p, 2*mib) {
			t.Error("a payload of 3 MiB left room for 2 MiB in a budget of 4")
		}
		return nil
	}))
	if err != nil || !kafkatest.BudgetHasRoom(p, 4*mib) {
		t.Errorf("the budget was not given back, or %v", err)
	}
}

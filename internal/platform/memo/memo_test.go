package memo_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/termflow/termflow/internal/platform/memo"
)

// asker puts questions whose answer is their version, takes 100 bytes and needs some time.
type asker struct {
	*testing.T
	cache            *memo.Cache
	takes            time.Duration
	started, running atomic.Int64
}

func withAsker(t *testing.T, takes time.Duration, test func(*asker)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		t.Helper()
		a := &asker{T: t, cache: memo.New(350), takes: takes}
		test(a)
		a.cache.Close()
		a.equal("running after Close", a.running.Load(), int64(0))
	})
}

func (a *asker) ask(key, version string, timeout time.Duration) (memo.Answer, error) {
	ctx, cancel := context.WithTimeout(a.Context(), timeout)
	defer cancel()
	return a.cache.Answer(ctx, memo.Question{Key: key, Version: version, Compute: func(ctx context.Context) (any, int64, error) {
		a.started.Add(1)
		a.running.Add(1)
		defer a.running.Add(-1)
		select {
		case <-time.After(a.takes):
			return version, 100, nil
		case <-ctx.Done():
			return nil, 0, ctx.Err()
		}
	}})
}

func (a *asker) equal(what string, got, want any) {
	a.Helper()
	if got != want {
		a.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (a *asker) gets(key, version string) {
	a.Helper()
	answer, err := a.ask(key, version, time.Hour)
	a.equal("the answer to "+key, [3]any{answer.Value, answer.Stale, err}, [3]any{version, false, nil})
}

func (a *asker) timesOut(key string) {
	a.Helper()
	_, err := a.ask(key, "v1", time.Second)
	a.equal("the error of "+key, err, context.DeadlineExceeded)
}

func TestAVersionIsComputedOnce(t *testing.T) {
	withAsker(t, time.Minute, func(a *asker) {
		var askers sync.WaitGroup
		for range 5 {
			askers.Go(func() { a.gets("k", "v1") })
		}
		time.Sleep(time.Second)
		a.gets("k", "v2") // which the computation under way cannot answer
		askers.Wait()
		a.gets("k", "v2")
		a.equal("computations", a.started.Load(), int64(2))
		a.gets("k", "")
		a.gets("k", "")
		a.equal("with two of an unknown version", a.started.Load(), int64(4))
	})
}

func TestOnlyTwoComputationsOutliveTheirAskers(t *testing.T) {
	withAsker(t, time.Minute, func(a *asker) {
		a.timesOut("a")
		a.timesOut("b")
		var patient sync.WaitGroup
		patient.Go(func() {
			time.Sleep(time.Millisecond)
			a.gets("c", "v1") // joins one that ends with its first asker, and starts another
		})
		a.timesOut("c")
		patient.Wait()
		a.equal("given before anyone has had it", a.cache.Given("a"), nil)
		a.gets("a", "v1")
		a.gets("b", "v1")
		a.equal("computations", a.started.Load(), int64(4))
		a.timesOut("left running")
	})
}

func TestAnEndlessComputationIsGivenUp(t *testing.T) {
	withAsker(t, 24*time.Hour, func(a *asker) {
		a.timesOut("k")
		time.Sleep(16 * time.Minute)
		a.equal("running", a.running.Load(), int64(0))
	})
}

func TestAnEarlierAnswerStandsInForALateOne(t *testing.T) {
	withAsker(t, time.Minute, func(a *asker) {
		a.gets("k", "v1")
		answer, err := a.ask("k", "v2", 30*time.Second)
		a.equal("the answer", [3]any{answer.Value, answer.Stale, err}, [3]any{"v1", true, nil})
		time.Sleep(time.Hour)
		a.equal("given while the next is unasked for", a.cache.Given("k"), "v1")
		a.gets("k", "v2")
		a.equal("given then", a.cache.Given("k"), "v2")
		a.equal("computations", a.started.Load(), int64(2))
	})
}

func TestTheLeastRecentlyUsedGo(t *testing.T) {
	withAsker(t, time.Second, func(a *asker) {
		for _, key := range []string{"a", "b", "c", "a", "d"} {
			a.gets(key, "v1")
		}
		a.equal("kept", [4]any{a.cache.Given("a"), a.cache.Given("b"), a.cache.Given("c"), a.cache.Given("d")}, [4]any{"v1", nil, "v1", "v1"})
		a.cache = memo.New(1)
		for _, key := range []string{"a", "b", "c"} {
			a.gets(key, "v1")
		}
		a.equal("kept without room", [3]any{a.cache.Given("a"), a.cache.Given("b"), a.cache.Given("c")}, [3]any{nil, "v1", "v1"})
	})
}

func TestAFailureIsNotKept(t *testing.T) {
	withAsker(t, time.Second, func(a *asker) {
		failure := errors.New("the index is away")
		_, err := a.cache.Answer(a.Context(), memo.Question{Key: "k", Version: "v1", Compute: func(context.Context) (any, int64, error) { return nil, 0, failure }})
		a.equal("the error", err, failure)
		a.gets("k", "v1")
	})
}

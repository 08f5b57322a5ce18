package retry_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/platform/silence"
)

var errAway = errors.New("away")

func TestOutageIsWaitedOutAndReportedMeanwhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, back := retry.New(zap.NewNop(), nil), time.Now().Add(time.Hour)
		done := make(chan error)
		go func() {
			done <- r.Do(t.Context(), "work", func() error {
				if time.Now().Before(back) {
					return errAway
				}
				return nil
			})
		}()
		time.Sleep(time.Second)
		if err := r.Trouble(); err != nil {
			t.Errorf("a hiccup already counts as trouble: %v", err)
		}
		time.Sleep(time.Minute)
		if err := r.Trouble(); !errors.Is(err, errAway) {
			t.Errorf("trouble during the outage: %v", err)
		}
		if err := <-done; err != nil || r.Trouble() != nil || time.Since(back) > 5*time.Second {
			t.Errorf("after the outage: %v, trouble %v, %s late", err, r.Trouble(), time.Since(back))
		}
	})
}

func TestPatienceRunsOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, began := retry.New(zap.NewNop(), nil), time.Now()
		err := r.Do(retry.WithPatience(t.Context(), 3*time.Second), "work", func() error { return errAway })
		if !errors.Is(err, errAway) || err.Error() != "cannot work: away" || time.Since(began) > 3*time.Second {
			t.Errorf("got %v after %s", err, time.Since(began))
		}
	})
}

func TestPermanentErrorIsNotRetried(t *testing.T) {
	attempts := 0
	err := retry.New(zap.NewNop(), nil).Do(t.Context(), "work", func() error {
		attempts++
		return retry.Permanent(errAway)
	})
	if !errors.Is(err, errAway) || attempts != 1 {
		t.Errorf("got %v after %d attempts", err, attempts)
	}
}

func TestCancellingEndsTheWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if err := retry.New(zap.NewNop(), nil).Do(ctx, "work", func() error { return errAway }); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}

func TestOnlyAServiceWaitsForASilentServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// attempts counts those of an operation whose tenth succeeds.
		attempts := func(patience time.Duration, failure error) (count int) {
			_ = retry.New(zap.NewNop(), nil).Do(retry.WithPatience(t.Context(), patience), "write", func() error {
				if count++; count < 10 {
					return failure
				}
				return nil
			})
			return count
		}
		for patience, want := range map[time.Duration]int{retry.Forever: 10, time.Hour: 1, retry.UntilSilent: 1} {
			if outage, silent := attempts(patience, errAway), attempts(patience, silence.ErrSilent); outage != 10 || silent != want {
				t.Errorf("with a patience of %s, an outage took %d attempts and a silence %d", patience, outage, silent)
			}
		}
	})
}

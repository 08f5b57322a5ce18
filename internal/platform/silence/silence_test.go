package silence_test

import (
	"errors"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/termflow/termflow/internal/platform/silence"
)

// answering returns a connection whose server sends a byte after each of the pauses.
func answering(t *testing.T, pauses ...time.Duration) net.Conn {
	t.Helper()
	client, server := net.Pipe()
	go func() {
		for _, pause := range pauses {
			select {
			case <-time.After(pause):
				_, _ = server.Write([]byte{0})
			case <-t.Context().Done():
			}
		}
	}()
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// read returns how long it took to get the bytes, or to fail.
func read(conn net.Conn, bytes int) (time.Duration, error) {
	began := time.Now()
	_, err := io.ReadFull(conn, make([]byte, bytes))
	return time.Since(began), err
}

func TestTheLimitRisesForASlowServerAndFallsAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		watch := silence.NewWatch(silence.Limit)
		for _, c := range []struct{ rest, want int }{{0, 7}, {3, 14}, {3, 28}, {3, 28}, {61, 7}} {
			time.Sleep(time.Duration(c.rest) * time.Second)
			if took, err := read(watch.Conn(answering(t)), 1); !errors.Is(err, silence.ErrSilent) || took != time.Duration(c.want)*time.Second {
				t.Errorf("got %v after %s, want silence after %d s", err, took, c.want)
			}
		}
	})
}

func TestBytesThatTrickleAreNoSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const pause = silence.Limit - time.Second
		conn := silence.NewWatch(silence.Limit).Conn(answering(t, pause, pause, pause, time.Hour))
		if _, err := read(conn, 3); err != nil {
			t.Error(err)
		}
		time.Sleep(2 * time.Hour) // nothing is due meanwhile
		if _, err := read(conn, 1); err != nil {
			t.Error(err)
		}
	})
}

func TestAServerThatIsSilentToEveryoneEndsEveryWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		watch := silence.NewWatch(silence.Limit)
		go func() { _, _ = read(watch.Conn(answering(t)), 1) }()
		time.Sleep(5 * time.Second)
		if took, err := read(watch.HeldConn(answering(t)), 1); !errors.Is(err, silence.ErrSilent) || took > 3*time.Second {
			t.Errorf("got %v after %s", err, took)
		}
		if watch.Down() == nil {
			t.Error("a new request would wait all over again")
		}
		if time.Sleep(3 * time.Second); watch.Down() != nil {
			t.Error("the server gets no new chance")
		}
	})
}

func TestOneLostConnectionSparesTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		watch := silence.NewWatch(silence.Limit)
		go func() { _, _ = read(watch.Conn(answering(t, 5*time.Second)), 1) }()
		go func() {
			if _, err := read(watch.Conn(answering(t)), 1); !errors.Is(err, silence.ErrSilent) {
				t.Errorf("the lost one: %v", err)
			}
		}()
		if _, err := read(watch.HeldConn(answering(t, time.Minute)), 1); err != nil {
			t.Errorf("the one that was rightly held: %v", err)
		}
	})
}

func TestACallersOwnDeadlineDoesNotRestartTheCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const own = 5*time.Second + time.Millisecond
		watch := silence.NewWatch(silence.Limit)
		hasty := watch.Conn(answering(t))
		_ = hasty.SetDeadline(time.Now().Add(own))
		first, _ := read(hasty, 1)
		if second, err := read(watch.Conn(answering(t)), 1); !errors.Is(err, silence.ErrSilent) || first+second > silence.Limit+time.Second {
			t.Errorf("got %v after %s and %s", err, first, second)
		}
	})
}

package kafka_test

import (
	"errors"
	"net"
	"os"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
)

// listHungBrokerFirst adds an address whose kernel accepts connections that nobody answers.
func (r *rig) listHungBrokerFirst() {
	r.t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.must(err)
	r.t.Cleanup(func() { _ = listener.Close() })
	r.Stream.Brokers = append([]string{listener.Addr().String()}, r.Stream.Brokers...)
}

func TestAStageJoinsItsGroupPastAHungBroker(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.produce("in", "a")
	r.listHungBrokerFirst()
	kafkatest.Go(t, new(copier).run(r.Connect(nil).Kafka))
	kafkatest.Eventually(t, "the record is copied", func() bool { return r.committed("in") == 1 })
}

func TestAStageGivesUpOnALoginThatIsNeverAnswered(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.listHungBrokerFirst()
	r.Stream.Brokers = r.Stream.Brokers[:1]
	r.Stream.SASL, r.Stream.Username, r.Stream.Password = "plain", "user", config.NewSecret("password")
	env := r.Connect(nil)
	if err := new(copier).run(env.Kafka)(retry.WithPatience(kafkatest.Context(t), time.Millisecond)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("got %v, want a timeout", err)
	}
}

func TestAnImpatientClientGetsPastAHungBroker(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.listHungBrokerFirst()
	const clients = 16 // each starts with a broker chosen at random
	outcomes := make(chan error, clients)
	for range clients {
		env := r.Connect(nil)
		go func() {
			_, err := env.Kafka.Describe(retry.WithPatience(t.Context(), time.Millisecond), "in")
			outcomes <- err
		}()
	}
	for range clients {
		r.must(<-outcomes)
	}
}

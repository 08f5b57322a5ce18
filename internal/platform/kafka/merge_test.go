package kafka_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
)

// produceAt writes each record in a batch of its own, so many minutes after a day ago.
func (r *rig) produceAt(topic string, minutes ...int) {
	r.t.Helper()
	for _, minute := range minutes {
		at := time.Now().Add(time.Duration(minute-24*60) * time.Minute)
		r.must(r.client.Produce(kafkatest.Context(r.t), []kafka.Record{{Topic: topic, Time: at, Key: fmt.Append(nil, minute), Value: []byte("v")}}))
	}
}

func TestInputsAreMergedByTimeThoughOneIsSlowToFetch(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.produceAt("in", 1, 4, 3, 7, 8, 9)
	r.produceAt("out", 9999, 2, 5, 6)
	r.ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if fetch, _ := request.(*kmsg.FetchRequest); fetch.Topics[0].Topic == "out" {
			r.SleepControl(func() { time.Sleep(20 * time.Millisecond) })
		}
		return nil, nil, false
	})
	var order []string
	done := errors.New("all have come")
	open := func(context.Context, *kafka.Partition) (kafka.Task, error) {
		return kafka.Task{Process: func(_ context.Context, records []kafka.Record) error {
			order = append(order, keysOf(records)...)
			if len(order) == 10 {
				return done
			}
			return nil
		}}, nil
	}
	err := r.client.Run(kafkatest.Context(t), kafka.Stage{Group: "merger", Inputs: []string{"in", "out"}, InTimeOrder: true, FetchBytes: 1, Open: open})
	if got := strings.Join(order, " "); !errors.Is(err, done) || got != "9999 1 2 4 3 5 6 7 8 9" {
		t.Errorf("got %s, and %v", got, err)
	}
}

func TestOffsetSinceMissesNoRecordThatCameOutOfOrder(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.produceAt("in", 10, 30, 20, 40)
	for minute, want := range map[int]int64{-99_999_999: 0, 15: 1, 35: 3, 45: 4} {
		got, err := r.client.OffsetSince(kafkatest.Context(t), "in", 0, time.Now().Add(time.Duration(minute-24*60)*time.Minute))
		if got != want || err != nil {
			t.Errorf("since minute %d: offset %d and %v, want %d", minute, got, err, want)
		}
	}
}

package kafka_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/termflow/termflow/internal/platform/silence"
)

func TestAWriteWaitsForSlowReplicas(t *testing.T) {
	t.Parallel()
	const replication = 3 * time.Second
	r := newRig(t)
	allowed := make(chan time.Duration, 1)
	r.ControlKey(int16(kmsg.Produce), func(request kmsg.Request) (kmsg.Response, error, bool) {
		write, _ := request.(*kmsg.ProduceRequest)
		allowed <- time.Duration(write.TimeoutMillis) * time.Millisecond
		response, _ := request.ResponseKind().(*kmsg.ProduceResponse)
		response.Topics = []kmsg.ProduceResponseTopic{{
			Topic: "in", Partitions: []kmsg.ProduceResponseTopicPartition{{ErrorCode: kerr.RequestTimedOut.Code}},
		}}
		return response, nil, true
	})
	r.produce("in", "a")
	if wait := <-allowed; wait < replication || wait >= silence.Limit {
		t.Errorf("the broker may wait %s for its replicas, want from %s to under %s", wait, replication, silence.Limit)
	}
	if got := r.keys("in"); got != "a" {
		t.Errorf("after a timeout and a retry, the topic holds %q", got)
	}
}

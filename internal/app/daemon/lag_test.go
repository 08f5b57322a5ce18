package daemon_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/termflow/termflow/internal/app/daemon"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/observe"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

func TestTheLagCountsEveryLiveEpoch(t *testing.T) {
	t.Parallel()
	ctx, broker := kafkatest.Context(t), kafkatest.NewBroker(t)
	p := broker.CreatePipeline(nil)
	server := observe.NewServer(observe.OpsOptions{}, observe.NewRegistry(), p.Ready, p.Log)
	daemon.Process{Pipeline: p, Ops: server}.ServeLag(topology.TFIDF)
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	op.Must(t, err)
	kafkatest.Go(t, func(ctx context.Context) error { return server.Serve(ctx, listener) })
	expect := func(want string) {
		t.Helper()
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+listener.Addr().String()+"/v1/lag", http.NoBody)
		op.Must(t, err)
		response, err := http.DefaultClient.Do(request)
		op.Must(t, err)
		defer response.Body.Close()
		if got, _ := io.ReadAll(response.Body); string(got) != want+"\n" {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	vector := func(epoch int) kafka.Record {
		return kafka.Record{Topic: p.EpochTopic(epoch, topology.TermCounts), Key: []byte("a")}
	}

	expect(`{"lag":0}`)
	op.Must(t, p.Settings.Begin(ctx, &pb.Analysis{}))
	_, err = p.Settings.BeginRebuild(ctx, &pb.Analysis{}, nil)
	op.Must(t, err)
	op.Must(t, p.Kafka.Produce(ctx, []kafka.Record{vector(1), vector(2), vector(2)}))
	// One reading fails, as it does while a new topic has no leader.
	broker.ControlKey(int16(kmsg.ListOffsets), func(kmsg.Request) (kmsg.Response, error, bool) { return nil, io.EOF, true })
	expect(`{"lag":3}`)
	op.Must(t, p.Settings.Promote(ctx, 2))
	expect(`{"lag":2}`)
}

package kafka

import (
	"context"
	"io"
	"net"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/createtopics"
	"github.com/segmentio/kafka-go/protocol/produce"

	"github.com/termflow/termflow/internal/platform/silence"
)

// replicationWait is how long a leader may wait for its replicas. A write that
// times out stays in the log, so each retry adds a copy and slows them further.
// It is as long as it can be without passing for silence.
const replicationWait = silence.Limit - 2*time.Second

// transport changes two requests in ways that kafka-go has no option for.
type transport struct{ *kafkago.Transport }

func (t transport) RoundTrip(ctx context.Context, address net.Addr, request protocol.Message) (protocol.Message, error) {
	switch request := request.(type) {
	case *produce.Request:
		// kafka-go asks for 500 ms, unless the whole request is given that deadline too.
		request.Timeout = int32(replicationWait.Milliseconds())
	case *createtopics.Request:
		if request.ValidateOnly {
			exchange := &validation{Request: request}
			if _, err := t.Transport.RoundTrip(ctx, address, exchange); err != nil {
				return nil, err
			}
			return exchange.response, nil
		}
	}
	return t.Transport.RoundTrip(ctx, address, request)
}

// validation is a request that only validates new topics. It hides the answer
// from kafka-go's transport, which would wait for those topics to appear.
type validation struct {
	*createtopics.Request

	version  int16
	response protocol.Message
}

func (v *validation) Prepare(version int16) { v.version = version }

func (*validation) Required(map[protocol.ApiKey]int16) bool { return true }

func (v *validation) RawExchange(conn io.ReadWriter) (_ protocol.Message, err error) {
	v.response, err = protocol.RoundTrip(conn, v.version, 0, clientID, v.Request)
	return v, err
}

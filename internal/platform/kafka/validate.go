package kafka

import (
	"context"
	"io"
	"net"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/createtopics"
)

// validator sends requests that only validate new topics. It hides the answer
// from kafka-go's transport, which would wait for those topics to appear.
type validator struct{ transport *kafkago.Transport }

func (v validator) RoundTrip(ctx context.Context, addr net.Addr, request protocol.Message) (protocol.Message, error) {
	create, _ := request.(*createtopics.Request)
	exchange := &validation{Request: create}
	if _, err := v.transport.RoundTrip(ctx, addr, exchange); err != nil {
		return nil, err
	}
	return exchange.response, nil
}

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

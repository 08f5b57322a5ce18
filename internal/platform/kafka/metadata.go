package kafka

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Cluster is a fresh view of the brokers and some topics.
type Cluster struct {
	Brokers int
	Topics  map[string]Topic // only those that exist
}

// Topic describes an existing topic.
type Topic struct {
	// ID changes when the topic is recreated. Brokers before 2.8 leave it empty.
	ID         string
	Partitions int
	rights     Rights
}

// Describe asks the cluster about the named topics, or about all if none is named.
func (c *Client) Describe(ctx context.Context, topics ...string) (Cluster, error) {
	var request kmsg.MetadataRequest
	for _, name := range topics {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	return c.describe(ctx, request)
}

// Require describes a topic that must exist. If it does not, the error ends with the advice.
func (c *Client) Require(ctx context.Context, name, advice string) (Topic, error) {
	cluster, err := c.Describe(ctx, name)
	topic, exists := cluster.Topics[name]
	if err == nil && !exists {
		err = fmt.Errorf("topic %s %s", name, advice)
	}
	return topic, err
}

// describe sends the request in the newest version that both sides know.
func (c *Client) describe(ctx context.Context, request kmsg.MetadataRequest) (cluster Cluster, err error) {
	const newestUsed = 12
	err = c.do(ctx, "reach Kafka", func(ctx context.Context) error {
		versions, err := c.kafka.ApiVersions(ctx, &kafkago.ApiVersionsRequest{})
		if err != nil {
			return err
		}
		i := slices.IndexFunc(versions.ApiKeys, func(api kafkago.ApiVersionsResponseApiKey) bool { return api.ApiKey == int(protocol.Metadata) })
		if i < 0 {
			return errors.New("the server does not answer as a Kafka broker")
		}
		request.Version = int16(min(versions.ApiKeys[i].MaxVersion, newestUsed))
		exchange, err := send[*metadataExchange](ctx, c, &metadataExchange{request: request})
		if err == nil {
			cluster, err = clusterOf(&exchange.response)
		}
		return err
	})
	return cluster, err
}

func clusterOf(response *kmsg.MetadataResponse) (Cluster, error) {
	cluster := Cluster{Brokers: len(response.Brokers), Topics: map[string]Topic{}}
	for _, topic := range response.Topics {
		err := codeError(topic.ErrorCode)
		if topic.Topic == nil || errors.Is(err, kafkago.UnknownTopicOrPartition) {
			continue
		}
		if err != nil {
			return Cluster{}, fmt.Errorf("topic %s: %w", *topic.Topic, err)
		}
		found := Topic{Partitions: len(topic.Partitions), rights: Rights(topic.AuthorizedOperations)}
		if topic.TopicID != [16]byte{} {
			found.ID = hex.EncodeToString(topic.TopicID[:])
		}
		cluster.Topics[*topic.Topic] = found
	}
	return cluster, nil
}

// metadataExchange sends a metadata request over a kafka-go connection.
// kafka-go's own is answered from a cache, and is too old to carry topic ids.
type metadataExchange struct {
	request  kmsg.MetadataRequest
	response kmsg.MetadataResponse
}

func (*metadataExchange) ApiKey() protocol.ApiKey { return protocol.Metadata } //nolint:revive // kafka-go's spelling

func (*metadataExchange) Required(map[protocol.ApiKey]int16) bool { return true }

func (e *metadataExchange) RawExchange(conn io.ReadWriter) (protocol.Message, error) {
	const correlationBytes, largestResponse = 4, 256 << 20
	formatter := kmsg.NewRequestFormatter(kmsg.FormatterClientID(clientID))
	if _, err := conn.Write(formatter.AppendRequest(nil, &e.request, 0)); err != nil {
		return nil, err
	}
	var size uint32
	if err := binary.Read(conn, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	header := uint32(correlationBytes)
	if e.request.IsFlexible() {
		header++ // an empty list of tagged fields
	}
	if size < header || size > largestResponse {
		return nil, fmt.Errorf("a metadata response of %d bytes", size)
	}
	frame := make([]byte, size)
	if _, err := io.ReadFull(conn, frame); err != nil {
		return nil, err
	}
	e.response.Version = e.request.Version
	return e, e.response.ReadFrom(frame[header:])
}

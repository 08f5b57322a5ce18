package kafkago_test

import (
	"context"
	"fmt"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/pkg/largemsg/kafkago"
	"github.com/termflow/termflow/pkg/largemsg/memstore"
)

func Example() {
	cluster := kfake.MustCluster(kfake.SeedTopics(1, "books")) // stands in for Kafka
	defer cluster.Close()
	ctx, brokers := context.Background(), cluster.ListenAddrs()

	codec, err := largemsg.New(largemsg.Config{Store: memstore.New(), BasePath: "mem://bucket/", RecordLimit: largemsg.DefaultRecordLimit})
	if err != nil {
		panic(err)
	}
	writer := kafkago.NewWriter(&kafka.Writer{Addr: kafka.TCP(brokers...), Topic: "books", RequiredAcks: kafka.RequireAll, BatchTimeout: time.Millisecond}, codec)
	defer writer.Close()
	reader := kafkago.NewReader(kafka.NewReader(kafka.ReaderConfig{Brokers: brokers, Topic: "books", MaxWait: time.Second}), codec)
	defer reader.Close()

	if err := writer.WriteMessages(ctx, kafka.Message{Value: make([]byte, 20_000_000)}); err != nil {
		panic(err)
	}
	message, err := reader.ReadMessage(ctx)
	fmt.Println(len(message.Value), err)
	// Output: 20000000 <nil>
}

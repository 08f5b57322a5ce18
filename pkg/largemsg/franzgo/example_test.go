package franzgo_test

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/pkg/largemsg/franzgo"
	"github.com/termflow/termflow/pkg/largemsg/memstore"
)

func Example() {
	cluster := kfake.MustCluster(kfake.SeedTopics(1, "books")) // stands in for Kafka
	defer cluster.Close()
	ctx := context.Background()

	codec, err := largemsg.New(largemsg.Config{Store: memstore.New(), BasePath: "mem://bucket/", RecordLimit: franzgo.DefaultRecordLimit})
	if err != nil {
		panic(err)
	}
	plain, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.DefaultProduceTopic("books"), kgo.ConsumeTopics("books"))
	if err != nil {
		panic(err)
	}
	client := franzgo.Wrap(plain, codec)
	defer client.Close()

	if err := client.ProduceSync(ctx, kgo.SliceRecord(make([]byte, 20_000_000))).FirstErr(); err != nil {
		panic(err)
	}
	client.PollRecords(ctx, 10).EachRecord(func(r *kgo.Record) { fmt.Println(len(r.Value)) })
	// Output: 20000000
}

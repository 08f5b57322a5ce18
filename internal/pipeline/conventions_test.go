package pipeline_test

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
)

func TestThreeBrokersGiveThreeReplicasWithTwoInSync(t *testing.T) {
	t.Parallel()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(3))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	broker := kafkatest.NewBroker(t)
	broker.Stream.Brokers = cluster.ListenAddrs()
	p := broker.CreatePipeline(nil)
	names := topology.TopicNames(p.Settings.Topics())
	configs, err := p.Kafka.TopicConfigs(kafkatest.Context(t), names)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		if replicas, inSync := cluster.TopicInfo(name).NumReplicas, configs[name]["min.insync.replicas"]; replicas != 3 || inSync != "2" {
			t.Errorf("%s has %d replicas, %s of them in sync", name, replicas, inSync)
		}
	}
}

func TestPreCreatedTopicsNeedNoRightToCreate(t *testing.T) {
	t.Parallel()
	broker := kafkatest.NewBroker(t)
	p := broker.NewPipeline(nil)
	var specs []kafka.TopicSpec
	for _, topic := range p.SharedTopics() {
		specs = append(specs, p.Spec(topic, 5, 1))
	}
	if err := p.Kafka.CreateTopics(kafkatest.Context(t), specs); err != nil {
		t.Fatal(err)
	}
	broker.ControlKey(kmsg.CreateTopics.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		t.Error("the pipeline asked to create a topic")
		return nil, nil, false
	})
	if partitions := broker.CreatePipeline(nil).Settings.Partitions(); partitions != 5 {
		t.Errorf("the pipeline has %d partitions, not those of its topics", partitions)
	}
}

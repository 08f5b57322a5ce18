package stack

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"
)

func TestSharedBrokerKeepsTheDefaultSizeLimit(t *testing.T) {
	brokers, topic := Servers(t).Brokers, Prefix(t)
	createTopic(t, brokers, topic, nil)
	eventually(t, func() error { return produce(t.Context(), brokers, topic, strings.Repeat("x", 1_000_000)) })

	err := produce(t.Context(), brokers, topic, strings.Repeat("x", 1_050_000))
	if !errors.Is(err, kafka.MessageSizeTooLarge) {
		t.Fatalf("a record over the default limit gave %v", err)
	}
}

func TestSharedBrokerCompactsWhenATopicAsks(t *testing.T) {
	brokers, topic := Servers(t).Brokers, Prefix(t)
	createTopic(t, brokers, topic, []kafka.ConfigEntry{
		{ConfigName: "cleanup.policy", ConfigValue: "compact"},
		{ConfigName: "segment.ms", ConfigValue: "100"},
		{ConfigName: "min.cleanable.dirty.ratio", ConfigValue: "0"},
	})
	eventually(t, func() error { return produce(t.Context(), brokers, topic, "old") })
	eventually(t, func() error {
		// Only a write rolls the segment, and only a rolled segment is compacted.
		if err := produce(t.Context(), brokers, topic, "new"); err != nil {
			return err
		}
		values, err := consume(t.Context(), brokers, topic)
		if err != nil || len(values) == 0 || values[0] != "new" {
			return errors.Join(fmt.Errorf("the topic holds %q", values), err)
		}
		return nil
	})
}

func TestClusterOutlivesItsLeader(t *testing.T) {
	cluster := NewKafkaCluster(t)
	const topic = "replicated"
	createTopic(t, cluster.Brokers, topic, nil)
	eventually(t, func() error { return produce(t.Context(), cluster.Brokers, topic, "before") })
	leader := partitionOf(t, cluster.Brokers, topic).Leader.ID
	survivors := slices.Delete(slices.Clone(cluster.Brokers), leader, leader+1)

	cluster.Kill(leader)
	if err := produce(t.Context(), cluster.Brokers[leader:leader+1], topic, "lost"); err == nil {
		t.Fatal("the killed broker still answers")
	}
	// A new leader takes a controller, so this also shows that the quorum held.
	eventually(t, func() error { return produce(t.Context(), survivors, topic, "during") })

	must(t, cluster.Restart(t.Context(), leader))
	if inSync := partitionOf(t, cluster.Brokers[leader:leader+1], topic).Isr; len(inSync) != 3 {
		t.Errorf("in sync after the restart: %v, want all three", inSync)
	}
	values, err := consume(t.Context(), cluster.Brokers, topic)
	must(t, err)
	if got := slices.Compact(values); !slices.Equal(got, []string{"before", "during"}) {
		t.Errorf("the topic holds %q", got)
	}
}

func TestSecureKafkaAdmitsOnlyTheRightCredentials(t *testing.T) {
	k, otherCA := NewSecureKafka(t), NewCA(t)
	trusting := k.CA.ClientConfig()
	certifiedBy := func(ca *CA) *tls.Config {
		config := k.CA.ClientConfig()
		config.Certificates = []tls.Certificate{ca.Issue(t, "client").TLS}
		return config
	}
	scramWith := func(algorithm scram.Algorithm, password string) sasl.Mechanism {
		mechanism, err := scram.Mechanism(algorithm, k.User, password)
		must(t, err)
		return mechanism
	}

	for _, c := range []struct {
		name     string
		listener string
		tls      *tls.Config
		sasl     sasl.Mechanism
		admitted bool
	}{
		{"TLS", k.TLS, trusting, nil, true},
		{"TLS, wrong CA", k.TLS, otherCA.ClientConfig(), nil, false},
		{"PLAIN", k.SASL, trusting, plain.Mechanism{Username: k.User, Password: k.Password}, true},
		{"PLAIN, wrong password", k.SASL, trusting, plain.Mechanism{Username: k.User, Password: "wrong"}, false},
		{"SCRAM-SHA-256", k.SASL, trusting, scramWith(scram.SHA256, k.Password), true},
		{"SCRAM-SHA-512", k.SASL, trusting, scramWith(scram.SHA512, k.Password), true},
		{"SCRAM, wrong password", k.SASL, trusting, scramWith(scram.SHA512, "wrong"), false},
		{"SASL left out", k.SASL, trusting, nil, false},
		{"mutual TLS", k.MutualTLS, certifiedBy(k.CA), nil, true},
		{"mutual TLS, other issuer", k.MutualTLS, certifiedBy(otherCA), nil, false},
		{"mutual TLS, no certificate", k.MutualTLS, trusting, nil, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			transport := &kafka.Transport{TLS: c.tls, SASL: c.sasl, DialTimeout: time.Minute}
			defer transport.CloseIdleConnections()
			client := &kafka.Client{Addr: kafka.TCP(c.listener), Transport: transport, Timeout: time.Minute}
			if _, err := client.Metadata(t.Context(), &kafka.MetadataRequest{}); (err == nil) != c.admitted {
				t.Errorf("admitted should be %t, and the error is %v", c.admitted, err)
			}
		})
	}
}

// createTopic makes a topic of one partition with the cluster's default replication.
func createTopic(t *testing.T, brokers []string, topic string, settings []kafka.ConfigEntry) {
	t.Helper()
	client, closeClient := kafkaClient(brokers...)
	defer closeClient()
	reply, err := client.CreateTopics(t.Context(), &kafka.CreateTopicsRequest{
		Topics: []kafka.TopicConfig{{Topic: topic, NumPartitions: 1, ReplicationFactor: -1, ConfigEntries: settings}},
	})
	must(t, err)
	must(t, reply.Errors[topic])
}

func partitionOf(t *testing.T, brokers []string, topic string) (partition kafka.Partition) {
	t.Helper()
	eventually(t, func() error {
		client, closeClient := kafkaClient(brokers...)
		defer closeClient()
		metadata, err := client.Metadata(t.Context(), &kafka.MetadataRequest{Topics: []string{topic}})
		if err != nil {
			return err
		}
		if err := metadata.Topics[0].Error; err != nil {
			return err
		}
		partition = metadata.Topics[0].Partitions[0]
		return nil
	})
	return partition
}

func produce(ctx context.Context, brokers []string, topic, value string) error {
	client, closeClient := kafkaClient(brokers...)
	defer closeClient()
	reply, err := client.Produce(ctx, &kafka.ProduceRequest{
		Topic:        topic,
		RequiredAcks: kafka.RequireAll,
		Records: kafka.NewRecordReader(kafka.Record{
			Time: time.Now(), Key: kafka.NewBytes([]byte("same key")), Value: kafka.NewBytes([]byte(value)),
		}),
	})
	if err != nil {
		return err
	}
	return reply.Error
}

// consume returns the values in the first log segment that has any.
func consume(ctx context.Context, brokers []string, topic string) ([]string, error) {
	client, closeClient := kafkaClient(brokers...)
	defer closeClient()
	reply, err := client.Fetch(ctx, &kafka.FetchRequest{Topic: topic, MaxBytes: 1 << 20, MaxWait: time.Second})
	if err != nil {
		return nil, err
	}
	var values []string
	for {
		record, err := reply.Records.ReadRecord()
		if errors.Is(err, io.EOF) {
			return values, reply.Error
		} else if err != nil {
			return nil, err
		}
		value, err := kafka.ReadAll(record.Value)
		if err != nil {
			return nil, err
		}
		values = append(values, string(value))
	}
}

func eventually(t *testing.T, check func() error) {
	t.Helper()
	deadline := time.Now().Add(90 * time.Second)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(200 * time.Millisecond)
	}
}

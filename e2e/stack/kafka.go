package stack

import (
	"context"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/segmentio/kafka-go"
)

var kafkaArtifacts = []string{"org.apache.kafka:kafka_2.13:4.4.0", "org.slf4j:slf4j-simple:1.7.36"}

// kafkaSettings shorten waits and save memory. Size limits keep their defaults,
// because the pipeline must fit a broker that nobody has tuned.
var kafkaSettings = map[string]string{
	"process.roles":                  "broker,controller",
	"controller.listener.names":      "CONTROLLER",
	"inter.broker.listener.name":     "PLAINTEXT",
	"listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT",

	"group.initial.rebalance.delay.ms": "0",
	"group.min.session.timeout.ms":     "1000",
	"broker.heartbeat.interval.ms":     "1000",
	"broker.session.timeout.ms":        "6000",

	// With these, a topic's own segment.ms and dirty ratio decide when it is compacted.
	"log.cleaner.backoff.ms":          "500",
	"log.retention.check.interval.ms": "2000",
	"log.initial.task.delay.ms":       "1000",

	"log.cleaner.dedupe.buffer.size":       "16777216",
	"offsets.topic.num.partitions":         "3",
	"transaction.state.log.num.partitions": "3",
	"num.network.threads":                  "2",
	"num.io.threads":                       "4",
}

// broker is one Kafka node, both broker and controller.
type broker struct {
	id         int
	dir        string
	address    string // its plaintext listener
	settings   map[string]string
	formatArgs []string

	java    []string // the command line up to the main class
	process *Process
}

// planBrokers lays out a cluster that keeps every record on all of its brokers,
// and goes on while most of them are up.
func planBrokers(dir string, count int) ([]*broker, error) {
	ports, err := freePorts(2 * count)
	if err != nil {
		return nil, err
	}
	clientPorts, controllerPorts := ports[:count], ports[count:]
	voters := make([]string, count)
	for id, port := range controllerPorts {
		voters[id] = fmt.Sprintf("%d@%s", id, hostPort(port))
	}
	all, majority := strconv.Itoa(count), strconv.Itoa(count/2+1)

	brokers := make([]*broker, count)
	for id := range brokers {
		b := &broker{id: id, dir: filepath.Join(dir, fmt.Sprint("kafka-", id)), address: hostPort(clientPorts[id])}
		b.settings = map[string]string{
			"node.id":                  strconv.Itoa(id),
			"log.dirs":                 filepath.Join(b.dir, "data"),
			"listeners":                "PLAINTEXT://" + b.address + ",CONTROLLER://" + hostPort(controllerPorts[id]),
			"controller.quorum.voters": strings.Join(voters, ","),

			"default.replication.factor":               all,
			"offsets.topic.replication.factor":         all,
			"transaction.state.log.replication.factor": all,
			"min.insync.replicas":                      majority,
			"transaction.state.log.min.isr":            majority,
		}
		maps.Copy(b.settings, kafkaSettings)
		brokers[id] = b
	}
	return brokers, nil
}

func (s *Stack) startKafka(ctx context.Context) error {
	brokers, err := planBrokers(s.dir, 1)
	if err != nil {
		return err
	}
	only := brokers[0]
	err = only.boot(ctx, 1)
	s.kafka, s.Brokers = only.process, []string{only.address}
	return err
}

// boot takes a new broker to the point where it serves consumer groups in a cluster of the given size.
func (b *broker) boot(ctx context.Context, clusterSize int) error {
	if err := b.format(ctx); err != nil {
		return err
	}
	if err := b.start(ctx, clusterSize); err != nil {
		return err
	}
	return b.process.WaitUntil(ctx, b.coordinatesGroups)
}

func (b *broker) format(ctx context.Context) error {
	classPath, err := Maven(ctx, kafkaArtifacts...)
	if err != nil {
		return err
	}
	java, err := Java(ctx)
	if err != nil {
		return err
	}
	b.java = slices.Concat([]string{java}, lightJVM, []string{
		"-Xms256m", "-Xmx1g", "-cp", classPath,
		"-Djava.io.tmpdir=" + b.dir,
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"-Dorg.slf4j.simpleLogger.showDateTime=true",
	})

	var properties strings.Builder
	for _, name := range slices.Sorted(maps.Keys(b.settings)) {
		fmt.Fprintf(&properties, "%s=%s\n", name, b.settings[name])
	}
	if err := writeFiles(b.dir, map[string]string{"server.properties": properties.String()}); err != nil {
		return err
	}
	format := []string{"kafka.tools.StorageTool", "format", "--config", "server.properties", "--cluster-id", "termflow-test-clusterA"}
	return runTool(ctx, b.dir, java, slices.Concat(b.java[1:], format, b.formatArgs)...)
}

// start runs a formatted broker and waits until it is a full member of its cluster.
func (b *broker) start(ctx context.Context, liveBrokers int) error {
	cmd := exec.Command(b.java[0], slices.Concat(b.java[1:], []string{"kafka.Kafka", "server.properties"})...)
	cmd.Dir = b.dir
	process, err := startProcess(fmt.Sprint("Kafka broker ", b.id), cmd, filepath.Join(b.dir, "log"))
	if err != nil {
		return err
	}
	b.process = process
	return process.WaitUntil(ctx, func(ctx context.Context) error { return b.inSync(ctx, liveBrokers) })
}

// inSync checks that the broker sees its peers and has caught up on each of its partitions.
func (b *broker) inSync(ctx context.Context, liveBrokers int) error {
	client, closeClient := kafkaClient(b.address)
	defer closeClient()
	metadata, err := client.Metadata(ctx, &kafka.MetadataRequest{})
	if err != nil {
		return err
	}
	if len(metadata.Brokers) < liveBrokers {
		return fmt.Errorf("it sees %d of %d brokers", len(metadata.Brokers), liveBrokers)
	}
	isThis := func(replica kafka.Broker) bool { return replica.Host != "" && replica.ID == b.id }
	for _, topic := range metadata.Topics {
		for _, partition := range topic.Partitions {
			if slices.ContainsFunc(partition.Replicas, isThis) && !slices.ContainsFunc(partition.Isr, isThis) {
				return fmt.Errorf("it lags on partition %d of %s", partition.ID, topic.Name)
			}
		}
	}
	return nil
}

// coordinatesGroups makes Kafka create its offsets topic, so that no test waits for that.
func (b *broker) coordinatesGroups(ctx context.Context) error {
	client, closeClient := kafkaClient(b.address)
	defer closeClient()
	reply, err := client.FindCoordinator(ctx, &kafka.FindCoordinatorRequest{Key: "probe", KeyType: kafka.CoordinatorKeyTypeConsumer})
	if err != nil {
		return err
	}
	return reply.Error
}

// kafkaClient has a transport of its own, because a transport answers from cached metadata.
func kafkaClient(brokers ...string) (client *kafka.Client, closeClient func()) {
	transport := &kafka.Transport{}
	return &kafka.Client{Addr: kafka.TCP(brokers...), Transport: transport}, transport.CloseIdleConnections
}

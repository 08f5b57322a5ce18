package external_test

import (
	"bytes"
	"context"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/termflow/termflow/e2e/external"
	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/testkit/clitest"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
)

// site is one test's share of the servers.
type site struct {
	stack.Addresses

	t              *testing.T
	prefix, bucket string
	kafka          *kafka.Client
	fixture        *clitest.Fixture
	// flags say where the pipeline is, for every command and service.
	flags []string
}

func newSite(t *testing.T) *site {
	t.Helper()
	t.Parallel()
	s := &site{Addresses: stack.Servers(t), t: t, prefix: stack.Prefix(t), bucket: stack.Bucket(t), fixture: clitest.New(t)}
	s.flags = []string{
		"--brokers", strings.Join(s.Brokers, ","), "--prefix", s.prefix, "--offload-path", "s3://" + s.bucket + "/termflow",
		"--s3-endpoint", s.S3Endpoint, "--s3-access-key", s.S3AccessKey, "--s3-secret-key", s.S3SecretKey,
	}
	options := config.Defaults[kafka.Options]()
	options.Brokers = s.Brokers
	var err error
	s.kafka, err = kafka.Open(options, kafka.Environment{Log: zap.NewNop(), Retrier: retry.New(zap.NewNop(), nil)})
	s.must(err)
	t.Cleanup(s.kafka.Close)
	return s
}

func (s *site) ctx() context.Context { return kafkatest.Context(s.t) }

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) createTopics(specs ...kafka.TopicSpec) {
	s.t.Helper()
	for i := range specs {
		specs[i].Replication = 1
	}
	s.must(s.kafka.CreateTopics(s.ctx(), specs))
	kafkatest.Eventually(s.t, "the broker knows the topics", func() bool {
		cluster, err := s.kafka.Describe(s.ctx(), specs[len(specs)-1].Name)
		return err == nil && len(cluster.Topics) > 0
	})
}

func (s *site) termflow(args ...string) clitest.Result {
	s.t.Helper()
	return s.fixture.Do(slices.Concat(args, s.flags)...)
}

// serve runs a service in this process for the length of the test.
func (s *site) serve(service *cobra.Command, args ...string) {
	var log bytes.Buffer
	service.SetErr(&log)
	args = slices.Concat(args, s.flags, []string{"--data", s.t.TempDir()})
	status := command.Done
	stop := kafkatest.Go(s.t, func(ctx context.Context) error {
		status = command.Execute(ctx, service, args)
		return nil
	})
	s.t.Cleanup(func() {
		if stop() != nil || status != command.Done || s.t.Failed() {
			s.t.Errorf("%s ended with status %d:\n%s", service.Name(), status, &log)
		}
	})
}

// java runs the peer in an environment of its own, so that its AWS SDK finds no
// keys, profile or endpoint but those in the request.
func (s *site) java(request map[string]any, reply any) {
	s.t.Helper()
	java, err := stack.Java(s.t.Context())
	s.must(err)
	classPath, err := external.ClassPath(s.t.Context())
	s.must(err)
	request["brokers"] = strings.Join(s.Brokers, ",")
	input, err := json.Marshal(request)
	s.must(err)

	home := s.t.TempDir()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(s.ctx(), java, "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Djava.io.tmpdir="+home,
		"-cp", classPath, "peers/Peer.java")
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(input), &stderr, time.Second
	cmd.Env = []string{
		"HOME=" + home, "AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=" + filepath.Join(home, "none"), "AWS_SHARED_CREDENTIALS_FILE=" + filepath.Join(home, "none"),
	}
	output, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("the Java peer: %v\n%s", err, &stderr)
	}
	s.must(json.Unmarshal(output, reply))
}

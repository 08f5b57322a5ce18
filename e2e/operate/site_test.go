// Package operate_test runs the operator's commands against real Kafka, S3 and
// OpenSearch, with the four services deployed in the test's process.
package operate_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/segmentio/kafka-go"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.uber.org/zap"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/daemon/indexerd"
	"github.com/termflow/termflow/internal/app/daemon/loaderd"
	"github.com/termflow/termflow/internal/app/daemon/tfidfd"
	"github.com/termflow/termflow/internal/app/daemon/tokenizerd"
	"github.com/termflow/termflow/internal/corpus"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
)

// site is one deployment. Its offload path lies inside the bucket that it scans.
type site struct {
	t              *testing.T
	servers        stack.Addresses
	fixture        *clitest.Fixture
	prefix, bucket string
	s3             *minio.Client
	kafka          *kafka.Client
	// flags are for every binary.
	flags []string
}

func newSite(t *testing.T, flags ...string) *site {
	t.Helper()
	s := &site{t: t, servers: stack.Servers(t), fixture: clitest.New(t), prefix: stack.Prefix(t), bucket: stack.Bucket(t), s3: stack.S3(t)}
	transport := &kafka.Transport{MetadataTTL: time.Minute}
	t.Cleanup(transport.CloseIdleConnections)
	s.kafka = &kafka.Client{Addr: kafka.TCP(s.servers.Brokers...), Transport: transport, Timeout: time.Minute}
	s.flags = append([]string{
		"--brokers", strings.Join(s.servers.Brokers, ","), "--prefix", s.prefix, "--partitions", "2",
		"--s3-endpoint", s.servers.S3Endpoint, "--s3-access-key", s.servers.S3AccessKey, "--s3-secret-key", s.servers.S3SecretKey,
		"--offload-path", "s3://" + s.bucket + "/offloaded",
	}, flags...)
	return s
}

// withHarbour adds three documents.
func (s *site) withHarbour() *site {
	s.put("a.txt", "whale whale ship")
	s.put("b.txt", "ship harbour anchor")
	s.put("c.txt", "anchor chain harbour")
	return s
}

func (s *site) source() string       { return "s3://" + s.bucket }
func (s *site) id(key string) string { return s.source() + "/" + key }

func (s *site) put(key, text string) {
	s.t.Helper()
	_, err := s.s3.PutObject(s.t.Context(), s.bucket, key, strings.NewReader(text), int64(len(text)), minio.PutObjectOptions{})
	op.Must(s.t, err)
}

// args puts the site's flags before a command's own, which may so override them.
func (s *site) args(args []string) []string {
	return slices.Concat(args[:1], s.flags, []string{"--elasticsearch", s.servers.Elasticsearch}, args[1:])
}

func (s *site) expect(status int, args ...string) clitest.Result {
	s.t.Helper()
	return s.fixture.Expect(status, s.args(args)...)
}

func (s *site) do(args ...string) clitest.Result {
	s.t.Helper()
	return s.expect(command.Done, args...)
}

// corpus connects as one more command would, and waits out any outage.
func (s *site) corpus() *corpus.Corpus {
	s.t.Helper()
	var options corpus.Options
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	options.Bind(flags)
	op.Must(s.t, flags.Parse(s.args([]string{"", "--data", s.fixture.Data})))
	c, err := corpus.Connect(s.t.Context(), options, zap.NewNop(), nil, false)
	op.Must(s.t, err)
	s.t.Cleanup(func() { op.Must(s.t, c.Close()) })
	kafkatest.Eventually(s.t, "the pipeline has an epoch", func() bool { return c.Open(s.t.Context()) == nil && len(c.Pipeline.Settings.Epochs()) > 0 })
	return c
}

// service is a running service.
type service struct {
	cancel context.CancelFunc
	done   chan struct{}
	status int

	mu  sync.Mutex
	log bytes.Buffer
}

func (v *service) Write(p []byte) (int, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.log.Write(p)
}

func (v *service) logged() string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.log.String()
}

func (v *service) running() bool {
	select {
	case <-v.done:
		return false
	default:
		return true
	}
}

func (v *service) stop() {
	v.cancel()
	<-v.done
}

func (s *site) start(cmd *cobra.Command, flags ...string) *service {
	ctx, cancel := context.WithCancel(context.Background())
	v := &service{cancel: cancel, done: make(chan struct{})}
	cmd.SetErr(v)
	args := slices.Concat(s.flags, []string{"--data", filepath.Join(s.t.TempDir(), "data")}, flags)
	go func() {
		defer close(v.done)
		v.status = command.Execute(ctx, cmd, args)
	}()
	s.t.Cleanup(func() {
		if v.stop(); s.t.Failed() {
			s.t.Logf("%s logged:\n%s", cmd.Name(), v.logged())
		}
	})
	return v
}

// expectRefusal waits for a service to stop by itself, with these words.
func (s *site) expectRefusal(v *service, words ...string) {
	s.t.Helper()
	kafkatest.Eventually(s.t, "the service stops", func() bool { return !v.running() })
	if v.status != command.Failed {
		s.t.Errorf("the service ended with status %d", v.status)
	}
	_, last, _ := strings.Cut(v.logged(), "\ntermflow-")
	op.Mentions(s.t, last, words...)
}

type deployment struct{ loader, tokenizer, tfidf, indexer *service }

func (d deployment) all() []*service { return []*service{d.loader, d.tokenizer, d.tfidf, d.indexer} }

// deploy starts the four services and waits until the bucket is loaded.
func (s *site) deploy() (deployment, *corpus.Corpus) {
	s.t.Helper()
	d := deployment{
		s.start(loaderd.Command(), "--source", s.source()), s.start(tokenizerd.Command()), s.start(tfidfd.Command()),
		s.start(indexerd.Command(), "--elasticsearch", s.servers.Elasticsearch),
	}
	c := s.corpus()
	kafkatest.Eventually(s.t, "the loader has its source", func() bool {
		return c.Pipeline.Settings.Refresh(s.t.Context()) == nil && len(c.Pipeline.Settings.Definition().GetSources()) > 0
	})
	s.settle()
	return d, c
}

func (s *site) settle() {
	s.t.Helper()
	s.do("scan")
	s.do("status", "--wait")
}

// elastic sends a request as a person with curl would.
func (s *site) elastic(method, path, body string) string {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.servers.Elasticsearch+"/"+path, strings.NewReader(body))
	op.Must(s.t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	op.Must(s.t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= http.StatusMultipleChoices {
		s.t.Fatalf("%s %s: %d %s %v", method, path, response.StatusCode, reply, err)
	}
	return string(reply)
}

// entry returns the path of an operation on a document's entry in the first epoch.
func (s *site) entry(kind, operation, key string) string {
	sum := sha256.Sum256([]byte(s.id(key)))
	return fmt.Sprintf("%s-%s-1/%s/%s", s.prefix, kind, operation, base64.RawURLEncoding.EncodeToString(sum[:18]))
}

func (s *site) configure(topic string, settings ...string) {
	s.t.Helper()
	resource := kafka.IncrementalAlterConfigsRequestResource{ResourceType: kafka.ResourceTypeTopic, ResourceName: topic}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		resource.Configs = append(resource.Configs, kafka.IncrementalAlterConfigsRequestConfig{Name: name, Value: value})
	}
	reply, err := s.kafka.IncrementalAlterConfigs(s.t.Context(),
		&kafka.IncrementalAlterConfigsRequest{Resources: []kafka.IncrementalAlterConfigsRequestResource{resource}})
	op.Must(s.t, err)
	op.Must(s.t, reply.Resources[0].Error)
}

package release_test

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/segmentio/kafka-go"

	"github.com/termflow/termflow/e2e/stack"
)

// patience is generous because the machine may be busy.
const patience = 3 * time.Minute

// site is where a corpus is kept: a data folder that loads a folder, or a
// cluster that loads a bucket and an input topic. It is configured by variables.
type site struct {
	version // the one that is installed

	t       *testing.T
	cluster bool
	// source and input are shared with the site's fresh recount.
	source, input string
	dir, prefix   string

	running   []*stack.Process
	addresses map[string]string // by server: web, or a binary's name for its --ops-listen
}

// onBothSites runs a test for a data folder and for a cluster.
func onBothSites(t *testing.T, test func(t *testing.T, cluster bool)) {
	t.Helper()
	for name, cluster := range map[string]bool{"data folder": false, "cluster": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, cluster)
		})
	}
}

func newSite(t *testing.T, v version, cluster bool) *site {
	t.Helper()
	s := (&site{t: t, cluster: cluster}).another(v)
	s.source = "file://" + filepath.Join(s.dir, "docs")
	if cluster {
		s.source, s.input = "s3://"+stack.Bucket(t)+"/docs", s.prefix+"-articles"
		created, err := s.kafka().CreateTopics(t.Context(), &kafka.CreateTopicsRequest{
			Topics: []kafka.TopicConfig{{Topic: s.input, NumPartitions: 1, ReplicationFactor: 1}},
		})
		must(t, err)
		must(t, created.Errors[s.input])
	}
	return s
}

// another returns an empty site with the same sources.
func (s *site) another(v version) *site {
	s.t.Helper()
	dir, err := filepath.EvalSymlinks(s.t.TempDir())
	must(s.t, err)
	other := &site{version: v, t: s.t, cluster: s.cluster, source: s.source, input: s.input, dir: dir, prefix: "termflow"}
	if s.cluster {
		other.prefix = stack.Prefix(s.t)
	}
	return other
}

func (s *site) bucket() string { return strings.Split(s.source, "/")[2] }

func (s *site) path() string { return strings.TrimPrefix(s.source, "file://") }

// expand fills in the placeholders of a step.
func (s *site) expand(text string) string {
	return strings.NewReplacer("$SOURCE", s.source, "$INPUT", s.input, "$PREFIX", s.prefix).Replace(text)
}

// generalise undoes expand, so that two sites' output can be compared.
func (s *site) generalise(text string) string {
	text = strings.ReplaceAll(text, s.source, "$SOURCE")
	if s.cluster {
		text = strings.ReplaceAll(text, s.prefix, "$PREFIX")
	}
	return text
}

func (s *site) command(binary, line string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), s.binary(s.t, binary))
	for word := range strings.FieldsSeq(line) {
		cmd.Args = append(cmd.Args, s.expand(word))
	}
	cmd.Dir = s.dir
	cmd.Env = []string{"HOME=" + s.dir, "TERMFLOW_DATA=" + binary, "TERMFLOW_PREFIX=" + s.prefix, "TERMFLOW_PARTITIONS=2"}
	if s.cluster {
		servers := stack.Servers(s.t)
		cmd.Env = append(cmd.Env,
			"TERMFLOW_BROKERS="+strings.Join(servers.Brokers, ","), "TERMFLOW_ELASTICSEARCH="+servers.Elasticsearch,
			"TERMFLOW_S3_ENDPOINT="+servers.S3Endpoint, "TERMFLOW_OFFLOAD_PATH=s3://"+s.bucket()+"/offloaded",
			"TERMFLOW_S3_ACCESS_KEY="+servers.S3AccessKey, "TERMFLOW_S3_SECRET_KEY="+servers.S3SecretKey)
	}
	return cmd
}

// expect runs termflow, which must end with this status, and returns its standard output.
func (s *site) expect(status int, line string) string {
	s.t.Helper()
	stdout, _ := s.outputs(status, line)
	return stdout
}

// outputs is expect, with the standard error too.
func (s *site) outputs(status int, line string) (string, string) {
	s.t.Helper()
	var stdout strings.Builder
	cmd := s.command("termflow", line)
	cmd.Stdout = &stdout
	process := stack.Spawn(quiet{s.t}, cmd)
	got, err := process.Wait(patience)
	must(s.t, err)
	if got != status {
		s.t.Fatalf("%s: `termflow %s` exits with %d, not %d:\n%.2000s%s", s.name, line, got, status, stdout.String(), process.Log())
	}
	return stdout.String(), process.Log()
}

// quiet keeps a failed test from printing the log of every command that it ran.
type quiet struct{ *testing.T }

func (quiet) Logf(string, ...any) {}

// start runs a server on ports of its own choice, and waits until it is ready.
func (s *site) start(binary, line string) {
	s.t.Helper()
	process := stack.Spawn(s.t, s.command(binary, line+" --ops-listen 127.0.0.1:0 --log-level info"))
	s.running = append(s.running, process)
	if s.addresses == nil {
		s.addresses = map[string]string{}
	}
	await := func(server, announcement string) {
		pattern := regexp.MustCompile(announcement + `.*?(127\.0\.0\.1:\d+)`)
		must(s.t, process.WaitUntil(s.t.Context(), func(context.Context) error {
			found := pattern.FindStringSubmatch(process.Log())
			if found == nil {
				return errors.New("it has not said where it listens")
			}
			s.addresses[server] = found[1]
			return nil
		}))
	}
	await(binary, "serving health checks")
	if binary == "termflow" {
		await("web", "Serving on")
		s.awaitReady(binary, process)
	}
}

func (s *site) awaitReady(binary string, process *stack.Process) {
	s.t.Helper()
	must(s.t, process.WaitUntil(s.t.Context(), stack.AnswersOK("http://"+s.addresses[binary]+"/readyz")))
}

func (s *site) serve() {
	s.t.Helper()
	s.start("termflow", "serve --listen 127.0.0.1:0")
}

var serviceFlags = map[string]string{
	"termflow-loader": "--source $SOURCE --input-topic $INPUT " + reading,
	"termflow-tfidf":  "--export term-scores,top-terms " + scoring,
}

// deploy starts a cluster's four services. A data folder has none.
func (s *site) deploy() {
	s.t.Helper()
	if !s.cluster {
		return
	}
	first := len(s.running)
	for _, service := range binaries[1:] {
		s.start(service, serviceFlags[service])
	}
	for i, service := range binaries[1:] {
		s.awaitReady(service, s.running[first+i])
	}
}

func (s *site) stop() {
	s.t.Helper()
	for _, process := range s.running {
		must(s.t, process.Stop(patience))
	}
	s.running = nil
}

// kafka reaches the site's broker. A data folder's needs a running process to host it.
func (s *site) kafka() *kafka.Client {
	s.t.Helper()
	transport := &kafka.Transport{MetadataTTL: time.Second}
	s.t.Cleanup(transport.CloseIdleConnections)
	if s.cluster {
		return &kafka.Client{Addr: kafka.TCP(stack.Servers(s.t).Brokers...), Transport: transport}
	}
	socket, err := os.ReadFile(filepath.Join(s.dir, "termflow", "kafka.address"))
	must(s.t, err)
	transport.Dial = func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", string(socket))
	}
	return &kafka.Client{Addr: kafka.TCP("embedded:0"), Transport: transport}
}

// produce writes as another team's producer would. An empty value is a deletion.
func (s *site) produce(topic, key, value string) {
	s.t.Helper()
	record := kafka.Message{Key: []byte(s.expand(key))}
	if value != "" {
		record.Value = []byte(value)
	}
	client := s.kafka()
	writer := &kafka.Writer{
		Addr: client.Addr, Transport: client.Transport, Topic: s.expand(topic),
		Balancer: kafka.Murmur2Balancer{}, RequiredAcks: kafka.RequireAll, BatchSize: 1,
	}
	must(s.t, errors.Join(writer.WriteMessages(s.t.Context(), record), writer.Close()))
}

// write changes the source. An empty text deletes its file.
func (s *site) write(files map[string]string) {
	s.t.Helper()
	for name, text := range files {
		var err error
		switch path, ctx := filepath.Join(s.path(), name), s.t.Context(); {
		case s.cluster && text == "":
			err = stack.S3(s.t).RemoveObject(ctx, s.bucket(), "docs/"+name, minio.RemoveObjectOptions{})
		case s.cluster:
			_, err = stack.S3(s.t).PutObject(ctx, s.bucket(), "docs/"+name, strings.NewReader(text), int64(len(text)), minio.PutObjectOptions{})
		case text == "":
			err = os.Remove(path)
		default:
			err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
		}
		must(s.t, err)
	}
}

// unplug takes away the source, which holds these files, until restore is called.
func (s *site) unplug(files map[string]string) (restore func()) {
	s.t.Helper()
	if !s.cluster {
		must(s.t, os.Rename(s.path(), s.path()+".away"))
		return func() { must(s.t, os.Rename(s.path()+".away", s.path())) }
	}
	for name := range files {
		s.write(map[string]string{name: ""})
	}
	return func() { s.write(files) }
}

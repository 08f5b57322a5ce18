// Package rig runs termflow's binaries as one pipeline on real servers, and
// audits the result against a naive recount of the bucket.
package rig

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"go.uber.org/zap"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/connect"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/retry"
)

const (
	// Partitions gives each of two instances more than one.
	Partitions = 4
	// patience ends a wait that hangs. It measures nothing.
	patience = 6 * time.Minute
)

// Rig is one pipeline with a bucket and names of its own.
type Rig struct {
	Prefix string
	Bucket *Bucket
	// Pipeline is the test's own view of the topics, open once Settle has run.
	Pipeline *pipeline.Pipeline

	t       *testing.T
	servers stack.Addresses
	env     []string
	logs    string
	ctx     context.Context
	abort   context.CancelCauseFunc
}

// New prepares a pipeline on these brokers and the shared S3 and OpenSearch.
// The settings, each as flag=value, go to every binary that has that flag.
func New(t *testing.T, brokers []string, settings ...string) *Rig {
	t.Helper()
	r := &Rig{Prefix: stack.Prefix(t), Bucket: newBucket(t), t: t, servers: stack.Servers(t), logs: t.ArtifactDir()}
	r.ctx, r.abort = context.WithCancelCause(t.Context())
	// The test's own view takes the same settings.
	var options connect.Options
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	options.Bind(flags)
	for _, setting := range append([]string{
		"brokers=" + strings.Join(brokers, ","), "prefix=" + r.Prefix, fmt.Sprint("partitions=", Partitions),
		"s3-endpoint=" + r.servers.S3Endpoint, "s3-access-key=" + r.servers.S3AccessKey, "s3-secret-key=" + r.servers.S3SecretKey,
		"elasticsearch=" + r.servers.Elasticsearch,
		"source=" + r.Bucket.Source(), "offload-path=s3://" + r.Bucket.Name + "/" + offloadFolder, "analyzer=plain",
		"id-field=" + idField, "text-field=" + textField,
	}, settings...) {
		flag, value, _ := strings.Cut(setting, "=")
		r.env = append(r.env, config.EnvName(flag)+"="+value)
		if flags.Lookup(flag) != nil {
			r.Must(flags.Set(flag, value))
		}
	}
	var err error
	r.Pipeline, err = options.New(zap.NewNop(), nil, connect.Local{})
	r.Must(err)
	t.Cleanup(r.Pipeline.Kafka.Close)
	return r
}

// Context ends with the test, or as soon as a service exits by itself.
func (r *Rig) Context() context.Context { return r.ctx }

// Must fails the test on an error, or if a service has exited by itself.
func (r *Rig) Must(err error) {
	r.t.Helper()
	if err := errors.Join(context.Cause(r.ctx), err); err != nil {
		r.t.Fatal(err)
	}
}

// Command prepares one of the binaries with the pipeline's settings.
func (r *Rig) Command(binary string, args ...string) *exec.Cmd {
	cmd := stack.Command(r.t, binary, args...)
	cmd.Env = append(cmd.Env, r.env...)
	return cmd
}

// Result is what a command did.
type Result struct {
	Status         int
	Stdout, Stderr string
}

// Run runs a command to its end, and kills it if ctx ends or it hangs.
func Run(ctx context.Context, t *testing.T, cmd *exec.Cmd) Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	process := stack.Spawn(t, cmd)
	defer context.AfterFunc(ctx, process.Kill)()
	status, err := process.Wait(patience)
	if err != nil {
		process.Kill()
		return Result{-1, stdout.String(), stderr.String() + err.Error()}
	}
	return Result{status, stdout.String(), stderr.String()}
}

// Termflow runs a command that must succeed, and returns its standard output.
func (r *Rig) Termflow(args ...string) string {
	r.t.Helper()
	result := Run(r.ctx, r.t, r.Command("termflow", args...))
	if result.Status != 0 {
		r.Must(fmt.Errorf("termflow %s: status %d\n%s%s", strings.Join(args, " "), result.Status, result.Stdout, result.Stderr))
	}
	return result.Stdout
}

// Settle waits until the services have done all that was asked of them.
func (r *Rig) Settle() {
	r.t.Helper()
	r.Termflow("status", "--wait", "--timeout", (patience - time.Minute).String())
	r.Must(r.Pipeline.Open(r.ctx))
}

// Await calls check until it returns nil, and fails with its last error if that takes too long.
func Await(ctx context.Context, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		if retry.Sleep(ctx, 250*time.Millisecond) != nil {
			return fmt.Errorf("gave up waiting (%w): %w", ctx.Err(), err)
		}
	}
}

// Epoch returns the number of the active epoch, as Pipeline last read it. Settle has it read.
func (r *Rig) Epoch() int {
	active, _ := r.Pipeline.Settings.Active() // without one, the first is about to begin
	return max(active.Number, 1)
}

// Topic names one of the topics of the active epoch, or one that all epochs share.
func (r *Rig) Topic(role topology.Role) string {
	for _, topic := range r.Pipeline.EpochTopics(r.Epoch()) {
		if topic.Role == role {
			return topic.Name
		}
	}
	return r.Pipeline.Topic(role)
}

// SetMetadata writes a document's metadata as any producer would. An empty one deletes it.
func (r *Rig) SetMetadata(ctx context.Context, id, object string) error {
	record := kafka.Record{Topic: r.Topic(topology.Metadata), Partition: kafka.PartitionFor([]byte(id), Partitions), Key: []byte(id)}
	if object != "" {
		record.Value = []byte(object)
	}
	return r.Pipeline.Kafka.Produce(ctx, []kafka.Record{record})
}

// Records returns all that a topic holds now, each partition in order.
func (r *Rig) Records(ctx context.Context, role topology.Role) ([]kafka.Record, error) {
	var records []kafka.Record
	err := r.Pipeline.Records.ReadAll(ctx, r.Topic(role), func(record kafka.Record) error {
		records = append(records, record)
		return nil
	})
	return records, err
}

// ByKey returns the last record of each key.
func ByKey(records []kafka.Record) map[string]kafka.Record {
	last := map[string]kafka.Record{}
	for _, record := range records {
		last[string(record.Key)] = record
	}
	return last
}

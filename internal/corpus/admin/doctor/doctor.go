// Package doctor checks everything that a pipeline depends on, goes on after a
// failure, and creates nothing.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/corpus/datadir"
	"github.com/termflow/termflow/internal/ingest/avro"
	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/platform/s3"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Verdict is how a check went.
type Verdict string

// The verdicts. Only Failed needs someone.
const (
	OK      Verdict = "ok"
	Note    Verdict = "note"
	Skipped Verdict = "skipped"
	Failed  Verdict = "failed"
)

// Finding is the result of one check. The detail of a failure holds its fix.
type Finding struct {
	Check   string  `json:"check"`
	Verdict Verdict `json:"status"`
	Detail  string  `json:"detail"`
	// Settings are those to create a topic with.
	Settings map[string]string `json:"settings,omitempty"`
}

// IsFailure reports whether the finding needs someone.
func (f Finding) IsFailure() bool { return f.Verdict == Failed }

const (
	// patience is short because a denied request looks like an outage, and there may be dozens.
	patience = time.Second
	// checkTimeout ends a check on a server that never answers.
	checkTimeout = 30 * time.Second
)

type doctor struct {
	options corpus.Options
	// corpus is nil if Kafka cannot be set up, and pipeline then has no client.
	corpus   *corpus.Corpus
	pipeline *pipeline.Pipeline
	findings []Finding
	// reached holds the sources whose server or disk has given an answer.
	reached map[source.Source]bool
}

// Examine runs every check. It lists the sources given, beside the remembered ones.
func Examine(ctx context.Context, options corpus.Options, registry avro.Options, sources []source.Source, log *zap.Logger) (findings []Finding, err error) {
	d := &doctor{options: options, reached: map[source.Source]bool{}}
	d.checkFolder()
	if err := d.connect(ctx, log); err != nil {
		return nil, err
	}
	measurable := false
	if d.corpus != nil {
		defer func() { err = errors.Join(err, d.corpus.Close()) }()
		d.checkKafka(ctx)
		measurable = d.pipeline.Settings.Definition() != nil && !slices.ContainsFunc(d.findings, Finding.IsFailure)
	}
	ctx = d.withShortPatience(ctx)
	d.checkOffloadPath(ctx)
	d.checkSources(ctx, sources)
	d.checkIndex(ctx)
	d.checkHeap(ctx)
	d.checkRegistry(ctx, registry)
	if measurable {
		d.checkHealth(ctx)
	}
	return d.findings, ctx.Err()
}

// withShortPatience shortens the patience with a cluster, once Kafka has had its chance to answer.
func (d *doctor) withShortPatience(ctx context.Context) context.Context {
	if d.options.Embedded() {
		return ctx
	}
	return retry.WithPatience(ctx, patience)
}

func (d *doctor) report(check string, verdict Verdict, format string, args ...any) {
	d.findings = append(d.findings, Finding{Check: check, Verdict: verdict, Detail: fmt.Sprintf(format, args...)})
}

// run reports a check by its error or, if it has none, by its detail.
func (d *doctor) run(ctx context.Context, check string, try func(context.Context) (detail string, err error)) bool {
	limited, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	detail, err := try(limited)
	switch {
	case err == nil:
		d.report(check, OK, "%s", detail)
	case limited.Err() != nil:
		d.report(check, Failed, "no answer within %s; check the address, and any firewall on the way", checkTimeout)
	default:
		d.report(check, Failed, "%s", strings.ReplaceAll(err.Error(), "\n", "; "))
	}
	return err == nil
}

func (d *doctor) checkFolder() {
	data := d.options.Local.Data
	exists := datadir.Exists(data)
	if !exists && !d.options.Embedded() {
		return
	}
	switch err := probeFolder(data); {
	case err != nil:
		d.report("data folder", Failed, "cannot write in %s; choose another --data: %v", data, err)
	case exists:
		d.report("data folder", OK, "%s is writable", data)
	default:
		d.report("data folder", Note, "%s holds no corpus yet; `termflow run SOURCE` creates one", data)
	}
}

// probeFolder writes in a folder, or in the nearest one above it that exists.
func probeFolder(dir string) error {
	file, err := os.CreateTemp(dir, ".termflow-probe-")
	if errors.Is(err, os.ErrNotExist) && filepath.Dir(dir) != dir {
		return probeFolder(filepath.Dir(dir))
	}
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

func (d *doctor) connect(ctx context.Context, log *zap.Logger) (err error) {
	if d.corpus, err = corpus.Connect(ctx, d.options, log, nil, false); err == nil {
		d.pipeline = d.corpus.Pipeline
		return nil
	}
	if !errors.Is(err, pipeline.ErrNoPipeline) {
		d.report("kafka", Failed, "%s", strings.ReplaceAll(err.Error(), "\n", "; "))
	}
	encryption, _ := d.options.S3.Encryption() // Connect has just reported its error
	d.pipeline, err = pipeline.New(pipeline.Environment{
		Log: log, Retrier: retry.New(log, nil), Blobs: d.options.Local.Data,
		S3: s3.Lazy(d.options.S3), S3Put: minio.PutObjectOptions{ServerSideEncryption: encryption},
	}, d.options.Pipeline)
	return err
}

func (d *doctor) checkRegistry(ctx context.Context, options avro.Options) {
	const check = "schema registry"
	if !options.Enabled() {
		if slices.ContainsFunc(d.pipeline.Settings.Definition().GetInputs(), (*pb.Input).GetRegistry) {
			d.report(check, Skipped, "an input topic is read with one; name it with --schema-registry")
		}
		return
	}
	d.run(ctx, check, func(ctx context.Context) (string, error) {
		ctx = retry.WithPatience(ctx, patience)
		registry, err := avro.Open(options, d.pipeline.Retrier)
		if err != nil {
			return "", err
		}
		// Any id will do: to be told that it is unknown is an answer too.
		if _, err := registry.Schema(ctx, 1, true); err != nil && !errors.Is(err, avro.ErrUnknown) {
			return "", err
		}
		return "answers, and accepts the credentials", nil
	})
}

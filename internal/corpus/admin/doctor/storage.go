package doctor

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline/manifest"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/s3"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/elastic"
	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/services/indexer"
)

func (d *doctor) checkOffloadPath(ctx context.Context) {
	const check = "offload path"
	p := d.pipeline
	if !d.options.Embedded() && p.Settings.Definition().GetOffloadPath() == "" && d.options.Pipeline.Payloads.OffloadPath == "" {
		d.report(check, Note, "none is set, which suits only `termflow run`; services need --offload-path s3://bucket/prefix")
		return
	}
	d.run(ctx, check, func(ctx context.Context) (string, error) {
		path, err := p.OpenPayloads()
		if err != nil {
			return "", err
		}
		if strings.HasPrefix(path, "s3://") {
			return "wrote, read, listed and deleted a probe in " + path, d.probeStore(ctx, path)
		}
		// The store itself would create folders.
		path = filepath.Join(cmp.Or(path, p.Blobs), "blobs")
		if err := probeFolder(path); err != nil {
			return "", fmt.Errorf("cannot write in %s; make it writable for this user: %w", path, err)
		}
		return path + " is writable", nil
	})
}

// probeStore writes under the settings topic's name, which no scan reads and
// no value is ever offloaded to.
func (d *doctor) probeStore(ctx context.Context, path string) (err error) {
	p := d.pipeline
	at, err := p.Payloads.Codec.TopicPrefix(p.Topic(topology.Settings))
	if err != nil {
		return err
	}
	cannot := func(what, permission string, err error) error {
		if err == nil {
			return nil
		}
		return fmt.Errorf("cannot %s %s (it takes %s): %w", what, path, permission, s3.Explain(err))
	}
	const probe = "termflow doctor"
	at.Key += "probe-" + rand.Text()
	if err := p.Payloads.Blobs.Put(ctx, at, strings.NewReader(probe), int64(len(probe))); err != nil {
		return cannot("write to", "s3:PutObject", err)
	}
	body, _, readErr := p.Payloads.Blobs.Open(ctx, at)
	if readErr == nil {
		_, readErr = io.Copy(io.Discard, body)
		readErr = errors.Join(readErr, body.Close())
	}
	return errors.Join(
		cannot("read from", "s3:GetObject", readErr),
		cannot("list", "s3:ListBucket", p.Payloads.Blobs.List(ctx, at, func(largemsg.Object) error { return nil })),
		cannot("delete from", "s3:DeleteObject", p.Payloads.Blobs.Delete(ctx, at.Bucket, []string{at.Key})),
	)
}

func (d *doctor) checkSources(ctx context.Context, given []source.Source) {
	sources := slices.Clone(given)
	for _, remembered := range d.pipeline.Settings.Definition().GetSources() {
		if s, err := source.Parse(remembered.GetLocation()); err != nil {
			d.report("source "+remembered.GetLocation(), Failed, "%v", err)
		} else if !slices.Contains(sources, s) {
			sources = append(sources, s)
		}
	}
	if len(sources) == 0 {
		d.report("sources", Skipped, "none is remembered; name those to check, as in `termflow doctor s3://bucket/prefix`")
	}
	for _, s := range sources {
		d.run(ctx, "source "+s.String(), func(ctx context.Context) (string, error) { return d.probeSource(ctx, s) })
	}
}

// probeSource opens objects until one can be read, since a few may be unreadable
// for reasons of their own.
func (d *doctor) probeSource(ctx context.Context, s source.Source) (string, error) {
	const mostTries = 10
	filter, err := source.NewFilter(source.FilterOptions{}, d.pipeline.Payloads.Locations(d.pipeline.Settings.Definition())...)
	if err != nil {
		return "", err
	}
	reader, enough := source.NewReader(d.pipeline.S3), errors.New("enough")
	reader.Confine(s, filter)
	var tries int
	var readErr error
	listing, err := reader.List(ctx, s, filter, func(object source.Object) error {
		var content io.ReadCloser
		if _, content, readErr = reader.Open(ctx, object.ID, 0); readErr == nil {
			_ = content.Close() // it was only opened
		}
		tries++
		if readErr == nil || tries == mostTries {
			return enough
		}
		return nil
	})
	d.reached[s] = !s.IsS3() || err == nil || errors.Is(err, enough) || errors.Is(err, source.ErrNoSource)
	switch {
	case err != nil && !errors.Is(err, enough):
		return "", err
	case tries == 0 && len(listing.Unreadable) > 0:
		return "", listing.Unreadable[0]
	case tries == 0:
		return "can be listed, and is empty", nil
	}
	return "can be listed and read", readErr
}

func (d *doctor) checkIndex(ctx context.Context) {
	const check = "index"
	c := d.corpus
	switch {
	case d.options.NoIndex:
		d.report(check, Skipped, "--no-index leaves it out")
	case d.options.Elastic.Enabled():
		d.run(ctx, check, func(ctx context.Context) (string, error) {
			index, err := elastic.Open(d.options.Elastic, d.pipeline.Prefix())
			if err != nil {
				return "", err
			}
			defer index.Close()
			state, err := d.probeIndex(ctx, index, topology.ElasticIndexer)
			return d.options.Elastic.Address() + " answers; " + state, err
		})
	case c != nil && c.Folder != nil && (d.options.Embedded() || c.Folder.HasIndex()):
		d.run(ctx, check, func(ctx context.Context) (string, error) {
			index, err := c.Index(ctx)
			if err != nil {
				return "", err
			}
			state, err := d.probeIndex(ctx, index, topology.EmbeddedIndexer)
			return "embedded; " + state, err
		})
	case !d.options.Embedded():
		d.report(check, Skipped, "name it with --elasticsearch")
	}
}

func (d *doctor) probeIndex(ctx context.Context, index search.Index, kind topology.Indexer) (string, error) {
	p := d.pipeline
	if err := index.Ping(ctx); err != nil {
		return "", err
	}
	epochs, err := index.Epochs(ctx)
	if err != nil {
		return "", err
	}
	active, activeErr := p.Settings.Active()
	if activeErr != nil {
		opened := slices.ContainsFunc(d.findings, func(f Finding) bool { return f.Check == "pipeline" && f.Verdict == OK })
		if len(epochs) > 0 && opened && p.Settings.Definition() == nil {
			return "", errors.New("it holds the indices of an earlier pipeline of this name; run `termflow reset`, or choose another --prefix")
		}
		return "nothing more can be checked without a pipeline", nil
	}
	i := slices.IndexFunc(epochs, func(e search.Epoch) bool { return e.Number == active.Number })
	switch lost, err := indexer.New(p, index, kind, nil).Lost(ctx, active); {
	case err != nil:
		return "", err
	case lost:
		return "", search.ErrIndexLost
	case i < 0 || !epochs[i].Complete:
		return "nothing is indexed yet", nil
	case epochs[i].Stamp.PipelineID != p.Settings.Definition().GetId():
		return "", errors.New("it belongs to another pipeline of this name; check --elasticsearch, or run `termflow reset`")
	case !epochs[i].Active:
		return "", errors.New("searches do not reach the pipeline's indices; start the indexer, or run `termflow verify --repair`")
	case epochs[i].Format < search.Format && kind != topology.ElasticIndexer:
		return fmt.Sprintf("epoch %d is an earlier release's, and is only read until the upgrade", active.Number), nil
	}
	return fmt.Sprintf("epoch %d is in use and takes writes", active.Number), probeWrite(ctx, index, epochs[i])
}

// probeWrite deletes a document that never was, which no search can notice.
func probeWrite(ctx context.Context, index search.Index, epoch search.Epoch) error {
	var ops []search.Op
	for _, kind := range search.KindsOf(epoch.Format) {
		ops = append(ops, search.Op{Delete: &search.Deletion{Kind: kind, ID: "termflow:doctor"}})
	}
	outcomes, err := index.Write(ctx, epoch.Number, ops)
	for _, outcome := range outcomes {
		if outcome.State != search.Done {
			return fmt.Errorf("it takes no writes; check this user's rights, the disk space and any write block: %w", outcome.Err)
		}
	}
	return err
}

// checkHeap reports the documents that the search server has too little memory
// for. Other dead letters are faults of documents, and this one is the server's.
// No probe could find it, short of writing as large a document.
func (d *doctor) checkHeap(ctx context.Context) {
	if d.corpus == nil || d.pipeline.Settings.Definition() == nil {
		return
	}
	if indexer, _ := d.corpus.Indexer(ctx); indexer != topology.ElasticIndexer { // an error means an embedded one
		return
	}
	d.run(ctx, "index heap", func(ctx context.Context) (string, error) {
		failures, err := d.heapFailures(ctx)
		if err != nil || len(failures) == 0 {
			return "no document is set aside as too large for it", err
		}
		return "", fmt.Errorf("%s cannot be searched, such as %s, which is %s; then run `termflow dead-letters retry`",
			display.Plural(len(failures), "document"), failures[0].ID, failures[0].Reason)
	})
}

func (d *doctor) heapFailures(ctx context.Context) ([]manifest.Failure, error) {
	p, found := d.pipeline, false
	overHeap := func(reason string) bool { return strings.HasPrefix(reason, elastic.TooLargeForHeap) }
	_, err := p.DeadLetters.Read(ctx, func(letter kafka.Record, dismissed bool) error {
		found = found || !dismissed && overHeap(letter.Header(kafka.HeaderMessage))
		return nil
	})
	if err != nil || !found {
		return nil, err
	}
	// Whether a letter still stands is in the manifest, which is long in a large corpus.
	failures, err := p.NewManifestView().CurrentFailures(ctx)
	return slices.DeleteFunc(failures, func(failure manifest.Failure) bool { return !overHeap(failure.Reason) }), err
}

package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/pkg/largemsg/folderstore"
	"github.com/termflow/termflow/pkg/largemsg/s3store"
)

// folderBase puts values under blobs/ in their folder. It names no absolute
// path, so the folder can be moved.
const folderBase = "folder://blobs/"

// offloadPath returns the option in its stored form, where "" is the data folder.
func (p *Pipeline) offloadPath() (string, error) {
	switch path := p.options.OffloadPath; {
	case path == "" && p.Blobs == "":
		return "", errors.New("values too large for Kafka need a place that all services can reach; set --offload-path to s3://bucket/prefix")
	case path == "":
		return "", nil
	case strings.HasPrefix(path, "s3://"):
		return strings.TrimRight(path, "/") + "/", nil
	case strings.Contains(path, "://"):
		return "", fmt.Errorf("--offload-path %s is neither s3://bucket/prefix nor a folder", path)
	default:
		return filepath.Abs(path)
	}
}

// OffloadLocations returns the places that hold offloaded values, which must
// never be read as sources.
func (p *Pipeline) OffloadLocations() []string {
	path := p.Definition().GetOffloadPath()
	if !strings.HasPrefix(path, "s3://") {
		return []string{filepath.Join(cmp.Or(path, p.Blobs), "blobs")}
	}
	// By topic, since the path may be a whole bucket that also holds documents.
	var locations []string
	for _, topic := range p.SharedTopics() {
		locations = append(locations, path+topic.Name)
	}
	const futureEpochs = 16 // a running loader keeps this list through rebuilds
	for epoch := range int(p.Definition().GetLastEpoch()) + futureEpochs {
		for _, topic := range p.EpochTopics(epoch + 1) {
			locations = append(locations, path+topic.Name)
		}
	}
	return locations
}

func (p *Pipeline) openStore() error {
	stored := p.Definition().GetOffloadPath()
	if p.options.OffloadPath != "" {
		given, err := p.offloadPath()
		if err != nil {
			return err
		}
		if given != stored {
			return fmt.Errorf("the pipeline offloads to %s, not %s; leave --offload-path out, or run `termflow reset` first",
				cmp.Or(stored, "the data folder of `termflow run`"), given)
		}
	}
	if stored == "" && p.Blobs == "" {
		return errors.New("the pipeline offloads to the data folder of `termflow run`, which services cannot share; run `termflow reset`, then set --offload-path")
	}
	var err error
	p.Codec, p.Store, err = p.newCodec(cmp.Or(stored, p.Blobs))
	return err
}

func (p *Pipeline) newCodec(path string) (*largemsg.Codec, largemsg.Store, error) {
	config := largemsg.Config{
		Store: folderstore.New(path), BasePath: folderBase,
		Threshold:   cmp.Or(int(p.options.OffloadThreshold), largemsg.OffloadAll),
		RecordLimit: kafka.MaxRecordBytes - headerRoom,
	}
	if strings.HasPrefix(path, "s3://") {
		client, err := p.S3()
		if err != nil {
			return nil, nil, fmt.Errorf("the pipeline offloads to %s: %w", path, err)
		}
		config.Store, config.BasePath = s3store.New(client, s3store.WithPutOptions(p.S3Put), s3store.WithKeptVersions(p.warnOfKeptVersions)), path
	}
	codec, err := largemsg.New(config)
	if err != nil {
		return nil, nil, fmt.Errorf("--offload-path: %w", err)
	}
	return codec, config.Store, nil
}

func (p *Pipeline) warnOfKeptVersions(prefix largemsg.Location) {
	p.Log.Warn("the deleted values' old versions stay in the bucket; remove them with a lifecycle rule, "+
		"or grant s3:ListBucketVersions and s3:DeleteObjectVersion for the next time",
		zap.String("prefix", "s3://"+prefix.Bucket+"/"+prefix.Key))
}

// checkStore makes sure that the offload path answers, so that a wrong bucket
// or key shows before the first large document does.
func (p *Pipeline) checkStore(ctx context.Context) error {
	prefix, err := p.Codec.TopicPrefix(p.Topic(Settings))
	if err != nil {
		return err
	}
	return p.useStore(ctx, "reach the offload path", func() error {
		if err := p.Store.List(ctx, prefix, func(largemsg.Object) error { return nil }); err != nil {
			return fmt.Errorf("%w: %w", largemsg.ErrUnavailable, err)
		}
		return nil
	})
}

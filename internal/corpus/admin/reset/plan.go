// Package reset deletes one pipeline and nothing else. It trusts nothing to be
// intact, since it is the way out of every other refusal.
package reset

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/cache"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/platform/s3"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/pkg/largemsg"
)

// Item is one thing to delete.
type Item struct {
	Kind   string `json:"kind"` // topic, group, index, offloaded or cache
	Name   string `json:"name"`
	Detail string `json:"detail,omitempty"`
}

// Plan is all that a pipeline has left behind.
type Plan struct {
	Items []Item
	// Warning says what could not be looked at, if anything.
	Warning string

	corpus *corpus.Corpus
	// alone means that whatever the data folder holds is this pipeline's.
	alone bool
	// epochs and named hold every epoch and topic that the pipeline may have had.
	epochs []int
	named  []topology.Topic

	// topics and groups are those of the pipeline that exist.
	topics, groups []string
	// deletions are what Execute does, in this order.
	deletions []func(context.Context) error
}

// Survey finds what to delete, and refuses while the pipeline is at work. It
// makes this process the data folder's writer.
func Survey(ctx context.Context, c *corpus.Corpus, withIndex bool) (*Plan, error) {
	// The folder of an embedded corpus that merely lies here is none of a cluster's business.
	ownFolder := c.Options.Embedded() || c.Folder != nil && !c.Folder.HasTopics()
	if ownFolder {
		if err := c.LockWriter(); err != nil {
			return nil, err
		}
	}
	if err := c.Pipeline.Settings.Load(ctx); err != nil {
		return nil, err
	}
	cluster, err := c.Pipeline.Kafka.Describe(ctx)
	if err != nil {
		return nil, err
	}
	groups, err := c.Pipeline.Kafka.Groups(ctx)
	if err != nil {
		return nil, err
	}
	p := &Plan{corpus: c}
	p.match(slices.Sorted(maps.Keys(cluster.Topics)), groups)
	p.alone = ownFolder && (!c.Options.Embedded() || len(p.topics) == len(cluster.Topics))
	if err := p.refuseWhileRunning(ctx); err != nil {
		return nil, err
	}
	// The manifest goes first, so that nothing starts on what is left, and the settings
	// last, so that after an interruption a new survey still finds the rest.
	manifest, settings := c.Pipeline.Topic(topology.Manifest), c.Pipeline.Topic(topology.Settings)
	p.scheduleTopics(func(topic string) bool { return topic == manifest })
	if withIndex {
		if err := p.findIndices(ctx); err != nil {
			return nil, err
		}
	}
	// After the indices, since a group may be the only sign that there are any.
	for _, group := range p.groups {
		p.schedule(func(ctx context.Context) error { return c.Pipeline.DeleteGroupOnceEmpty(ctx, group) })
	}
	if err := p.findOffloaded(ctx); err != nil {
		return nil, s3.Explain(err)
	}
	p.schedule(func(ctx context.Context) error { return removeLifecycleRules(ctx, c.Pipeline) })
	p.findCaches()
	p.scheduleTopics(func(topic string) bool { return topic != settings })
	p.scheduleTopics(func(topic string) bool { return topic == settings })
	return p, nil
}

func (p *Plan) add(kind, name, detail string) { p.Items = append(p.Items, Item{kind, name, detail}) }

func (p *Plan) schedule(deletion func(context.Context) error) {
	p.deletions = append(p.deletions, deletion)
}

func (p *Plan) scheduleTopics(chosen func(topic string) bool) {
	p.schedule(func(ctx context.Context) error { return p.deleteTopics(ctx, chosen) })
}

func (p *Plan) addFolder(kind, dir, detail string) {
	p.add(kind, dir, detail)
	p.schedule(func(context.Context) error { return os.RemoveAll(dir) })
}

var number = regexp.MustCompile(`\d{1,6}`)

// match picks our topics and groups by their exact names, never by a common
// start, which another pipeline's could share.
func (p *Plan) match(topics, groups []string) {
	c := p.corpus
	for epoch := range int(c.Pipeline.Settings.Definition().GetLastEpoch()) + 1 { // one more may be half begun
		p.epochs = append(p.epochs, epoch+1)
	}
	// Without the definition, only the names tell which epochs there were.
	for _, name := range slices.Concat(topics, groups) {
		for _, digits := range number.FindAllString(name, -1) {
			epoch, _ := strconv.Atoi(digits) // the pattern admits only numbers
			if slices.Contains(topology.TopicNames(c.Pipeline.EpochTopics(epoch)), name) || slices.Contains(epochGroups(c, epoch), name) {
				p.epochs = append(p.epochs, epoch)
			}
		}
	}
	p.epochs = slices.Compact(slices.Sorted(slices.Values(p.epochs)))

	p.named = slices.Concat(c.Pipeline.SharedTopics(), c.Pipeline.ExportTopics(), c.Pipeline.OptionalTopics())
	ownGroups := []string{c.Pipeline.RetriedGroup()}
	for _, stage := range append(c.Pipeline.Settings.SharedStages(), c.Pipeline.OptionalStages()...) {
		ownGroups = append(ownGroups, stage.Group)
	}
	for _, topic := range topics {
		ownGroups = append(ownGroups, c.Pipeline.Stage(topology.InputRouter(topic)).Group)
	}
	for _, epoch := range p.epochs {
		p.named = append(p.named, c.Pipeline.EpochTopics(epoch)...)
		ownGroups = append(ownGroups, epochGroups(c, epoch)...)
	}
	for _, topic := range p.named {
		if !slices.Contains(topics, topic.Name) {
			continue
		}
		var detail string
		if topic.Role == topology.Metadata {
			detail = "with your metadata, which no source holds"
		}
		p.topics = append(p.topics, topic.Name)
		p.add("topic", topic.Name, detail)
	}
	for _, group := range slices.Sorted(slices.Values(groups)) {
		if slices.Contains(ownGroups, group) {
			p.groups = append(p.groups, group)
			p.add("group", group, "")
		}
	}
}

func epochGroups(c *corpus.Corpus, epoch int) []string {
	groups := []string{c.Pipeline.EpochStage(epoch, topology.Exporter(nil)).Group}
	for _, stage := range c.Pipeline.Settings.EpochStages(epoch, topology.Indexers...) {
		groups = append(groups, stage.Group)
	}
	return groups
}

func (p *Plan) refuseWhileRunning(ctx context.Context) error {
	if p.corpus.Options.Embedded() {
		return nil // we are the writer, so any member is what a killed run left behind
	}
	var busy []string
	for _, name := range p.groups {
		group, err := p.corpus.Pipeline.Kafka.DescribeGroup(ctx, name)
		if err != nil {
			return err
		}
		if group.Members > 0 {
			busy = append(busy, name)
		}
	}
	if busy != nil {
		return fmt.Errorf("services are running in %s; stop them first (one that was killed counts until its --session-timeout is over)",
			strings.Join(busy, ", "))
	}
	return nil
}

func (p *Plan) findIndices(ctx context.Context) error {
	c := p.corpus
	elastic := c.Options.Elastic.Enabled()
	filledElastic := slices.ContainsFunc(p.epochs, func(epoch int) bool {
		return slices.Contains(p.groups, c.Pipeline.EpochStage(epoch, topology.ElasticIndexer.Stage()).Group)
	})
	for _, epoch := range c.Pipeline.Settings.Definition().GetEpochs() { // its group may have expired
		filledElastic = filledElastic || slices.Contains(epoch.GetIndexers(), string(topology.ElasticIndexer))
	}
	if filledElastic && !elastic {
		return errors.New("the pipeline has filled Elasticsearch, whose indices a new one would refuse; set --elasticsearch, or --no-index to leave them")
	}
	if !elastic && (c.Folder == nil || !c.Folder.HasIndex()) {
		return nil
	}
	var epochs []search.Epoch
	index, err := c.Index(ctx)
	if err == nil {
		epochs, err = index.Epochs(ctx)
	}
	if len(epochs) == 0 { // an embedded index with a damaged catalog lists none
		if elastic || !p.alone || ctx.Err() != nil {
			return err
		}
		p.addFolder("index", filepath.Join(c.Folder.Path(), "index"), "embedded, and cannot be opened")
		return nil
	}
	for _, epoch := range epochs {
		// Elasticsearch's indices are named for the pipeline, whichever incarnation made them.
		ours := epoch.Stamp.PipelineID == c.Pipeline.Settings.Definition().GetId()
		if !elastic && !ours && !p.alone {
			continue
		}
		p.schedule(func(ctx context.Context) error { return index.Drop(ctx, epoch.Number) })
		for _, kind := range search.KindsOf(epoch.Format) {
			name, where := fmt.Sprintf("%s-%d", kind, epoch.Number), "embedded"
			if elastic {
				name, where = c.Pipeline.Prefix()+"-"+name, "at "+c.Options.Elastic.Address()
			}
			if !ours && c.Pipeline.Settings.Definition() != nil {
				where += ", made by another pipeline of this name"
			}
			p.add("index", name, where)
		}
	}
	return err
}

func (p *Plan) findOffloaded(ctx context.Context) error {
	c := p.corpus
	path, err := c.Pipeline.OpenPayloads()
	if err != nil {
		return err
	}
	if path == "" && c.Pipeline.Settings.Definition() == nil && len(p.topics) > 0 && !c.Options.Embedded() {
		p.Warning = "The settings topic is gone, and with it the offload path; name that with --offload-path to have its values deleted too."
	}
	if path == "" && !c.Options.Embedded() && !p.alone {
		return nil // an embedded corpus here has topics with the same names
	}
	for _, topic := range p.named {
		prefix, err := c.Pipeline.Payloads.Codec.TopicPrefix(topic.Name)
		if err != nil {
			return err
		}
		var objects, bytes int64
		err = c.Pipeline.Payloads.Blobs.List(ctx, prefix, func(object largemsg.Object) error {
			objects, bytes = objects+1, bytes+object.Size
			return nil
		})
		if refusal, _ := errors.AsType[minio.ErrorResponse](err); refusal.Code == minio.NoSuchBucket {
			return nil
		} else if err != nil {
			return fmt.Errorf("cannot list the offloaded values: %w", err)
		}
		// A versioned bucket may hold old versions even where nothing is listed.
		if objects > 0 || strings.HasPrefix(path, "s3://") {
			p.schedule(func(ctx context.Context) error {
				return s3.Explain(c.Pipeline.Payloads.Codec.DeleteTopic(ctx, topic.Name))
			})
		}
		if objects > 0 {
			p.add("offloaded", p.location(path, prefix), display.Plural(objects, "object")+", "+display.Bytes(bytes))
		}
	}
	return nil
}

func (p *Plan) location(path string, prefix largemsg.Location) string {
	switch {
	case strings.HasPrefix(path, "s3://"):
		path = "s3:/"
	case path == "":
		path = p.corpus.Options.Local.Data
	}
	return path + "/" + prefix.Bucket + "/" + prefix.Key
}

// findCaches sees only this machine's. The others wipe themselves when they
// meet a new pipeline.
func (p *Plan) findCaches() {
	c := p.corpus
	id := c.Pipeline.Settings.Definition().GetId()
	for _, service := range []string{"loader", "tfidf"} {
		owners := cache.Identities(c.Options.CacheDir(service))
		for _, dir := range slices.Sorted(maps.Keys(owners)) {
			if id != "" && strings.Contains(owners[dir], id) || p.alone && c.Options.Embedded() {
				p.addFolder("cache", dir, "")
			}
		}
	}
}

// Package pipeline_test runs the real binaries on real servers.
package pipeline_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/e2e/pipeline/rig"
	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/testkit/naive"
)

const (
	smallDocuments = 1100
	largeBytes     = 20 << 20
	lastWord       = "zyzzyva"
)

// deployment is the four services, with the tokenizer and tfidf twice each.
type deployment struct {
	*rig.Rig

	t                                 *testing.T
	random                            *rand.Rand
	loader, tokenizer, tfidf, indexer []*rig.Instance
}

// The steps build on one another, so the first failure ends the test.
func TestFourServicesFollowABucket(t *testing.T) {
	t.Parallel()
	d := &deployment{Rig: rig.New(t, stack.Servers(t).Brokers), t: t, random: rand.New(rand.NewPCG(1, 0))}
	for _, step := range []struct {
		name string
		run  func()
	}{
		{"start the services", d.start},
		{"load the bucket", d.load},
		{"update, rename and delete", d.change},
		{"follow notifications", d.notify},
		{"join rows and metadata", d.describe},
		{"write nothing when idle", d.idle},
		{"answer with live frequencies", d.queryFrequencies},
		{"restart from good caches", d.restartFromCaches},
		{"restart from corrupt caches", d.restartFromCorruptCaches},
		{"stop on SIGTERM", d.stop},
		{"fail an audit of unseen changes", d.failAudit},
	} {
		began := time.Now()
		t.Log(step.name)
		step.run()
		t.Logf("    took %.1fs", time.Since(began).Seconds())
	}
}

func (d *deployment) services() [][]*rig.Instance {
	return [][]*rig.Instance{d.loader, d.tokenizer, d.tfidf, d.indexer}
}

func (d *deployment) start() {
	d.loader, d.indexer = []*rig.Instance{d.Instance("loader", 0)}, []*rig.Instance{d.Instance("indexer", 0)}
	for number := range 2 {
		d.tokenizer, d.tfidf = append(d.tokenizer, d.Instance("tokenizer", number)), append(d.tfidf, d.Instance("tfidf", number))
	}
	// All at once, so that they race to create the pipeline.
	for _, instance := range slices.Concat(d.services()...) {
		instance.Start()
	}
	for _, instances := range d.services() {
		d.Must(rig.AwaitSharing(d.Context(), instances...))
	}
}

func (d *deployment) scanAndCheck() {
	d.Termflow("scan")
	d.Settle()
	d.Check()
}

func (d *deployment) load() {
	ctx, large := d.Context(), d.Bucket.Source()+"large.txt"
	chapter := rig.Text(d.random, 100_000)
	d.Must(d.Bucket.Fill(ctx, d.random, smallDocuments))
	d.Must(d.Bucket.Put(ctx, large, strings.Repeat(chapter, largeBytes/len(chapter)+1)+lastWord))
	d.scanAndCheck()

	hits, err := d.Search(ctx, "documents", `{"_source": ["id"], "query": {"multi_match": {"query": "`+lastWord+`", "fields": ["text.*"]}}}`)
	if d.Must(err); len(hits) != 1 || hits[0].ID != large {
		d.t.Fatalf("the large document's last word finds %v", hits)
	}
	var status struct{ Documents, Offloaded, Failed int }
	d.Must(json.Unmarshal([]byte(d.Termflow("status", "--format", "jsonl")), &status))
	if status.Documents != smallDocuments+1 || status.Offloaded != 1 || status.Failed != 0 {
		d.t.Fatalf("the status is %+v", status)
	}
	for _, instance := range slices.Concat(d.services()...) {
		if consumed, err := rig.Total(ctx, "termflow_consumed_records_total", "", instance); consumed == 0 {
			d.t.Fatalf("%s did none of the work (%v)", instance.Name, err)
		}
	}
}

func (d *deployment) change() {
	ctx, b := d.Context(), d.Bucket
	for number := range 20 {
		d.Must(errors.Join(b.Put(ctx, b.ID(number), rig.Page(d.random)), b.Remove(ctx, b.ID(100+number))))
	}
	d.Must(errors.Join(b.Put(ctx, b.Source()+"renamed.txt", b.Texts()[b.ID(200)]), b.Remove(ctx, b.ID(200))))
	d.Must(b.Put(ctx, b.Source()+"large.txt", "no longer large"))

	var report struct{ Changed, Deleted int }
	d.Must(json.Unmarshal([]byte(d.Termflow("scan", "--format", "jsonl")), &report))
	if report.Changed != 22 || report.Deleted != 21 {
		d.t.Fatalf("the scan reports %+v, want 22 changed and 21 deleted", report)
	}
	d.Settle()
	d.Check()
}

// notify sends no scan, and puts every record in one partition, as a bucket would.
func (d *deployment) notify() {
	ctx, b := d.Context(), d.Bucket
	byLine, byEvent, removed := b.Source()+"by line.txt", b.Source()+"by event + more.txt", b.ID(300)
	d.Must(errors.Join(b.Put(ctx, byLine, rig.Page(d.random)), b.Put(ctx, byEvent, rig.Page(d.random)), b.Remove(ctx, removed)))
	event := func(name, id string) []byte {
		return fmt.Appendf(nil, `{"Records":[{"eventSource":"aws:s3","eventName":%q,"s3":{"bucket":{"name":%q},"object":{"key":%q}}}]}`,
			name, b.Name, url.QueryEscape(b.Key(id)))
	}
	topic := d.Topic(topology.Sources)
	d.Must(d.Pipeline.Kafka.Produce(ctx, []kafka.Record{
		{Topic: topic, Value: []byte(byLine + "\n")},
		{Topic: topic, Value: event("ObjectCreated:Put", byEvent)},
		{Topic: topic, Value: event("ObjectRemoved:Delete", removed)},
	}))
	d.Settle()
	d.Check()
}

// describe gives metadata to documents that exist, and to a row before it does.
func (d *deployment) describe() {
	ctx, b := d.Context(), d.Bucket
	for _, id := range []string{b.ID(510), b.ID(511), record.RowID(b.Collection(0), "kept")} {
		d.Must(d.SetMetadata(ctx, id, `{"shelf":"first"}`))
	}
	d.Settle()
	d.Must(b.PutRows(ctx, b.Collection(0), map[string]string{"kept": "one", "changed": "two", "removed": "three"}))
	d.scanAndCheck()
}

func (d *deployment) ends() kafka.Offsets {
	layout := kafka.Layout{}
	for _, topic := range d.Pipeline.Settings.Topics() {
		layout[topic.Name] = rig.Partitions
	}
	layout[d.Topic(topology.Settings)] = 1
	ends, err := d.Pipeline.Kafka.Ends(d.Context(), layout)
	d.Must(err)
	return ends
}

func (d *deployment) expectEnds(before kafka.Offsets) {
	if after := d.ends(); !reflect.DeepEqual(before, after) {
		d.t.Fatalf("the topics have grown from\n%v to\n%v", before, after)
	}
}

func (d *deployment) idle() {
	before := d.ends()
	d.Termflow("scan")
	d.Must(retry.Sleep(d.Context(), 3*time.Second)) // several rounds of every owner's inspection
	d.Settle()
	before[d.Topic(topology.Settings)][0]++ // the scan's own record
	d.expectEnds(before)
}

func (d *deployment) queryFrequencies() {
	type answer struct {
		Documents, Vocabulary int
		DF                    map[string]int
	}
	truth := naive.New(d.Bucket.Texts())
	want := answer{len(truth.Documents), len(truth.DF), map[string]int{lastWord: 0}}
	for term := range truth.Documents[d.Bucket.ID(0)] {
		want.DF[term] = truth.DF[term]
	}
	query := url.Values{"term": slices.Collect(maps.Keys(want.DF))}.Encode()
	for _, instance := range d.tfidf {
		body, err := rig.Call(d.Context(), http.MethodGet, instance.Ops+"/v1/frequencies?"+query, "")
		d.Must(err)
		var got answer
		if d.Must(json.Unmarshal(body, &got)); !reflect.DeepEqual(got, want) {
			d.t.Fatalf("%s answers %v, want %v", instance.Name, got, want)
		}
	}
}

// restart stops an instance that is alone in its group, does something to its
// disk, and returns how many records it reads again to be ready.
func (d *deployment) restart(instance *rig.Instance, meanwhile func(disk string) error) int {
	ctx := d.Context()
	d.Must(rig.AwaitSharing(ctx, instance))
	d.Must(instance.Stop())
	d.Must(meanwhile(instance.Disk))
	instance.Start()
	d.Must(rig.AwaitSharing(ctx, instance))
	restored, err := rig.Total(ctx, "termflow_restored_records_total", "", instance)
	d.Must(err)
	return restored
}

func (d *deployment) restartFromCaches() {
	before := d.ends()
	d.Must(d.tfidf[1].Stop())
	d.tfidf = d.tfidf[:1]
	for _, instance := range slices.Concat(d.loader, d.tfidf) {
		if restored := d.restart(instance, func(string) error { return nil }); restored != 0 {
			d.t.Fatalf("%s read %d records again", instance.Name, restored)
		}
	}
	d.Settle()
	d.expectEnds(before)
}

func (d *deployment) restartFromCorruptCaches() {
	for _, instance := range slices.Concat(d.loader, d.tfidf) {
		for _, pattern := range []string{"*.sst", "MANIFEST-*"} {
			restored := d.restart(instance, func(disk string) error { return overwrite(disk, pattern) })
			if restored < smallDocuments {
				d.t.Fatalf("%s read only %d records again after damage to %s", instance.Name, restored, pattern)
			}
		}
	}
	// Only state that was restored whole can take these documents back correctly.
	for number := 400; number < 410; number++ {
		d.Must(d.Bucket.Remove(d.Context(), d.Bucket.ID(number)))
	}
	d.scanAndCheck()
}

// overwrite fills the matching files with other bytes, keeping their sizes.
func overwrite(disk, pattern string) error {
	return filepath.WalkDir(disk, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if matches, err := filepath.Match(pattern, entry.Name()); !matches {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return os.WriteFile(path, slices.Repeat([]byte{0xa5}, int(info.Size())), 0o600)
	})
}

func (d *deployment) stop() {
	for _, instance := range slices.Concat(d.services()...) {
		d.Must(instance.Stop())
	}
}

// failAudit shows that the audit, on which every other step rests, can fail in each way.
func (d *deployment) failAudit() {
	ctx, b := d.Context(), d.Bucket
	d.Must(errors.Join(b.Put(ctx, b.ID(5000), "unseen"), b.Put(ctx, b.ID(500), "rewritten"), b.Remove(ctx, b.ID(501))))
	d.Must(b.PutRows(ctx, b.Collection(0), map[string]string{"kept": "one", "changed": "four", "added": "five"}))
	const other = `{"shelf":"second"}`
	d.Must(errors.Join(d.SetMetadata(ctx, b.ID(510), other), d.SetMetadata(ctx, b.ID(511), ""), d.SetMetadata(ctx, b.ID(512), other)))
	d.Must(deadLetter(ctx, d.Pipeline, b.ID(502)))
	d.removeOffloadedDocument()

	const places, placesWithText, placesWithMetadata = 7, 3, 4 // of four topics and three indices
	f := d.Audit()
	if len(f.Lost) != 2*places || len(f.Resurrected) != 2*places || len(f.Outdated) != 2*placesWithText ||
		len(f.WrongMetadata) != 3*placesWithMetadata || len(f.MissingValues) != 1 || len(f.DeadLetters) != 1 ||
		!slices.Contains(f.WrongFrequencies, "df(unseen) is 0, want 1") || f.WrongScores == nil {
		d.t.Fatalf("the audit finds only:\n%v", f.Err())
	}
}

// removeOffloadedDocument takes the large document's first version, whose record is still there.
func (d *deployment) removeOffloadedDocument() {
	records, err := d.Records(d.Context(), topology.Documents)
	d.Must(err)
	large := slices.IndexFunc(records, func(record kafka.Record) bool { return rig.OffloadedAt(record) != "" })
	d.Must(d.Bucket.Remove(d.Context(), rig.OffloadedAt(records[large])))
}

func deadLetter(ctx context.Context, p *pipeline.Pipeline, id string) error {
	return p.DeadLetters.Send(ctx, p.Stage(topology.Loader), kafka.Record{Key: []byte(id)}, errors.New("made up"))
}

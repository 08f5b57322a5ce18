package rig

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	"github.com/termflow/termflow/internal/testkit/naive"
	"github.com/termflow/termflow/pkg/largemsg"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// The defaults of --top and --tolerance.
const top, tolerance = 10, 0.01

// Findings is every way in which a settled pipeline departs from its bucket.
type Findings struct {
	// These name a document once for each topic and index that is wrong about it.
	Lost, Resurrected []string
	Outdated          []string // held with another text
	WrongMetadata     []string
	// MissingValues names the records whose offloaded values are gone.
	MissingValues    []string
	WrongFrequencies []string
	DeadLetters      []string
	WrongScores      error
}

// Err returns nil if nothing was found.
func (f *Findings) Err() error {
	problems := []error{f.WrongScores}
	report := func(what string, found []string) {
		if slices.Sort(found); len(found) > 0 {
			problems = append(problems, fmt.Errorf("%d %s: %s", len(found), what, strings.Join(found[:min(len(found), 10)], "; ")))
		}
	}
	report("lost", f.Lost)
	report("resurrected", f.Resurrected)
	report("outdated", f.Outdated)
	report("with wrong metadata", f.WrongMetadata)
	report("missing offloaded values", f.MissingValues)
	report("wrong frequencies", f.WrongFrequencies)
	report("dead letters", f.DeadLetters)
	return errors.Join(problems...)
}

// Check fails the test unless the settled pipeline matches the bucket.
func (r *Rig) Check() {
	r.t.Helper()
	r.Must(r.Audit().Err())
}

// Audit compares the compacted topics and the indices with a naive recount of
// the bucket, and with the last value of each key in the metadata topic.
func (r *Rig) Audit() *Findings {
	r.t.Helper()
	texts := r.Bucket.Texts()
	metadata, err := r.Records(r.ctx, topology.Metadata)
	r.Must(err)
	offloaded, err := r.Bucket.offloaded(r.ctx)
	r.Must(err)
	a := &audit{rig: r, texts: texts, truth: naive.New(texts), metadata: ByKey(metadata), offloaded: offloaded}
	r.Must(errors.Join(a.topics(r.ctx), a.frequencies(r.ctx), a.indices(r.ctx), a.vectors(r.ctx), a.deadLetters(r.ctx)))
	return &a.Findings
}

type audit struct {
	Findings

	rig       *Rig
	texts     map[string]string
	truth     *naive.Recount
	metadata  map[string]kafka.Record
	offloaded map[string]bool
}

func (a *audit) compareIDs(place string, want map[string]string, held map[string]bool) {
	for id := range want {
		if !held[id] {
			a.Lost = append(a.Lost, id+" in "+place)
		}
	}
	for id, live := range held {
		if _, exists := want[id]; live && !exists {
			a.Resurrected = append(a.Resurrected, id+" in "+place)
		}
	}
}

func (a *audit) compareText(place, id, text string) {
	if want, live := a.texts[id]; live && text != want {
		a.Outdated = append(a.Outdated, id+" in "+place)
	}
}

func (a *audit) compareMetadata(place, id, object string) {
	want := string(a.metadata[id].Value)
	if _, live := a.texts[id]; live && object != want {
		a.WrongMetadata = append(a.WrongMetadata, fmt.Sprintf("%s in %s has %#q, want %#q", id, place, object, want))
	}
}

// read returns a topic's records, and notes those whose values are missing. On
// several brokers only current records count: each replica compacts by itself, so
// a new leader can show replaced ones after gc has rightly removed their values.
func (a *audit) read(ctx context.Context, role topology.Role) ([]kafka.Record, error) {
	cluster, err := a.rig.Pipeline.Kafka.Describe(ctx, a.rig.Topic(role))
	if err != nil {
		return nil, err
	}
	records, err := a.rig.Records(ctx, role)
	needed := records
	if cluster.Brokers > 1 {
		needed = kafka.Latest(records)
	}
	for _, record := range needed {
		if a.lacksValue(record) {
			a.MissingValues = append(a.MissingValues, fmt.Sprintf("%s in topic %s, at offset %d", record.Key, role, record.Offset))
		}
	}
	return records, err
}

func (a *audit) lacksValue(record kafka.Record) bool {
	uri := OffloadedAt(record)
	return uri != "" && !a.offloaded[uri]
}

// OffloadedAt returns the URI of a record's value, or "" if that is in the record.
func OffloadedAt(record kafka.Record) string {
	envelope, _ := largemsg.InspectValue(record.Value) // a tombstone has no URI either
	return envelope.URI
}

func (a *audit) topics(ctx context.Context) error {
	for _, role := range []topology.Role{topology.Manifest, topology.Documents, topology.TermCounts, topology.Scores} {
		records, err := a.read(ctx, role)
		if err != nil {
			return err
		}
		want, held := maps.Clone(a.texts), map[string]bool{}
		if role == topology.Manifest {
			for id := range a.texts {
				want[record.ObjectOf(id)] = "" // a collection has an entry besides its rows'
			}
		}
		for id, record := range ByKey(records) {
			held[id] = record.Value != nil
			if role == topology.Documents && held[id] && !a.lacksValue(record) {
				err = errors.Join(err, a.document(ctx, record))
			}
		}
		if err != nil {
			return err
		}
		a.compareIDs("topic "+role.Name, want, held)
	}
	return nil
}

func (a *audit) document(ctx context.Context, record kafka.Record) error {
	document := &pb.Document{}
	if err := a.rig.Pipeline.Payloads.With(ctx, record, func(payload []byte) error { return proto.Unmarshal(payload, document) }); err != nil {
		return err
	}
	a.compareText("topic documents", string(record.Key), document.GetText())
	a.compareMetadata("topic documents", string(record.Key), document.GetDescription().GetMetadataJson())
	return nil
}

// frequencies adds up the shares as their schema describes, without the product's table.
func (a *audit) frequencies(ctx context.Context) error {
	records, err := a.read(ctx, topology.Frequencies)
	if err != nil {
		return err
	}
	partitions := a.rig.Pipeline.Settings.Partitions()
	documents, shares := make([]int64, partitions), make([]map[string]int, partitions)
	for _, record := range records {
		if record.Value == nil {
			shares[record.Partition], documents[record.Partition] = nil, 0 // void until the next snapshot
			continue
		}
		share := &pb.Share{}
		if err := a.rig.Pipeline.Payloads.With(ctx, record, func(payload []byte) error { return proto.Unmarshal(payload, share) }); err != nil {
			return err
		}
		if share.GetSequence() == 0 || shares[record.Partition] == nil {
			shares[record.Partition] = map[string]int{}
		}
		documents[record.Partition] = share.GetDocuments()
		for i, term := range strings.Fields(share.GetTerms().GetTerms()) {
			shares[record.Partition][term] = int(share.GetTerms().GetDocuments()[i])
		}
	}

	n, published := 0, map[string]int{}
	for term := range a.truth.DF {
		published[term] = 0
	}
	for partition, share := range shares {
		n += int(documents[partition])
		for term, df := range share {
			published[term] += df
		}
	}
	if n != len(a.texts) {
		a.WrongFrequencies = append(a.WrongFrequencies, fmt.Sprintf("N is %d, want %d", n, len(a.texts)))
	}
	for term, df := range published {
		if df != a.truth.DF[term] {
			a.WrongFrequencies = append(a.WrongFrequencies, fmt.Sprintf("df(%s) is %d, want %d", term, df, a.truth.DF[term]))
		}
	}
	return nil
}

func (a *audit) indices(ctx context.Context) error {
	const everything = `{"size": 10000, "_source": ["id", "text", "keywords", "metadata_json"]}`
	documents, documentsErr := a.rig.Search(ctx, "documents", everything)
	scored, scoredErr := a.rig.Search(ctx, "keywords", everything)
	if err := errors.Join(documentsErr, scoredErr); err != nil {
		return err
	}
	held := map[string]bool{}
	for _, hit := range documents {
		held[hit.ID] = true
		a.compareText("the documents index", hit.ID, hit.text())
		a.compareMetadata("the documents index", hit.ID, hit.Metadata)
	}
	a.compareIDs("the documents index", a.texts, held)

	held, keywords := map[string]bool{}, map[string][]naive.Keyword{}
	for _, hit := range scored {
		held[hit.ID], keywords[hit.ID] = true, hit.Keywords
		a.compareMetadata("the keywords index", hit.ID, hit.Metadata)
	}
	a.compareIDs("the keywords index", a.texts, held)
	a.WrongScores = a.truth.Check(keywords, top, tolerance)
	return nil
}

func (a *audit) vectors(ctx context.Context) error {
	const place = "the vectors index"
	hits, err := a.rig.Search(ctx, "vectors", `{"size": 10000, "_source": ["id", "vector.term", "metadata_json"]}`)
	held := map[string]bool{}
	for _, hit := range hits {
		held[hit.ID] = true
		a.compareMetadata(place, hit.ID, hit.Metadata)
		want, live := a.truth.Documents[hit.ID]
		if live && !slices.Equal(slices.Sorted(slices.Values(hit.Vector.Term)), slices.Sorted(maps.Keys(want))) {
			a.Outdated = append(a.Outdated, hit.ID+" in "+place)
		}
	}
	a.compareIDs(place, a.texts, held)
	return err
}

func (a *audit) deadLetters(ctx context.Context) error {
	letters, err := a.rig.Records(ctx, topology.DeadLetters)
	for _, letter := range letters {
		a.DeadLetters = append(a.DeadLetters,
			fmt.Sprintf("%s by %s: %s", letter.Key, letter.Header(kafka.HeaderDescription), letter.Header(kafka.HeaderMessage)))
	}
	return err
}

// Hit is an entry of any index.
type Hit struct {
	ID       string                  `json:"id"`
	Text     map[string][]string     `json:"text"`
	Keywords []naive.Keyword         `json:"keywords"`
	Vector   struct{ Term []string } `json:"vector"`
	Metadata string                  `json:"metadata_json"`
}

func (h *Hit) text() string {
	var text strings.Builder
	for _, passages := range h.Text { // all but its own language are empty
		text.WriteString(strings.Join(passages, ""))
	}
	return text.String()
}

// Search queries an alias, such as "documents", as any client would.
func (r *Rig) Search(ctx context.Context, alias, query string) ([]Hit, error) {
	body, err := Call(ctx, http.MethodPost, r.servers.Elasticsearch+"/"+r.Prefix+"-"+alias+"/_search", query)
	if err != nil {
		return nil, err
	}
	var reply struct {
		Hits struct {
			Hits []struct {
				Source Hit `json:"_source"`
			}
		}
	}
	err = json.Unmarshal(body, &reply)
	hits := make([]Hit, len(reply.Hits.Hits))
	for i, hit := range reply.Hits.Hits {
		hits[i] = hit.Source
	}
	return hits, err
}

package rig

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/stream"
	"github.com/termflow/termflow/internal/testkit/naive"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// The defaults of --top and --tolerance.
const top, tolerance = 10, 0.01

// Findings is every way in which a settled pipeline departs from its bucket.
type Findings struct {
	// Lost and Resurrected name a document once for each topic and index that is wrong about it.
	Lost, Resurrected []string
	Outdated          []string // indexed with another text
	WrongFrequencies  []string
	DeadLetters       []string
	WrongScores       error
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
	report("wrong frequencies", f.WrongFrequencies)
	report("dead letters", f.DeadLetters)
	return errors.Join(problems...)
}

// Check fails the test unless the settled pipeline matches the bucket.
func (r *Rig) Check() {
	r.t.Helper()
	r.Must(r.Audit().Err())
}

// Audit compares the compacted topics and both indices with a naive recount of the bucket.
func (r *Rig) Audit() *Findings {
	r.t.Helper()
	texts := r.Bucket.Texts()
	a := &audit{rig: r, texts: texts, truth: naive.New(texts)}
	r.Must(errors.Join(a.topics(r.ctx), a.frequencies(r.ctx), a.indices(r.ctx), a.deadLetters(r.ctx)))
	return &a.Findings
}

type audit struct {
	Findings

	rig   *Rig
	texts map[string]string
	truth *naive.Corpus
}

func (a *audit) compareIDs(place string, held map[string]bool) {
	for id := range a.texts {
		if !held[id] {
			a.Lost = append(a.Lost, id+" in "+place)
		}
	}
	for id, live := range held {
		if _, exists := a.texts[id]; live && !exists {
			a.Resurrected = append(a.Resurrected, id+" in "+place)
		}
	}
}

func (a *audit) topics(ctx context.Context) error {
	for _, role := range []pipeline.Role{pipeline.Manifest, pipeline.Documents, pipeline.TermCounts, pipeline.Scores} {
		records, err := a.rig.Records(ctx, role)
		if err != nil {
			return err
		}
		held := map[string]bool{}
		for _, record := range records {
			held[string(record.Key)] = record.Value != nil
		}
		a.compareIDs("topic "+string(role), held)
	}
	return nil
}

// frequencies adds up the shares as their schema describes, without the product's table.
func (a *audit) frequencies(ctx context.Context) error {
	records, err := a.rig.Records(ctx, pipeline.Frequencies)
	if err != nil {
		return err
	}
	var documents [Partitions]int64
	var shares [Partitions]map[string]int
	for _, record := range records {
		if record.Value == nil {
			shares[record.Partition], documents[record.Partition] = nil, 0 // void until the next snapshot
			continue
		}
		share := &pb.Share{}
		if err := a.rig.Pipeline.WithPayload(ctx, record, func(payload []byte) error { return proto.Unmarshal(payload, share) }); err != nil {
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
	const everything = `{"size": 10000, "_source": ["id", "text", "keywords"]}`
	documents, documentsErr := a.rig.Search(ctx, "documents", everything)
	scored, scoredErr := a.rig.Search(ctx, "keywords", everything)
	if err := errors.Join(documentsErr, scoredErr); err != nil {
		return err
	}
	held := map[string]bool{}
	for _, hit := range documents {
		held[hit.ID] = true
		if want, live := a.texts[hit.ID]; live && hit.text() != want {
			a.Outdated = append(a.Outdated, hit.ID)
		}
	}
	a.compareIDs("the documents index", held)

	held, keywords := map[string]bool{}, map[string][]naive.Keyword{}
	for _, hit := range scored {
		held[hit.ID], keywords[hit.ID] = true, hit.Keywords
	}
	a.compareIDs("the keywords index", held)
	a.WrongScores = a.truth.Check(keywords, top, tolerance)
	return nil
}

func (a *audit) deadLetters(ctx context.Context) error {
	letters, err := a.rig.Records(ctx, pipeline.DeadLetters)
	for _, letter := range letters {
		a.DeadLetters = append(a.DeadLetters,
			fmt.Sprintf("%s by %s: %s", letter.Key, letter.Header(stream.HeaderDescription), letter.Header(stream.HeaderMessage)))
	}
	return err
}

// Hit is an entry of either index.
type Hit struct {
	ID       string              `json:"id"`
	Text     map[string][]string `json:"text"`
	Keywords []naive.Keyword     `json:"keywords"`
}

func (h *Hit) text() string {
	var text strings.Builder
	for _, passages := range h.Text { // all but its own language are empty
		text.WriteString(strings.Join(passages, ""))
	}
	return text.String()
}

// Search queries an alias, "documents" or "keywords", as any client would.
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

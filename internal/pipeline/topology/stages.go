package topology

import (
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Stage says what one step of the chain reads and writes. Its topics are created,
// checked, measured, collected and deleted from this alone.
type Stage struct {
	// Name is for logs and metrics, and names the consumer group unless Group does.
	Name, Group string
	// PerEpoch means that each epoch has a group of its own.
	PerEpoch bool
	// Optional means that the stage and its topics do not exist until they are enabled. It is
	// no part of the chain, so nothing waits for it. All epochs share it.
	Optional bool
	// Outputs are the topics that this stage alone writes.
	Inputs, Outputs []Role

	external  string // another producer's topic, in place of Inputs
	commitTag string
}

// The stages of the chain. Each process must be able to measure them without
// linking their code, as tfidf does to see what is on its way.
var (
	MetadataRouter = Stage{Name: "metadata", Inputs: []Role{Metadata}}
	Loader         = Stage{Name: "loader", Inputs: []Role{Sources, Inbox}, Outputs: []Role{Documents, Manifest}}
	Tokenizer      = Stage{Name: "tokenizer", PerEpoch: true, Inputs: []Role{Documents}, Outputs: []Role{TermCounts}}
	TFIDF          = Stage{Name: "tfidf", PerEpoch: true, Inputs: []Role{TermCounts}, Outputs: []Role{Frequencies, Scores}}
)

// InputRouter copies another producer's documents to their owners. Each topic
// has a group of its own, so that one that is deleted cannot stall the others.
func InputRouter(topic string) Stage { return Stage{Name: "input-" + topic, external: topic} }

// Exporter rewrites an epoch's scores for other consumers. A new export has a
// new id, which makes it start over.
func Exporter(export *pb.Export) Stage {
	stage := Stage{Name: "exporter", PerEpoch: true, Inputs: []Role{Scores}, commitTag: export.GetId()}
	for _, topic := range export.GetTopics() {
		if role := ExportRole(topic.GetRole()); !role.Events {
			stage.Outputs = append(stage.Outputs, role)
		}
	}
	return stage
}

// Indexer names an indexer's group. Each kind of index has its own, so that
// filling one never moves the other's offsets.
type Indexer string

// The kinds of index.
const (
	NoIndexer       Indexer = ""
	ElasticIndexer  Indexer = "indexer"
	EmbeddedIndexer Indexer = "indexer-embedded"
)

// Indexers lists every kind of index.
var Indexers = []Indexer{ElasticIndexer, EmbeddedIndexer}

// Stage returns the stage that writes documents, vectors and scores to this index.
func (i Indexer) Stage() Stage {
	return Stage{Name: "indexer", Group: string(i), PerEpoch: true, Inputs: []Role{Documents, TermCounts, Scores}}
}

package pipeline

import "github.com/termflow/termflow/internal/platform/kafka"

// The functions here say what each stage reads and writes. A service adds the
// work; Progress needs only this much.

// Indexer names an indexer's group. Each kind of index has its own, so that
// filling one never moves the other's offsets.
type Indexer string

// The kinds of index.
const (
	NoIndexer       Indexer = ""
	ElasticIndexer  Indexer = "indexer"
	EmbeddedIndexer Indexer = "indexer-embedded"
)

// LoaderStage turns requests and copies into documents.
func (n Names) LoaderStage() kafka.Stage {
	return kafka.Stage{
		Name: "loader", Group: n.Group("loader"),
		Inputs:  []string{n.Topic(Sources), n.Topic(Inbox)},
		Outputs: []string{n.Topic(Documents), n.Topic(Manifest)},
	}
}

// TokenizerStage turns documents into term vectors.
func (n Names) TokenizerStage(epoch int) kafka.Stage {
	return kafka.Stage{
		Name: "tokenizer", Group: n.EpochGroup(epoch, "tokenizer"),
		Inputs:  []string{n.Topic(Documents)},
		Outputs: []string{n.EpochTopic(epoch, TermCounts)},
	}
}

// TFIDFStage turns term vectors into frequencies and scores.
func (n Names) TFIDFStage(epoch int) kafka.Stage {
	return kafka.Stage{
		Name: "tfidf", Group: n.EpochGroup(epoch, "tfidf"),
		Inputs:  []string{n.EpochTopic(epoch, TermCounts)},
		Outputs: []string{n.EpochTopic(epoch, Frequencies), n.EpochTopic(epoch, Scores)},
	}
}

// IndexerStage writes documents and scores to an index.
func (n Names) IndexerStage(epoch int, indexer Indexer) kafka.Stage {
	return kafka.Stage{
		Name: "indexer", Group: n.EpochGroup(epoch, string(indexer)),
		Inputs: []string{n.Topic(Documents), n.EpochTopic(epoch, Scores)},
	}
}

// SharedStages lists the stages that all epochs share, in the chain's order.
func (p *Pipeline) SharedStages() []kafka.Stage {
	return append(p.routerStages(), p.LoaderStage())
}

// EpochStages lists an epoch's own stages, in the chain's order.
func (p *Pipeline) EpochStages(epoch int, indexers ...Indexer) []kafka.Stage {
	stages := []kafka.Stage{p.TokenizerStage(epoch), p.TFIDFStage(epoch)}
	for _, indexer := range indexers {
		if indexer != NoIndexer {
			stages = append(stages, p.IndexerStage(epoch, indexer))
		}
	}
	return append(stages, p.exporterStages(epoch)...)
}

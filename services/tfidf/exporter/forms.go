package exporter

import (
	"bytes"
	"encoding/json"

	hamba "github.com/hamba/avro/v2"

	"github.com/termflow/termflow/internal/ingest/avro"
	"github.com/termflow/termflow/internal/pipeline/topology"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// form is what a live document becomes in one topic.
type form struct {
	schema string // Avro
	// values returns the values to write under the document's id, with nil for a tombstone.
	values func(id string, scores *pb.Scores, encode encoder) ([][]byte, error)
}

var forms = map[topology.Role]form{
	topology.TermScores:       {scoreSchema, termScores},
	topology.TopTerms:         {scoreSchema, topTerm},
	topology.DocumentKeywords: {documentSchema, documentKeywords},
}

func tombstone() [][]byte { return [][]byte{nil} }

// encoder writes a value in the export's format.
type encoder func(value any) ([]byte, error)

func newEncoder(format string, schemaID uint32, schema string) encoder {
	if format != formatAvro {
		return encodeJSON
	}
	parsed := hamba.MustParse(schema)
	return func(value any) ([]byte, error) {
		if document, ok := value.(Document); ok {
			value = avroDocument{Document: document, Fields: asStrings(document.Metadata)}
		}
		return avro.Marshal(schemaID, parsed, value)
	}
}

// encodeJSON leaves <, > and & as they are, which json.Marshal would make six times as long.
func encodeJSON(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// scoreSchema is the record of bakdata's Kafka Streams demo, so its consumers work unchanged.
const scoreSchema = `{"type":"record","name":"TfIdfScore","namespace":"com.bakdata.kafka.tfidf",` +
	`"fields":[{"name":"term","type":"string"},{"name":"tf_idf","type":"double"}]}`

type score struct {
	Term  string  `avro:"term"   json:"term"`
	TFIDF float64 `avro:"tf_idf" json:"tf_idf"`
}

// termScores ends the last set with a tombstone, and then lists the new one.
func termScores(_ string, scores *pb.Scores, encode encoder) ([][]byte, error) {
	values := tombstone()
	for _, keyword := range scores.GetKeywords() {
		value, err := encode(score{keyword.GetTerm(), keyword.GetScore()})
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

func topTerm(_ string, scores *pb.Scores, encode encoder) ([][]byte, error) {
	if len(scores.GetKeywords()) == 0 {
		return tombstone(), nil
	}
	best := scores.GetKeywords()[0]
	value, err := encode(score{best.GetTerm(), best.GetScore()})
	return [][]byte{value}, err
}

package query

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strconv"

	"github.com/parquet-go/parquet-go"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/ranking/vector"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/pkg/nlp"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// rowGroupBytes bounds the vectors of one row group, which the writer holds in memory.
const rowGroupBytes = 8 << 20

// MatrixRow is a row of the Parquet file. Each list is in the order of the scores, best first.
type MatrixRow struct {
	ID       string `parquet:"id"`
	Title    string `parquet:"title"`
	Time     *int64 `parquet:"time,optional,timestamp(microsecond)"`
	Type     string `parquet:"type,dict"`
	Language string `parquet:"language,dict"`
	// Metadata is a JSON object, since its names and types differ from row to row.
	Metadata string `parquet:"metadata"`

	Terms   []MatrixTerm `parquet:"terms,list"`
	Phrases []MatrixTerm `parquet:"phrases,list"`
}

// MatrixTerm is a term or a phrase of a document.
type MatrixTerm struct {
	Term  string  `parquet:"term,dict"`
	Word  string  `parquet:"word,dict"`
	Count int64   `parquet:"count"`
	Score float64 `parquet:"score"`
}

// Matrix says what has been written.
type Matrix struct {
	Documents int
	// Scores counts the terms of all rows, and Phrases their phrases.
	Scores, Phrases int
	Notes           []string
}

// ErrNoRows means that a matrix would be empty. Its notes may say why.
var ErrNoRows = errors.New("there is no document to write")

// WriteMatrix writes a selection as Parquet, a row for each document in the order of the ids.
// The scores are those that Explain gives.
func (e *Explorer) WriteMatrix(ctx context.Context, selection search.Selection, w io.Writer) (written Matrix, err error) {
	// Not withEpoch, which may start over, while what has been written cannot be taken back.
	active, err := e.activeEpoch(ctx)
	if err != nil {
		return written, err
	}
	_, err = useEpoch(ctx, active, func(ctx context.Context, active *epoch) (none struct{}, err error) {
		request := spooling{selection: selection, topic: active.vectorTopic(), step: "reading vectors", convert: checkedCounts}
		return none, e.withSpool(ctx, request, func(vectors *spooled) error {
			written.Notes = vectors.notes
			if len(vectors.ids) == 0 {
				return ErrNoRows
			}
			return active.writeRows(w, vectors, &written, e.passing(ctx, "writing"))
		})
	})
	if err != nil && active.retired.Err() != nil {
		err = errors.New("a rebuild replaced the vectors while they were being read; ask again")
	}
	return written, err
}

func checkedCounts(payload []byte) ([]byte, error) {
	return payload, record.DecodingCounts(func(*pb.TermCounts) error { return nil })(payload)
}

func (e *epoch) writeRows(w io.Writer, vectors *spooled, written *Matrix, passing func(done, total int) error) error {
	writer := parquet.NewGenericWriter[MatrixRow](w, parquet.Compression(&parquet.Zstd))
	e.describeIn(writer)
	held := 0
	for i, id := range vectors.ids {
		payload, err := vectors.Get(id)
		if err := cmp.Or(err, passing(i, len(vectors.ids))); err != nil {
			return err
		}
		row, err := e.matrixRow(id, payload)
		if err != nil {
			return err
		}
		_, err = writer.Write([]MatrixRow{row})
		held += len(payload)
		if err == nil && held > rowGroupBytes {
			held, err = 0, writer.Flush()
		}
		if err != nil {
			return err
		}
		written.Documents++
		written.Scores += len(row.Terms)
		written.Phrases += len(row.Phrases)
	}
	return writer.Close()
}

// describeIn records what the scores were worked out with.
func (e *epoch) describeIn(writer *parquet.GenericWriter[MatrixRow]) {
	var n int64
	e.frequencies.View(func(corpus frequency.View) { n = corpus.Size() })
	formula := e.formula()
	writer.SetKeyValueMetadata("termflow.n", strconv.FormatInt(n, 10))
	writer.SetKeyValueMetadata("termflow.tf", formula.TF)
	writer.SetKeyValueMetadata("termflow.idf", formula.IDF)
	writer.SetKeyValueMetadata("termflow.norm", formula.Norm)
}

func (e *epoch) matrixRow(id string, payload []byte) (MatrixRow, error) {
	counts, err := vector.DecodeTermCounts(payload)
	if err != nil {
		return MatrixRow{}, err
	}
	about, scored := counts.GetDescription(), e.explain(nlp.Vector{Terms: vector.Unpack(counts.GetTerms()), Phrases: vector.Unpack(counts.GetPhrases())}, 0)
	row := MatrixRow{
		ID: id, Title: about.GetTitle(), Type: about.GetType(), Language: about.GetLanguage(), Metadata: string(object([]byte(about.GetMetadataJson()))),
		Terms: matrixTerms(scored.Keywords), Phrases: matrixTerms(scored.Phrases),
	}
	if about.GetTime().IsValid() {
		row.Time = new(about.GetTime().AsTime().UnixMicro())
	}
	return row, nil
}

func matrixTerms(keywords []ExplainedKeyword) []MatrixTerm {
	terms := make([]MatrixTerm, len(keywords))
	for i, k := range keywords {
		terms[i] = MatrixTerm{Term: k.Term, Word: k.Word, Count: int64(k.Count), Score: k.Score}
	}
	return terms
}

package cli

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/search"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/indexer"
)

// keywordsLine is one line of `run --format jsonl`.
type keywordsLine struct {
	ID       string           `json:"id"`
	Title    string           `json:"title"`
	Language string           `json:"language"`
	Keywords []search.Keyword `json:"keywords"`
	Phrases  []search.Keyword `json:"phrases,omitzero"`
}

func (r *runner) lineOf(id string, scores *pb.Scores) *keywordsLine {
	line := &keywordsLine{
		ID: id, Title: scores.GetDescription().GetTitle(), Language: scores.GetDescription().GetLanguage(),
		Keywords: indexer.Keywords(scores.GetKeywords()),
	}
	if r.analysis.Phrases {
		line.Phrases = indexer.Keywords(scores.GetPhrases())
	}
	return line
}

func (r *runner) printer() corpus.Printer {
	names, write := "document language keywords", writeKeywordsRow
	if r.flags.Output.Format == output.CSV {
		names, write = "id title language kind term word count df score", writeKeywordsCSV
	}
	var columns []output.Column
	for name := range strings.FieldsSeq(names) {
		columns = append(columns, output.Column{Name: name})
	}
	w := output.New(r.out, r.flags.Output, columns...)
	printer := r.rowPrinter(w, write)
	if r.flags.Output.Format == output.JSONL {
		printer = r.jsonPrinter(w)
	}
	printer.Flush = w.Close
	return printer
}

// jsonPrinter makes whole lines on every core, since no line depends on another.
func (r *runner) jsonPrinter(w *output.Writer) corpus.Printer {
	return corpus.Printer{
		Encode: func(id string, scores *pb.Scores) ([]byte, error) { return output.JSONLine(r.lineOf(id, scores)) },
		Print:  func(_ string, line []byte) error { return w.WriteLine(line) },
	}
}

func (r *runner) rowPrinter(w *output.Writer, write func(*output.Writer, *keywordsLine) error) corpus.Printer {
	return corpus.Printer{
		Encode: func(_ string, scores *pb.Scores) ([]byte, error) { return proto.Marshal(scores) },
		Print: func(id string, encoded []byte) error {
			scores := &pb.Scores{}
			if err := proto.Unmarshal(encoded, scores); err != nil {
				return err
			}
			return write(w, r.lineOf(id, scores))
		},
	}
}

func writeKeywordsRow(w *output.Writer, line *keywordsLine) error {
	err := w.Write(nil, shortID(line.ID), line.Language, scoredWords(line.Keywords))
	if err != nil || len(line.Phrases) == 0 {
		return err
	}
	return w.Write(nil, nil, nil, scoredWords(line.Phrases))
}

func scoredWords(keywords []search.Keyword) []string {
	words := make([]string, len(keywords))
	for i, keyword := range keywords {
		words[i] = fmt.Sprintf("%s %.3f", keyword.Word, keyword.Score)
	}
	return words
}

// writeKeywordsCSV writes a row per keyword, and one for a document that has none.
func writeKeywordsCSV(w *output.Writer, line *keywordsLine) error {
	if len(line.Keywords) == 0 {
		return w.Write(nil, line.ID, line.Title, line.Language, nil, nil, nil, nil, nil, nil)
	}
	var err error
	writeAll := func(kind string, keywords []search.Keyword) {
		for _, k := range keywords {
			if err == nil {
				err = w.Write(nil, line.ID, line.Title, line.Language, kind, k.Term, k.Word, k.Count, k.DF, k.Score)
			}
		}
	}
	writeAll("keyword", line.Keywords)
	writeAll("phrase", line.Phrases)
	return err
}

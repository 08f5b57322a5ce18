package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/termflow/termflow/internal/output"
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

func (r *runner) printKeywords(ctx context.Context) error {
	columns, write := []output.Column{{Name: "document"}, {Name: "language"}, {Name: "keywords"}}, writeKeywordsRow
	switch r.flags.Output.Format {
	case output.JSONL:
		write = func(w *output.Writer, line *keywordsLine) error { return w.Write(line) }
	case output.CSV:
		columns, write = nil, writeKeywordsCSV
		for name := range strings.FieldsSeq("id title language kind term word count df score") {
			columns = append(columns, output.Column{Name: name})
		}
	}
	w := output.New(r.out, r.flags.Output, columns...)
	r.progress.Clear()
	err := r.corpus.ExactScores(ctx, r.chain.Epoch, r.scoring.Top, r.named, func(id string, scores *pb.Scores) error {
		line := &keywordsLine{
			ID: id, Title: scores.GetDescription().GetTitle(), Language: scores.GetDescription().GetLanguage(),
			Keywords: indexer.Keywords(scores.GetKeywords()),
		}
		if r.analysis.Phrases {
			line.Phrases = indexer.Keywords(scores.GetPhrases())
		}
		return write(w, line)
	})
	return errors.Join(err, w.Close())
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

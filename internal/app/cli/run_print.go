package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/app/output"
	"github.com/termflow/termflow/internal/app/web"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/platform/display"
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
	names, writeRows := "document language keywords", writeKeywordsRow
	if r.flags.Output.Format == output.CSV {
		names, writeRows = "id title language kind term word count df score", writeKeywordsCSV
	}
	w := output.New(r.out, r.flags.Output, columns(names)...)
	if r.flags.Output.Format == output.JSONL {
		// Whole lines are made on every core, since no line depends on another.
		return corpus.Printer{
			Encode: func(id string, scores *pb.Scores) ([]byte, error) { return output.JSONLine(r.lineOf(id, scores)) },
			Print:  func(_ string, line []byte) error { return w.WriteLine(line) },
			Flush:  w.Close,
		}
	}
	return corpus.Printer{
		Encode: func(_ string, scores *pb.Scores) ([]byte, error) { return proto.Marshal(scores) },
		Print: func(id string, encoded []byte) error {
			scores := &pb.Scores{}
			err := proto.Unmarshal(encoded, scores)
			writeRows(w, r.lineOf(id, scores))
			return err
		},
		Flush: w.Close,
	}
}

func writeKeywordsRow(w *output.Writer, line *keywordsLine) {
	w.Row(shortID(line.ID), line.Language, scoredWords(line.Keywords))
	if len(line.Phrases) > 0 {
		w.Row(nil, nil, scoredWords(line.Phrases))
	}
}

func scoredWords(keywords []search.Keyword) []string {
	words := make([]string, len(keywords))
	for i, keyword := range keywords {
		words[i] = fmt.Sprintf("%s %.3f", keyword.Word, keyword.Score)
	}
	return words
}

// writeKeywordsCSV writes a row per keyword, and one for a document that has none.
func writeKeywordsCSV(w *output.Writer, line *keywordsLine) {
	if len(line.Keywords) == 0 {
		w.Row(line.ID, line.Title, line.Language, nil, nil, nil, nil, nil, nil)
	}
	for _, k := range line.Keywords {
		w.Row(line.ID, line.Title, line.Language, "keyword", k.Term, k.Word, k.Count, k.DF, k.Score)
	}
	for _, k := range line.Phrases {
		w.Row(line.ID, line.Title, line.Language, "phrase", k.Term, k.Word, k.Count, k.DF, k.Score)
	}
}

// report names a load's failures and sums it up. It returns the error that gives exit status 3.
func (r *runner) report(result corpus.LoadResult) error {
	outcome := r.nameFailures(result.Failures)
	r.say("%s, %s, %s offloaded, %s skipped, %s failed, in %.1fs",
		display.Plural(result.Documents, "document"), display.Bytes(result.Bytes), display.Count(result.Offloaded),
		display.Count(result.Skipped), display.Count(len(result.Failures)), time.Since(r.began).Seconds())
	if len(result.SkippedIDs) > 0 {
		r.say("Skipped: %s.", countByGroup(result.SkippedIDs))
	}
	if len(result.Guessed) > 0 {
		r.say("Guessed the encoding of %s: %s. If their words look wrong, name it with --encoding.",
			display.Plural(len(slices.Concat(slices.Collect(maps.Values(result.Guessed))...)), "file"), countByGroup(result.Guessed))
	}
	if result.Kept > 0 {
		r.say("Kept the last good version of %s that could not be read this time.", display.Plural(result.Kept, "document"))
	}
	r.nameLeftOut(result.LeftOut)
	if scan := result.Scan; scan.Changed < scan.Listed || scan.Deleted > 0 {
		r.say("Of %s, %s new or changed; %s deleted.",
			display.Plural(scan.Listed, "object"), display.Count(scan.Changed), display.Count(scan.Deleted))
	}
	if result.CorpusSize > result.Documents {
		r.say("Scored as part of a corpus of %s, which includes the sources of earlier runs.", display.Plural(result.CorpusSize, "document"))
	}
	if r.listener != nil {
		r.say("Next: open %s in a browser.", web.URL(r.listener))
	} else if !r.flags.NoIndex && result.Documents > 0 {
		r.say("Next: `termflow search WORD%[1]s`, or `termflow serve%[1]s` for the web page.", r.locationFlags())
	}
	return outcome
}

// nameLeftOut names the rows that were taken for no data, in the first few files that have any.
func (r *runner) nameLeftOut(rows map[string]string) {
	const mostNamed = 5
	ids := slices.Sorted(maps.Keys(rows))
	for _, id := range ids[:min(len(ids), mostNamed)] {
		r.say("Left out of %s as not data: %s.", shortID(id), rows[id])
	}
	if len(ids) > mostNamed {
		r.say("Rows were left out of %s too; `termflow cat manifest%s` names them.", display.Plural(len(ids)-mostNamed, "more file"), r.locationFlags())
	}
}

// countByGroup counts the objects of each group, the largest first. A lone one is named.
func countByGroup(ids map[string][]string) string {
	groups := slices.SortedFunc(maps.Keys(ids), func(a, b string) int { return cmp.Or(len(ids[b])-len(ids[a]), cmp.Compare(a, b)) })
	for i, group := range groups {
		which := display.Count(len(ids[group]))
		if len(ids[group]) == 1 {
			which = shortID(ids[group][0])
		}
		groups[i] = fmt.Sprintf("%s (%s)", group, which)
	}
	return strings.Join(groups, ", ")
}

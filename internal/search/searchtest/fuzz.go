package searchtest

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/pkg/nlp"
)

// OddTexts are what engines, and our own parser, could take for syntax.
var OddTexts = []string{
	`whale -"white whale" OR title:sea* shelf:"top`, `a:(b AND c)^2 /x.*/ y~1 [1 TO 2] \`, `{"match_all":{}}`, `{{#toJson}}x{{/toJson}}`,
	`*`, `*:*`, `_id:1 _exists_:text text.*:whale`, `-`, `OR OR OR`, `type:"" language:, shelf:""`, `<1-9>&~@#"`, "\x00\xff\ufdd0 \u0301*",
	"東* 京都* ｶﾞ", "whael wahle", `v1.* C++* .NET* a_*`,
	strings.Repeat("a* ", 48), `"` + strings.Join(strings.Split("abcdefghijklmnopqrstuvwxyzαβγδεζηθικλμνξοπρστυφχ", ""), `" "`), strings.Repeat("東京", 200), strings.Repeat("é", 300), strings.Repeat("x.", 1500),
}

// Fuzz holds an empty index to answering any text, wherever a search takes one, or to refusing it with a reason.
func Fuzz(f *testing.F, index search.Index) {
	f.Helper()
	header := search.Header{ID: "s3://sea/moby", Title: "Sea stories", Language: "en", Metadata: json.RawMessage(`{"shelf":"top","<1-9>&~@#\"":1}`)}
	ops := []search.Op{
		document(1, header, "The white whale of 東京都."), keywords(1, header, keyword("whale", 1)),
	}
	for _, language := range nlp.Languages() { // each of which multiplies a query's clauses
		ops = append(ops, document(1, search.Header{ID: language, Language: language}, "Ein weißer Wal"))
	}
	setup := errors.Join(index.Prepare(f.Context(), 1, stamp), index.Activate(f.Context(), 1))
	_, err := index.Write(f.Context(), 1, ops)
	if err := errors.Join(setup, err, index.Refresh(f.Context(), 1)); err != nil {
		f.Fatal(err)
	}
	for _, text := range OddTexts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, err := range AskEverywhere(t.Context(), index, header.ID, text) {
			if _, refused := errors.AsType[*search.QueryError](err); err != nil && !refused {
				t.Errorf("%q: %v", text, err)
			}
		}
	})
}

// AskEverywhere puts a text in each place of a search where a user can, and returns the outcomes.
func AskEverywhere(ctx context.Context, index search.Reader, id, text string) (outcomes []error) {
	for _, q := range []search.Query{
		{Selection: search.Selection{Text: text}},
		{Selection: search.Selection{Text: text, Match: search.MatchBest}, Sort: search.ByTime, Facets: 2, FacetFields: []string{search.FacetFolder}},
		{Selection: search.Selection{Text: "whale", Type: text, Language: text, Keywords: []string{text}}},
		{Selection: search.Selection{Sources: []string{text}, Metadata: []search.Field{{Name: text, Value: text}}}},
		{FacetFields: []string{text}},
	} {
		_, err := index.Search(ctx, q)
		outcomes = append(outcomes, err)
	}
	_, err := index.Piece(ctx, search.PieceQuery{ID: id, Text: text, Match: search.MatchClosest})
	return append(outcomes, err)
}

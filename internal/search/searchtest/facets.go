package searchtest

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/search"
)

func facets(f *fixture) {
	f.start()
	var ops []search.Op
	for i := range search.FacetSample + 40 {
		header := search.Header{
			ID: fmt.Sprintf("s3://firm/docs/%s%03d.txt", []string{"tax/2023/", "tax/2024/", "law/", ""}[i%4], i), Type: []string{"pdf", "pdf", "txt"}[i%3], Language: "en",
			Metadata: json.RawMessage(fmt.Sprintf(`{"Author":%q,"a+\"(b":["x","X","y%d"],"type":"own"}`, []string{"Ann Lee", "ann\u00a0lee", "Bo"}[i%3], i%2)),
		}
		if i >= 10 {
			header.Time = time.Date(2024, time.Month(2+i%2), 1+i%3, 23, 0, 0, 0, time.UTC)
		}
		body := []string{"budget plan for the coming year", "budget", "audit"}[i%5/2]
		cost := keyword("cost", 2)
		if i == 3 { // the first by id
			cost.Word = "costing"
			header.Metadata = append([]byte(`{"aa":1,`), header.Metadata[1:]...)
		}
		ops = append(ops, document(1, header, body), keywords(1, header, cost, keyword(fmt.Sprint("topic", i%7), 1)))
	}
	f.write(ops...)

	f.equal("a keyword as most spell it", f.search(search.Query{Facets: 1}).Facets, []search.Facet{{Term: "cost", Word: "costs", Count: 240}})
	fields := []string{"type", "folder", "language", "time", "AUTHOR", `a+"(b`, "metadata.type"}
	f.equal("the values", f.facetValues(search.Query{FacetFields: fields}), "pdf 160, txt 80; s3://firm/docs/tax/ 120, s3://firm/docs/law/ 60; en 240; "+
		"2024-02 115, 2024-03 115; Ann Lee 160, Bo 80; x 240, y0 120, y1 120; own 240")
	var named []string
	for _, facet := range f.search(search.Query{FacetFields: []string{search.AllMetadata}}).Fields {
		named = append(named, facet.Field)
	}
	f.equal("all metadata, the commonest first", named, []string{`metadata.a+"(b`, "metadata.author", "metadata.type", "metadata.aa"})
	narrowed := search.Selection{Sources: []string{"s3://firm/docs/tax/"}, Since: time.Date(2024, 3, 2, 0, 0, 0, 0, time.UTC)}
	f.equal("a level down", f.facetValues(search.Query{Selection: narrowed, FacetFields: []string{"folder", "time"}}),
		"s3://firm/docs/tax/2024/ 38; 2024-03-02 19, 2024-03-03 19")

	for _, q := range []search.Query{{}, text("budget"), text("budget OR audit"), best("plan audit"), best("which plan does next year need to pass an audit")} {
		q.FacetFields, q.Facets = fields, 4
		results := f.countsAreTrue(q)
		f.equal("facets of "+q.Text, []int{len(results.Facets), len(results.Fields)}, []int{q.Facets, len(q.FacetFields)})
		for _, facet := range results.Fields {
			f.equal("values of "+facet.Field, len(facet.Values) > 0, true)
		}
	}

	newest := text("budget")
	newest.Sort, newest.Limit = search.ByTime, search.MaxLimit
	hits := f.search(newest).Hits
	for i, hit := range hits[1:] {
		if before := hits[i]; hit.Time.After(before.Time) || hit.Time.Equal(before.Time) && hit.ID < before.ID || hit.Score == 0 {
			f.Fatalf("sorted by time, %+v follows %+v", hit, before)
		}
	}
	f.equal("the last has no time", len(hits) == 192 && hits[191].Time.IsZero(), true)
}

func (f *fixture) facetValues(q search.Query) string {
	f.Helper()
	var fields []string
	for _, facet := range f.search(q).Fields {
		var values []string
		for _, value := range facet.Values {
			values = append(values, fmt.Sprint(value.Value, " ", value.Count))
		}
		fields = append(fields, strings.Join(values, ", "))
	}
	return strings.Join(fields, "; ")
}

package searchtest

import "github.com/termflow/termflow/internal/search"

func marks(f *fixture) {
	f.start()
	for id, body := range map[string]string{"a": "The ships passed the river banks.", "b": "A ship by the bank of a river.", "c": "No boat."} {
		f.write(document(1, english(id), body), keywords(1, english(id)), vector(1, english(id), "any"))
	}
	for _, selection := range []search.Selection{{}, {Terms: []string{"any"}}, {Text: "ship OR boat"}} {
		plain, shown := f.search(search.Query{Selection: selection}), f.search(search.Query{Selection: selection, Mark: `"river bank" kraken passing`})
		f.equal("the order", idsOf(shown.Hits), idsOf(plain.Hits))
		want := map[string]string{"a": "The ships [passed] the [river banks].", "b": "A ship by the bank of a river.", "c": "No boat."}
		if selection.Text != "" {
			want = map[string]string{"a": "The [ships passed] the [river banks].", "b": "A [ship] by the bank of a river.", "c": "No [boat]."}
		}
		got := map[string]string{}
		for i, hit := range shown.Hits {
			got[hit.ID] = marked(hit)
			f.equal("a score", hit.Score, plain.Hits[i].Score)
		}
		f.equal("the snippets", got, want)
	}
}

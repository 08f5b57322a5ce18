package search_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/termflow/termflow/e2e/stack"
	answers "github.com/termflow/termflow/internal/corpus/query"
	"github.com/termflow/termflow/internal/search"
)

func TestBackEndsFindTheSameThemesInAnyLoadOrder(t *testing.T) {
	const documents = 300
	c := readCorpus(t)
	c.documents, c.vectors, c.keywords = c.documents[:documents], c.vectors[:documents], c.keywords[:documents]
	themesOn := func(index search.Index) (all []answers.Themes) {
		start(t, index)
		c.load(t, index)
		for _, q := range []answers.ThemeQuery{{}, {Selection: search.Selection{Text: "memory"}, Count: 4}} {
			answer, err := answers.NewFinder(index).Themes(t.Context(), q, answers.Unlimited)
			must(t, err)
			all = append(all, answer)
		}
		return all
	}
	local := themesOn(openEmbedded(t, t.TempDir()))
	if local[0].Documents != documents || len(local[0].Themes) < 3 || local[1].Documents == documents || len(local[1].Themes) != 4 {
		t.Fatalf("nothing to compare: %v", local)
	}
	slices.Reverse(c.documents)
	slices.Reverse(c.vectors)
	if cluster := themesOn(open(t, optionsFor(stack.Servers(t).Elasticsearch), stack.Prefix(t))); !reflect.DeepEqual(local, cluster) {
		t.Errorf("embedded %v\ncluster  %v", local, cluster)
	}
}

package report

import "testing"

func TestTargetsAreJudgedByMedians(t *testing.T) {
	got := Markdown([]Row{
		{Work: "a", Unit: "s", Ours: Samples{9, 1, 2}, Peer: "p", Theirs: Samples{4}, Target: Faster(2)},
		{Work: "b", Unit: "s", Ours: Samples{1, 3}, Peer: "p", Theirs: Samples{3.9}, Target: Faster(2)},
		{Work: "c", Unit: "s", Ours: Samples{3.2}, Peer: "p", Theirs: Samples{2}, Target: AtMost(1.5)},
		{Work: "d", Unit: "MB", Ours: Samples{600}, Target: Under(600)},
		{Work: "e", Ours: Samples{1234.4}},
		{Work: "f", Unit: "a second", Ours: Samples{30}, Peer: "p", Theirs: Samples{20}, Target: AtLeast(2)},
	})
	const want = `
| Work | termflow | Peer | Its figure | Ratio | Target | Holds |
|---|---|---|---|---|---|---|
| a | 2 s (1 to 9, n=3) | p | 4 s | 2× less | 2× less or better | yes |
| b | 2 s (1 to 3, n=2) | p | 3.9 s | 1.95× less | 2× less or better | **no** |
| c | 3.2 s | p | 2 s | 1.6× | at most 1.5× | **no** |
| d | 600 MB |  |  |  | under 600 | **no** |
| f | 30 a second | p | 20 a second | 1.5× | at least 2× | **no** |

| Also measured | termflow | Peer | Its figure | Ratio |
|---|---|---|---|---|
| e | 1234 |  |  |  |
`
	if got != want {
		t.Errorf("got%s\nwant%s", got, want)
	}
}

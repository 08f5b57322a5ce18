package frequency

import (
	"maps"
	"math/rand/v2"
	"testing"
)

func TestCountsBehaveLikeAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var got counts
	want := map[uint32]int32{}
	for range 5000 {
		// The odd pages stay empty, and the last ones narrow.
		page := 2 * random.Uint32N(6)
		id := page*pageTerms + random.Uint32N(pageTerms)
		value := random.Int32N(256)
		if page < 6 && random.IntN(200) == 0 {
			value = []int32{256, 1 << 30, -1}[random.IntN(3)]
		}
		got.set(id, value)
		if want[id] = value; value == 0 {
			delete(want, id)
		}
	}
	if !maps.Equal(maps.Collect(got.nonZero()), want) || got.at(unknown) != 0 {
		t.Error("the counts differ from what was set")
	}
	if got[0].wide == nil || got[1] != (page{}) || got[10].wide != nil {
		t.Errorf("pages take more room than their counts need: %v", got)
	}
}

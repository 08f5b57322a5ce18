package measure_test

import (
	"testing"

	"github.com/termflow/termflow/bench/quality/measure"
)

// Against aabb, the entropies of xxyz are 1 and 1.5 bits with 1 in common, and those of xxxy 1 and 0.8113 with 0.3113.
func TestGroupsScoreAsWorkedOut(t *testing.T) {
	for groups, want := range map[string]float64{"yyxx": 1, "xyxy": 0, "xxxx": 0, "xxyz": 1 / 1.25, "xxxy": 0.3113 / 0.9056} {
		wantClose(t, "the NMI of "+groups, measure.NMI([]byte("aabb"), []rune(groups)), want)
	}
}

package phrasemodel_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/termflow/termflow/pkg/nlp/phrasemodel"
)

// Four units share an integer, so the sums that reach the limits are the ones that could spill over.
func TestLogOddsEqualsPlainArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, draw := range []func(unit int) int{
		func(int) int { return random.IntN(2*phrasemodel.MaxNumber+1) - phrasemodel.MaxNumber },
		func(unit int) int { return (unit%2*2 - 1) * phrasemodel.MaxNumber },
	} {
		var numbers phrasemodel.Numbers
		var features phrasemodel.Features
		for feature := range features {
			features[feature] = uint8(random.IntN(phrasemodel.MaxValues))
		}
		want := 0
		for unit := range phrasemodel.Units {
			sum := 0
			for feature, value := range features {
				numbers.Rows[feature][value][unit] = int16(draw(unit))
				sum += int(numbers.Rows[feature][value][unit])
			}
			numbers.Output[unit] = int16(draw(unit))
			want += int(numbers.Output[unit]) * max(sum, 0)
		}
		parsed, err := phrasemodel.Parse("# a comment\n" + numbers.String())
		if err != nil {
			t.Fatal(err)
		}
		if got := phrasemodel.New(parsed).LogOdds(&features); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}

func TestBadRowsAreRefused(t *testing.T) {
	zeros := strings.Repeat(" 0", phrasemodel.Units-1)
	for _, line := range []string{"output" + zeros, "40=0 1" + zeros, "0=64 1" + zeros, "x 1" + zeros, "0=0 820" + zeros, "0=0 0.5" + zeros} {
		if _, err := phrasemodel.Parse(line); err == nil {
			t.Errorf("%q was accepted", line)
		}
	}
}

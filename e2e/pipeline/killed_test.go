package pipeline_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/termflow/termflow/e2e/pipeline/rig"
	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/embedded"
	"github.com/termflow/termflow/internal/testkit/clitest"
	"github.com/termflow/termflow/internal/testkit/naive"
)

var (
	seed    = flag.Uint64("seed", 1, "decides the documents and the moments of the kills")
	victims = flag.Int("victims", 3, "data folders whose runs are killed")
)

// killedRuns has one data folder that is left in peace, and some whose every run is killed first.
type killedRuns struct {
	t       *testing.T
	fixture *clitest.Fixture
	random  *rand.Rand
	data    string
}

func TestAKilledRunEndsLikeAnUndisturbedOne(t *testing.T) {
	t.Parallel()
	t.Logf("seed %d", *seed)
	k := &killedRuns{t: t, fixture: clitest.New(t), random: rand.New(rand.NewPCG(*seed, 0)), data: t.TempDir()}
	write := func(from, to int) {
		for number := from; number < to; number++ {
			k.fixture.Write(fmt.Sprint(number, ".txt"), rig.Page(k.random))
		}
	}
	write(0, 150)
	k.compare("first load", "plain")

	write(100, 200)
	for number := range 30 {
		k.fixture.Remove(fmt.Sprint(number, ".txt"))
	}
	k.compare("update", "plain")
	k.compare("rebuild", "smooth")
}

func (k *killedRuns) termflow(ctx context.Context, t *testing.T, folder string, args ...string) rig.Result {
	t.Helper()
	return rig.Run(ctx, t, stack.Command(t, "termflow", slices.Concat(args, []string{"--data", filepath.Join(k.data, folder), "--format", "jsonl"})...))
}

func (k *killedRuns) compare(phase, idf string) {
	// With no tolerance the index is exact too. The short session spares each run the wait for the killed one.
	run := []string{
		"run", k.fixture.Docs, "--analyzer", "plain", "--idf", idf, "--tolerance", "0", "--offload-threshold", "1kB", "--session-timeout", "2s",
	}
	stack.Binary(k.t, "termflow")
	began := time.Now()
	want := k.termflow(k.t.Context(), k.t, "undisturbed", run...)
	length := time.Since(began)
	truth := naive.New(k.fixture.Texts)
	truth.IDF = idf
	if err := truth.Check(clitest.Keywords(k.t, want.Stdout), 10, 0); err != nil || want.Status != 0 {
		k.t.Fatalf("%s: status %d: %v\n%s", phase, want.Status, err, want.Stderr)
	}

	passed := k.t.Run(phase, func(t *testing.T) {
		for victim := range *victims {
			// Each victim takes its moment from its own slice of the run.
			share := (float64(victim) + k.random.Float64()) / float64(*victims)
			folder, moment := fmt.Sprint("victim-", victim), time.Duration(share*float64(length))
			t.Run(folder, func(t *testing.T) {
				doomed, cancel := context.WithTimeout(t.Context(), moment)
				defer cancel()
				t.Logf("SIGKILL after %s of %s gave status %d", moment, length, k.termflow(doomed, t, folder, run...).Status)
				if got := k.termflow(t.Context(), t, folder, run...); got.Status != 0 || got.Stdout != want.Stdout {
					t.Fatalf("status %d, and the output differs by: %v\n%s", got.Status, truth.Check(clitest.Keywords(t, got.Stdout), 10, 0), got.Stderr)
				}
				if err := k.checkIndex(t.Context(), folder, truth); err != nil {
					t.Fatal(err)
				}
			})
		}
	})
	if !passed {
		k.t.FailNow()
	}
}

// checkIndex holds both embedded indices to the texts and their exact keywords.
func (k *killedRuns) checkIndex(ctx context.Context, folder string, truth *naive.Recount) error {
	index, err := embedded.Open(filepath.Join(k.data, folder, "index"))
	if err != nil {
		return err
	}
	defer index.Close()
	epochs, err := index.Epochs(ctx)
	if err != nil || len(epochs) != 1 || !epochs[0].Active {
		return errors.Join(err, fmt.Errorf("want one active epoch, got %+v", epochs))
	}
	missing, keywords := maps.Clone(k.fixture.Texts), map[string][]naive.Keyword{}
	err = errors.Join(
		index.Scan(ctx, epochs[0].Number, search.KindDocuments, func(entry search.Entry) error {
			if text, live := missing[entry.ID]; !live || entry.TextHash != search.HashText(text) {
				return fmt.Errorf("%s is indexed with a text that it no longer has", entry.ID)
			}
			delete(missing, entry.ID)
			return nil
		}),
		index.Scan(ctx, epochs[0].Number, search.KindKeywords, func(entry search.Entry) error {
			for _, w := range entry.Keywords {
				keywords[entry.ID] = append(keywords[entry.ID], naive.Keyword{Term: w.Term, Count: int(w.Count), DF: int(w.DF), Score: w.Score})
			}
			return nil
		}),
	)
	if err == nil && len(missing) > 0 {
		err = fmt.Errorf("the index lacks %v", slices.Sorted(maps.Keys(missing)))
	}
	return errors.Join(err, truth.Check(keywords, 10, 0))
}

package largemsg_test

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/pkg/largemsg/memstore"
)

const marksKey = "p/t/gc-marks.json"

var hourOfGrace = largemsg.CollectOptions{Grace: time.Hour}

func referencing(uris ...string) largemsg.References {
	return func(_ context.Context, keep func(string)) error {
		for _, uri := range uris {
			keep(uri)
		}
		return nil
	}
}

func offload(t *testing.T, codec *largemsg.Codec, topic string) (uri string) {
	t.Helper()
	data, err := codec.EncodeValue(t.Context(), topic, []byte("payload"))
	check(t, err)
	return string(data[1:])
}

func putText(t *testing.T, store largemsg.Store, key, text string) {
	t.Helper()
	check(t, store.Put(t.Context(), largemsg.Location{Bucket: "b", Key: key}, strings.NewReader(text), int64(len(text))))
}

type tally struct{ referenced, waiting, shared, removed int }

func wantCollect(t *testing.T, codec *largemsg.Codec, references largemsg.References, opts largemsg.CollectOptions, want tally) {
	t.Helper()
	report, err := codec.Collect(t.Context(), "t", references, opts)
	check(t, err)
	if got := (tally{report.Referenced, report.Waiting, report.Shared, len(report.Removed)}); got != want {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func TestGraceStartsWhenFirstSeenUnreferenced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		codec, store := newCodec(t, largemsg.Config{Threshold: 1})
		live, orphan := offload(t, codec, "t"), offload(t, codec, "t")
		time.Sleep(100 * time.Hour)

		wantCollect(t, codec, referencing(live), hourOfGrace, tally{referenced: 1, waiting: 1})
		marks, err := codec.Fetch(t.Context(), largemsg.Envelope{URI: "mem://b/" + marksKey})
		if want := `{"version":1,"unreferenced_since":{"` + strings.TrimPrefix(orphan, "mem://b/p/t/") + `":"2000-01-05T04:00:00Z"}}`; string(marks) != want {
			t.Fatalf("the marks are %s, %v; want %s", marks, err, want)
		}
		time.Sleep(time.Hour - time.Second)
		wantCollect(t, codec, referencing(live), hourOfGrace, tally{referenced: 1, waiting: 1})
		time.Sleep(time.Second)
		wantCollect(t, codec, referencing(live), largemsg.CollectOptions{}, tally{referenced: 1, waiting: 1})
		wantCollect(t, codec, referencing(live), hourOfGrace, tally{referenced: 1, removed: 1})
		if left := storedKeys(t, store, ""); !slices.Equal(left, []string{strings.TrimPrefix(live, "mem://b/")}) {
			t.Fatalf("left %q", left)
		}
	})
}

func TestAReferenceRestartsTheGracePeriod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		codec, _ := newCodec(t, largemsg.Config{Threshold: 1})
		late := offload(t, codec, "t")
		wantCollect(t, codec, referencing(), hourOfGrace, tally{waiting: 1})
		time.Sleep(2 * time.Hour)
		wantCollect(t, codec, referencing(late), hourOfGrace, tally{referenced: 1})
		wantCollect(t, codec, referencing(), hourOfGrace, tally{waiting: 1})
	})
}

func TestASlowScanDoesNotUseUpTheGracePeriod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		codec, _ := newCodec(t, largemsg.Config{Threshold: 1})
		offload(t, codec, "t")
		slow := func(context.Context, func(string)) error { time.Sleep(5 * time.Hour); return nil }
		wantCollect(t, codec, slow, hourOfGrace, tally{waiting: 1})
		wantCollect(t, codec, slow, hourOfGrace, tally{waiting: 1})
		wantCollect(t, codec, slow, hourOfGrace, tally{removed: 1})
	})
}

func TestDryRunAndFailedScansChangeNothing(t *testing.T) {
	codec, store := newCodec(t, largemsg.Config{Threshold: 1})
	offload(t, codec, "t")
	before, atOnce := storedKeys(t, store, ""), largemsg.CollectOptions{Grace: largemsg.NoGrace}
	wantCollect(t, codec, referencing(), largemsg.CollectOptions{DryRun: true}, tally{waiting: 1})
	wantCollect(t, codec, referencing(), largemsg.CollectOptions{DryRun: true, Grace: largemsg.NoGrace}, tally{removed: 1})

	_, failed := codec.Collect(t.Context(), "t", func(context.Context, func(string)) error { return errOutage }, atOnce)
	ctx, cancel := context.WithCancel(t.Context())
	_, cancelled := codec.Collect(ctx, "t", func(context.Context, func(string)) error { cancel(); return nil }, atOnce)
	if after := storedKeys(t, store, ""); !errors.Is(failed, errOutage) || !errors.Is(cancelled, context.Canceled) || !slices.Equal(before, after) {
		t.Fatalf("got %v and %v, and left %q", failed, cancelled, after)
	}
	_, err := codec.Collect(t.Context(), "t", referencing(), largemsg.CollectOptions{Grace: -time.Hour})
	wantKind(t, err, largemsg.ErrConfig)
}

func TestCollectTouchesOnlyWhatIsSafe(t *testing.T) {
	codec, store := newCodec(t, largemsg.Config{Threshold: 1})
	hashed, _ := newCodec(t, largemsg.Config{Threshold: 1, Store: store, IDs: largemsg.MurmurHash})
	nested, _ := newCodec(t, largemsg.Config{Threshold: 1, Store: store, BasePath: "mem://b/p/t/"})
	offload(t, codec, "t2")
	offload(t, nested, "values")
	putText(t, store, "p/t/README", "not a payload")
	escaped := strings.ReplaceAll(offload(t, codec, "t"), "-", "%2d")
	kept := storedKeys(t, store, "")
	offload(t, hashed, "t")

	wantCollect(t, codec, referencing(escaped, "junk"), largemsg.CollectOptions{Grace: largemsg.NoGrace}, tally{referenced: 1, shared: 1})
	wantCollect(t, codec, referencing(escaped), largemsg.CollectOptions{Grace: largemsg.NoGrace, IncludeShared: true}, tally{referenced: 1, removed: 1})
	if left := storedKeys(t, store, ""); !slices.Equal(left, kept) {
		t.Fatalf("left %q, want %q", left, kept)
	}
}

func TestUnreadableMarks(t *testing.T) {
	codec, store := newCodec(t, largemsg.Config{Threshold: 1})
	offload(t, codec, "t")
	putText(t, store, marksKey, `{"version":1,"unreferenced_si`)
	wantCollect(t, codec, referencing(), hourOfGrace, tally{waiting: 1})

	putText(t, store, marksKey, `{"version":2,"unreferenced_since":[]}`)
	if _, err := codec.Collect(t.Context(), "t", referencing(), hourOfGrace); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Fatalf("got %v for marks of a later format", err)
	}
}

// Producers whose records arrive late and two collectors with slow scans and
// slow writes share one topic, modelled as compacted at once.
func TestCollectBesideProducersAndAnotherCollector(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		codec, store := newCodec(t, largemsg.Config{Threshold: 1, Store: &hookedStore{
			Store: memstore.New(),
			onPut: func(at largemsg.Location) error {
				if at.Key == marksKey {
					time.Sleep(3 * time.Hour)
				}
				return nil
			},
		}})
		var mu sync.Mutex
		topic := map[int]string{}
		retained := func() []string {
			mu.Lock()
			defer mu.Unlock()
			return slices.Collect(maps.Values(topic))
		}
		var workers sync.WaitGroup
		for seed := range uint64(5) {
			random := rand.New(rand.NewPCG(seed, 5))
			pause := func() { time.Sleep(time.Duration(random.Int64N(int64(time.Hour)))) }
			produce := func() error {
				data, err := codec.EncodeValue(t.Context(), "t", []byte("payload"))
				pause()
				mu.Lock()
				defer mu.Unlock()
				topic[random.IntN(20)] = string(data[1:])
				delete(topic, random.IntN(100))
				return err
			}
			collect := func() error {
				_, err := codec.Collect(t.Context(), "t", func(ctx context.Context, keep func(string)) error {
					defer pause()
					return referencing(retained()...)(ctx, keep)
				}, hourOfGrace)
				for _, uri := range retained() {
					_, fetchErr := codec.Size(t.Context(), largemsg.Envelope{URI: uri})
					err = errors.Join(err, fetchErr)
				}
				return err
			}
			step, steps := produce, 300
			if seed < 2 {
				step, steps = collect, 40
			}
			workers.Go(func() {
				for range steps {
					if err := step(); err != nil {
						t.Error(err)
					}
				}
			})
		}
		workers.Wait()

		if stored := len(storedKeys(t, store, "")); stored > 300 {
			t.Errorf("%d of 900 objects were left during the traffic", stored)
		}
		for range 2 {
			_, err := codec.Collect(t.Context(), "t", referencing(retained()...), hourOfGrace)
			check(t, err)
			time.Sleep(time.Hour)
		}
		wantCollect(t, codec, referencing(retained()...), hourOfGrace, tally{referenced: len(topic)})
	})
}

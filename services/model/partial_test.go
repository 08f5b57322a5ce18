package model

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/platform/config"
)

// In a small corpus every change rings nearly every alarm. Here most stay silent, so one that is missing shows.
func TestPartialSweepsKeepTheTolerance(t *testing.T) {
	const documents, rounds, changes = 1000, 4, 6
	for seed := *firstSeed; seed < *firstSeed+(*histories+1)/2; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, seed, func(w *world) {
				w.broker.Stream.BatchRecords, w.broker.Pipeline.Payloads.OffloadThreshold = 1000, config.Bytes(1e6)
				w.scoring.Tolerance, w.scoring.RescoreDelay = pick(w.random, 0.01, 0.03), 20*time.Millisecond
				w.scoring.Top = []int{10, 3, 0}[seed%3]
				w.norms, w.words = []string{"none"}, rand.NewZipf(w.random, 1.1, 2, 5000).Uint64
			})
			w.export()
			rows := map[string]string{}
			for row := range documents {
				rows[fmt.Sprint(row)] = w.text()
			}
			w.write("large.jsonl", rows)
			w.heal()
			w.scan()
			w.settle()
			for range rounds {
				for range changes {
					w.editLarge()
					w.scan()
					w.settle()
				}
				w.checkExport()
				w.check()
				pick(w.random, w.restart, w.lateWrite, w.broker.Compact)()
				w.heal()
			}
			const ifAllWereFull = documents * rounds * changes
			if full, partial := w.swept("full"), w.swept("partial"); partial == 0 || full+partial > ifAllWereFull*3/4 {
				t.Errorf("full sweeps checked %d documents and partial ones %d; full ones alone would check %d", full, partial, ifAllWereFull)
			}
		})
	}
}

// editLarge adds, changes or removes a few rows. They may share a word, whose df then jumps.
func (w *world) editLarge() {
	rows := maps.Clone(w.files["large.jsonl"])
	shared := strings.Repeat(fmt.Sprint(" w", w.words()), w.random.IntN(2))
	for range 1 + w.random.IntN(4) {
		key := fmt.Sprint(w.random.IntN(2 * len(rows)))
		if delete(rows, key); w.random.IntN(3) > 0 {
			rows[key] = strings.TrimSpace(w.text() + shared)
		}
	}
	w.write("large.jsonl", rows)
}

// swept counts the documents that one kind of sweep has checked, in every tfidf instance that has run.
func (w *world) swept(kind string) (documents int) {
	families, err := w.tfidfMetrics.Gather()
	w.must(err)
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			if family.GetName() == "termflow_swept_documents_total" && strings.Contains(metric.String(), kind) {
				documents += int(metric.GetCounter().GetValue())
			}
		}
	}
	return documents
}

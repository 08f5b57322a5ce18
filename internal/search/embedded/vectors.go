package embedded

import (
	"context"
	"slices"
	"strconv"

	bleve "github.com/blevesearch/bleve_index_api"

	"github.com/termflow/termflow/internal/ranking/frequency"
	"github.com/termflow/termflow/internal/search"
)

// activeVectors opens the active epoch's vectors index or, if the epoch is of format 1, the one that stands in for it.
func (x *Index) activeVectors(ctx context.Context, standIn search.Kind) (v *view, earlier bool, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	epoch, err := x.activeEpoch()
	switch {
	case err != nil:
		return nil, false, err
	case slices.Contains(search.KindsOf(x.catalog.Epochs[epoch].Format), search.KindVectors):
		return x.stores[x.path(epoch, search.KindVectors)].view(ctx), false, nil
	case standIn == noStandIn:
		return nil, true, search.ErrNoVectors
	default:
		return x.stores[x.path(epoch, standIn)].view(ctx), true, nil
	}
}

const noStandIn search.Kind = ""

// readVectors runs a query on the view of activeVectors.
func readVectors[T any](ctx context.Context, x *Index, standIn search.Kind, query func(v *view, earlier bool) T) (result T, err error) {
	v, earlier, err := x.activeVectors(ctx, standIn)
	if err != nil {
		return result, err
	}
	defer v.close()
	answer := query(v, earlier)
	if v.err != nil {
		return result, v.err
	}
	return answer, nil
}

// vector returns a live document's vector, or nil.
func (v *view) vector(id string) *search.Vector {
	if entry, live := v.live(id); live {
		return entry.asVector()
	}
	return nil
}

// Similar implements search.Reader.
func (x *Index) Similar(ctx context.Context, id string, limit int) ([]search.Neighbor, error) {
	return search.Similar(ctx, x, id, limit)
}

// Nominate implements search.VectorReader.
func (x *Index) Nominate(ctx context.Context, q search.Nomination) (search.Nominees, error) {
	return readVectors(ctx, x, search.KindKeywords, func(v *view, earlier bool) search.Nominees {
		field, value := countFields[q.Unit], func(count uint64) float64 { return float64(count) }
		if earlier {
			field, value = fieldScore, frequencyWeight
		}
		var matches []match
		for _, term := range q.Terms {
			product := func(posting *bleve.TermFieldDoc, _ uint64) float64 { return term.Weight * value(posting.Freq) }
			matches = union(matches, v.scored(field, term.Term, product))
		}
		nominees := search.Nominees{Total: int64(len(matches)), KeywordsOnly: earlier}
		if q.Divisor != "" && !earlier {
			matches = v.divided(matches, divisorField(q.Unit, q.Divisor))
		}
		for _, r := range v.best(matches, q.Limit) {
			nominees.IDs = append(nominees.IDs, r.id)
		}
		return nominees
	})
}

// divided divides each score by the entry's value of a field.
func (v *view) divided(matches []match, field string) []match {
	divided := make([]match, 0, len(matches))
	v.values(field, matches, func(m match, value []byte) {
		if divisor, err := strconv.ParseFloat(string(value), 64); v.check(err) {
			divided = append(divided, match{number: m.number, score: m.score / divisor})
		}
	})
	return divided
}

// Vectors implements search.VectorReader. Like Scan, it holds no view during a visit.
func (x *Index) Vectors(ctx context.Context, ids []string, visit func(*search.Vector) error) error {
	const batchBytes = 64 << 10
	for len(ids) > 0 {
		batch, err := readVectors(ctx, x, noStandIn, func(vectors *view, _ bool) (batch []*search.Vector) {
			for size := 0; len(ids) > 0 && size < batchBytes; ids = ids[1:] {
				size += len(ids[0])
				if found := vectors.vector(ids[0]); found != nil {
					batch, size = append(batch, found), size+found.Size()+len(found.Metadata)
				}
			}
			return batch
		})
		for i := 0; err == nil && i < len(batch); i++ {
			err = visit(batch[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Frequencies implements search.VectorReader. They are always exact.
func (x *Index) Frequencies(ctx context.Context, terms []string) (search.Frequencies, error) {
	return readVectors(ctx, x, noStandIn, func(vectors *view, _ bool) search.Frequencies {
		return search.Frequencies{N: vectors.count(fieldLive, liveTerm), DFs: vectors.counts(countFields[frequency.Terms], terms)}
	})
}

// Published implements search.VectorReader.
func (x *Index) Published(ctx context.Context, ids []string) (map[string]*search.Keywords, error) {
	return read(ctx, x, func(documents, keywords *view) (map[string]*search.Keywords, error) {
		return x.newEngine(documents, keywords).Keywords(ctx, ids)
	})
}

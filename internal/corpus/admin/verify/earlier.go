package verify

import (
	"context"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// An earlier release extracted other texts and counted other terms, so a recount
// would differ from what it stored, and prove nothing. Its vectors are taken for
// the truth instead, and all that follows from them is held to that.

// unknownText stands for the hash of a text that was not read anew.
const unknownText = "?"

func (p *pass) recountIfCurrent(ctx context.Context) error {
	if !p.epoch.Outdated() {
		return p.recount(ctx)
	}
	p.listed = append(p.listed, func(string) bool { return true }) // term-counts is the listing
	return nil
}

// isEarlier tells a document whose object has not been read again since the upgrade.
func isEarlier(got, want *pb.Description) bool { return got.GetType() == "" && want.GetType() != "" }

// adoptEarlier puts the earlier release's vectors in place of the recount's.
func (p *pass) adoptEarlier(ctx context.Context, verdicts []map[string]verdict) error {
	earlier := map[string]int64{} // the offset of each one's vector
	for _, partition := range verdicts {
		for id, found := range partition {
			if found.earlier {
				earlier[id] = found.offset
			}
		}
	}
	if len(earlier) == 0 {
		return nil
	}
	return p.pipeline.Records.ReadAll(ctx, p.pipeline.EpochTopic(p.epoch.Number, topology.TermCounts), func(rec kafka.Record) error {
		id := string(rec.Key)
		if offset, found := earlier[id]; !found || rec.Offset != offset {
			return nil
		}
		damage, err := p.withPayload(ctx, rec, record.DecodingCounts(func(counts *pb.TermCounts) error { return p.truth.put(id, counts, unknownText) }))
		if damage != nil {
			p.differ(InVectors, id, "unreadable: %v", damage)
		} else {
			p.report.Earlier++
		}
		return err
	})
}

package loader

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"

	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// namesRoom is the space for the names in one list of skips. A record holds up to three lists.
const namesRoom = 300_000

// fitSkips sorts skips, and drops the names that a record has no room for. Their counts stay.
func fitSkips(skips []*pb.Skip) {
	slices.SortFunc(skips, func(a, b *pb.Skip) int {
		return cmp.Or(cmp.Compare(a.GetReason(), b.GetReason()), cmp.Compare(a.GetType(), b.GetType()))
	})
	const framing = 3
	room := namesRoom
	for _, skip := range skips {
		slices.Sort(skip.GetNames())
		for i, name := range skip.GetNames() {
			room -= len(name) + framing
			if room < 0 {
				skip.Names = skip.GetNames()[:i]
				break
			}
		}
	}
}

// addSkip counts and names one more file under its reason.
func addSkip(skips []*pb.Skip, reason, id string) []*pb.Skip {
	return mergeSkip(skips, &pb.Skip{Reason: reason, Count: 1, Names: []string{id}})
}

func mergeSkip(skips []*pb.Skip, more *pb.Skip) []*pb.Skip {
	i := slices.IndexFunc(skips, func(skip *pb.Skip) bool { return skip.GetReason() == more.GetReason() })
	if i < 0 {
		return append(skips, proto.CloneOf(more))
	}
	skips[i].Count += more.GetCount()
	skips[i].Names = append(skips[i].Names, more.GetNames()...)
	return skips
}

// revised returns a source's omissions with those that lie in a part replaced by the ones found there.
func revised(old *pb.Omissions, part Part, found *pb.Omissions) *pb.Omissions {
	revise := func(old, found []*pb.Skip) (skips []*pb.Skip) {
		for _, skip := range old {
			kept := slices.DeleteFunc(slices.Clone(skip.GetNames()), part.Holds)
			if count := skip.GetCount() - int64(len(skip.GetNames())-len(kept)); count > 0 {
				skips = append(skips, &pb.Skip{Reason: skip.GetReason(), Count: count, Names: kept})
			}
		}
		for _, skip := range found {
			skips = mergeSkip(skips, skip)
		}
		fitSkips(skips)
		return skips
	}
	return &pb.Omissions{
		Skipped:    revise(old.GetSkipped(), found.GetSkipped()),
		Unreadable: revise(old.GetUnreadable(), found.GetUnreadable()),
		Misnamed:   revise(old.GetMisnamed(), found.GetMisnamed()),
	}
}

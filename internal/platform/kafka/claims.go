package kafka

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"time"
)

// claims says which partitions a member has state for, with times in Unix milliseconds.
// A clock that is off only moves more partitions. Generations would not do, since they
// start anew when a group expires.
type claims struct {
	// Since holds when the member got each of its partitions.
	Since map[int]int64 `json:"since,omitempty"`
	// Until holds when it gave up others.
	Until map[int]int64 `json:"until,omitempty"`
}

// formerPerHeld bounds Until, since the broker stores a whole group's claims in one record.
const formerPerHeld = 3

// readClaims takes anything unreadable for no claims, as an earlier release's members have.
func readClaims(data []byte) claims {
	var read claims
	if json.Unmarshal(data, &read) != nil {
		return claims{}
	}
	return read
}

// after returns the claims of a member that now holds these partitions.
func (c claims) after(partitions []int, now time.Time) claims {
	next := claims{Since: map[int]int64{}, Until: map[int]int64{}}
	maps.Copy(next.Until, c.Until)
	for partition := range c.Since {
		next.Until[partition] = now.UnixMilli()
	}
	for _, partition := range partitions {
		next.Since[partition] = cmp.Or(c.Since[partition], now.UnixMilli())
		delete(next.Until, partition)
	}
	latestFirst := slices.SortedFunc(maps.Keys(next.Until), func(a, b int) int { return cmp.Or(cmp.Compare(next.Until[b], next.Until[a]), a-b) })
	for _, partition := range latestFirst[min(len(latestFirst), formerPerHeld*len(partitions)):] {
		delete(next.Until, partition)
	}
	return next
}

// claim is one member's to one partition. A lower rank is stronger.
type claim struct {
	member    *hand
	partition int
	rank      int64
}

// strongestFirst puts held partitions first, the oldest at the top. So a member gives up what it got
// last, and one that was away outranks those that stood in for it. A partition that nobody
// holds then goes back to whoever had it last.
func strongestFirst(members []*hand) []claim {
	var all []claim
	for _, member := range members {
		for partition, since := range member.claims.Since {
			all = append(all, claim{member, partition, since})
		}
		for partition, until := range member.claims.Until {
			all = append(all, claim{member, partition, math.MaxInt64 - until})
		}
	}
	slices.SortStableFunc(all, func(a, b claim) int { return cmp.Or(cmp.Compare(a.rank, b.rank), a.partition-b.partition) })
	return all
}

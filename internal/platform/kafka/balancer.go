package kafka

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	kafkago "github.com/segmentio/kafka-go"
)

// claimsFile is in a stage's StateDir.
const claimsFile = "partitions"

// balancer is one member's part in a sticky assignment. Each member joins with its
// claims, and the leader grants them as far as the loads stay even. So members
// need no identity, and the leader no memory.
type balancer struct {
	file string // may be empty

	mu     sync.Mutex
	claims claims
}

func newBalancer(stateDir string) *balancer {
	if stateDir == "" {
		return &balancer{}
	}
	file := filepath.Join(stateDir, claimsFile)
	data, _ := os.ReadFile(file) // a new member has none
	return &balancer{file: file, claims: readClaims(data)}
}

// hold notes the member's new partitions. It fails only to keep them for a restart.
func (b *balancer) hold(partitions []int, now time.Time) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	before := b.claims
	b.claims = before.after(partitions, now)
	if b.file == "" || maps.Equal(b.claims.Since, before.Since) {
		return nil
	}
	data, err := json.Marshal(b.claims)
	if err != nil {
		return err
	}
	return os.WriteFile(b.file, data, 0o600)
}

// ProtocolName is the first release's, whose leader ignores claims. A broker
// turns away a member that has no protocol in common with the others.
func (*balancer) ProtocolName() string { return "termflow-by-number" }

func (b *balancer) UserData() ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return json.Marshal(b.claims)
}

// AssignGroups gives a member the same partitions of each of its topics. kafka-go's balancers
// go by the order in which the broker happens to list them, which differs between topics.
func (*balancer) AssignGroups(members []kafkago.GroupMember, partitions []kafkago.Partition) kafkago.GroupMemberAssignments {
	counts := map[string]int{}
	for _, partition := range partitions {
		counts[partition.Topic] = max(counts[partition.Topic], partition.ID+1)
	}
	// Two pipelines may have named their groups alike. Members with the same first input share its work.
	teams := map[string][]*hand{}
	for _, member := range members {
		if len(member.Topics) > 0 {
			teams[member.Topics[0]] = append(teams[member.Topics[0]], &hand{GroupMember: member, claims: readClaims(member.UserData)})
		}
	}
	assignments := kafkago.GroupMemberAssignments{}
	for input, team := range teams {
		deal(team, counts[input])
		for _, member := range team {
			assignments[member.ID] = member.byTopic(counts)
		}
	}
	return assignments
}

// hand is a member and the partitions that it is being dealt.
type hand struct {
	kafkago.GroupMember

	claims claims
	dealt  []int
}

func (h *hand) byTopic(counts map[string]int) map[string][]int {
	assigned := map[string][]int{}
	for _, topic := range h.Topics {
		for _, partition := range h.dealt {
			if partition < counts[topic] {
				assigned[topic] = append(assigned[topic], partition)
			}
		}
	}
	return assigned
}

// deal divides the partitions below count so that no member has two more than another.
func deal(members []*hand, count int) {
	slices.SortFunc(members, func(a, b *hand) int { return cmp.Compare(a.ID, b.ID) })
	least, spare := count/len(members), count%len(members)
	taken := make([]bool, count)
	for _, claim := range strongestFirst(members) {
		load := len(claim.member.dealt)
		free := claim.partition >= 0 && claim.partition < count && !taken[claim.partition]
		if !free || load > least || load == least && spare == 0 {
			continue
		}
		if load == least {
			spare--
		}
		claim.member.dealt, taken[claim.partition] = append(claim.member.dealt, claim.partition), true
	}
	for partition := range count {
		if !taken[partition] {
			member := slices.MinFunc(members, func(a, b *hand) int { return len(a.dealt) - len(b.dealt) })
			member.dealt = append(member.dealt, partition)
		}
	}
}

package kafka

import (
	"slices"

	kafkago "github.com/segmentio/kafka-go"
)

// byNumber deals partitions out by their number, so that a member gets the same
// ones of every topic. kafka-go's balancers go by the order in which the broker
// happens to list them, which differs between topics.
type byNumber struct{}

func (byNumber) ProtocolName() string { return "termflow-by-number" }

func (byNumber) UserData() ([]byte, error) { return nil, nil }

func (byNumber) AssignGroups(members []kafkago.GroupMember, partitions []kafkago.Partition) kafkago.GroupMemberAssignments {
	assignments := kafkago.GroupMemberAssignments{}
	subscribers := map[string][]string{}
	for _, member := range members {
		assignments[member.ID] = map[string][]int{}
		for _, topic := range member.Topics {
			subscribers[topic] = append(subscribers[topic], member.ID)
		}
	}
	for _, ids := range subscribers {
		slices.Sort(ids)
	}
	for _, partition := range partitions {
		if ids := subscribers[partition.Topic]; len(ids) > 0 {
			owned := assignments[ids[partition.ID%len(ids)]]
			owned[partition.Topic] = append(owned[partition.Topic], partition.ID)
		}
	}
	return assignments
}

package release_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/segmentio/kafka-go"
)

// On one pipeline, today's services stand by until the release's have gone. So each
// version gets a pipeline of its own here, and the two name their groups alike.
func TestMembersOfBothReleasesJoinOneGroupWhicheverLeads(t *testing.T) {
	t.Parallel()
	for _, order := range [][]version{{release(t), today(t)}, {today(t), release(t)}} {
		t.Run(order[0].name+" leads", func(t *testing.T) {
			t.Parallel()
			const service = "termflow-tokenizer"
			leader := newSite(t, order[0], true)
			sites := []*site{leader, leader.another(order[1])}
			for _, s := range sites {
				s.start(service, "--group-template "+leader.prefix+".{name}")
				s.awaitReady(service, s.running[0])
			}
			client := leader.kafka()
			must(t, leader.running[0].WaitUntil(t.Context(), func(ctx context.Context) error {
				return allAssigned(ctx, client, leader.prefix+".tokenizer", len(sites))
			}))
			for _, s := range sites {
				if log := s.running[0].Log(); strings.Contains(log, "WARN") || strings.Contains(log, "ERROR") {
					t.Errorf("%s has had trouble:\n%s", s.name, log)
				}
				s.stop()
			}
		})
	}
}

// allAssigned says why a group's members do not each have both partitions of an input and an output.
func allAssigned(ctx context.Context, client *kafka.Client, name string, members int) error {
	described, err := client.DescribeGroups(ctx, &kafka.DescribeGroupsRequest{GroupIDs: []string{name}})
	if err != nil {
		return err
	}
	group, assigned := described.Groups[0], 0
	for _, member := range group.Members {
		for _, topic := range member.MemberAssignments.Topics {
			assigned += len(topic.Partitions)
		}
	}
	if group.GroupState != "Stable" || len(group.Members) != members || assigned != 4*members {
		return fmt.Errorf("the group is %+v", group)
	}
	return nil
}

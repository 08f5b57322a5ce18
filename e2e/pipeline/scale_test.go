package pipeline_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/termflow/termflow/e2e/pipeline/rig"
	"github.com/termflow/termflow/e2e/stack"
)

const manyPartitions = 64

func TestScalingAndRestartsMoveLittle(t *testing.T) {
	t.Parallel()
	r := rig.New(t, stack.Servers(t).Brokers, fmt.Sprint("partitions=", manyPartitions), "session-timeout=6s")
	stages := []*scaled{{Rig: r, t: t, service: "loader"}, {Rig: r, t: t, service: "tfidf"}}
	for _, s := range stages {
		for number := range 4 {
			s.instances = append(s.instances, r.Instance(s.service, number))
			s.instances[number].Start()
		}
	}
	r.Instance("tokenizer", 0).Start()
	r.Instance("indexer", 0).Start()
	for _, s := range stages {
		s.await(s.instances...)
	}
	r.Must(r.Bucket.Fill(r.Context(), rand.New(rand.NewPCG(1, 0)), 300))
	r.Termflow("scan")
	r.Settle()

	for _, s := range stages {
		s.owners = s.await(s.instances...)
		s.scaleOutAndIn()
		s.restartInTurn()
		s.killOne()
		s.restartAll()
	}
	r.Must(r.Bucket.Fill(r.Context(), rand.New(rand.NewPCG(2, 0)), 100))
	r.Termflow("scan")
	r.Settle()
	r.Check()
}

// scaled is a stage with state and four instances.
type scaled struct {
	*rig.Rig

	t         *testing.T
	service   string
	instances []*rig.Instance
	owners    map[string]*rig.Instance // at the start
}

func (s *scaled) await(instances ...*rig.Instance) map[string]*rig.Instance {
	s.t.Helper()
	owners, err := rig.AwaitOwners(s.Context(), manyPartitions, instances...)
	s.Must(err)
	return owners
}

// expectMoves requires that so many partitions have left their first owners, all for one instance.
func (s *scaled) expectMoves(step string, owners map[string]*rig.Instance, want int, to *rig.Instance) {
	s.t.Helper()
	moved := 0
	for partition, owner := range owners {
		if owner == s.owners[partition] {
			continue
		}
		if moved++; owner != to {
			s.t.Errorf("%s: %s went from %s to %s", step, partition, s.owners[partition].Name, owner.Name)
		}
	}
	s.t.Logf("%s, %s: %d of %d partitions have another owner", s.service, step, moved, manyPartitions)
	if moved != want {
		s.t.Errorf("%s: %d partitions have another owner, want %d", step, moved, want)
	}
}

func (s *scaled) restored(instances ...*rig.Instance) int {
	s.t.Helper()
	total, err := rig.Total(s.Context(), "termflow_restored_records_total", "", instances...)
	s.Must(err)
	return total
}

func (s *scaled) scaleOutAndIn() {
	before := s.restored(s.instances...)
	fifth := s.Instance(s.service, 4, "--data", s.instances[0].Disk) // a folder may be shared
	fifth.Start()
	s.expectMoves("4 to 5", s.await(append(slices.Clone(s.instances), fifth)...), manyPartitions/5, fifth)
	if s.restored(fifth) == 0 {
		s.t.Errorf("%s has restored nothing, so the count proves nothing", fifth.Name)
	}
	s.Must(fifth.Stop())
	s.expectMoves("back to 4", s.await(s.instances...), 0, nil)
	if again := s.restored(s.instances...) - before; again > 0 {
		s.t.Errorf("the instances of %s that stayed have restored %d records", s.service, again)
	}
}

// restartInTurn lets the group rebalance while each instance is away.
func (s *scaled) restartInTurn() {
	for i, instance := range s.instances {
		s.Must(instance.Stop())
		s.await(slices.Delete(slices.Clone(s.instances), i, i+1)...)
		instance.Start()
		s.expectMoves("a restart of "+instance.Name, s.await(s.instances...), 0, nil)
		if restored := s.restored(instance); restored > 0 {
			s.t.Errorf("%s has restored %d records", instance.Name, restored)
		}
	}
}

// killOne has an instance back before the group has missed it.
func (s *scaled) killOne() {
	s.instances[1].Kill()
	s.instances[1].Start()
	s.expectMoves("a SIGKILL", s.await(s.instances...), 0, nil)
}

// restartAll leaves only the disks to remember who had what.
func (s *scaled) restartAll() {
	for _, instance := range s.instances {
		s.Must(instance.Stop())
	}
	for _, instance := range s.instances {
		instance.Start()
	}
	s.expectMoves("a restart of all", s.await(s.instances...), 0, nil)
}

package kafka

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
)

// pod outlasts its processes, each of which is a new member.
type pod struct {
	dir      string // empty for a stage without state
	balancer *balancer
	member   string
}

// group plays the coordinator.
type group struct {
	t      *testing.T
	random *rand.Rand
	count  int
	pods   []*pod
	now    time.Time
}

// forRandomGroups runs a test on groups that have grown to their size in random steps.
func forRandomGroups(t *testing.T, withState bool, test func(*group, owners)) {
	t.Helper()
	t.Parallel()
	root, seeds := t.TempDir(), uint64(200)
	if withState {
		seeds = 20 // files are slow
	}
	for seed := range seeds {
		random := rand.New(rand.NewPCG(seed, 0))
		g := &group{t: t, random: random, count: 1 + random.IntN(70), now: time.UnixMilli(0)}
		for i := range 2 + random.IntN(7) {
			p := &pod{}
			if withState {
				p.dir = filepath.Join(root, fmt.Sprint(seed, "-", i))
				g.must(os.Mkdir(p.dir, 0o700))
			}
			if g.start(p); random.IntN(2) == 0 {
				g.rebalance()
			}
		}
		if test(g, g.rebalance()); t.Failed() {
			t.Fatalf("seed %d, with %d partitions", seed, g.count)
		}
	}
}

func (g *group) must(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

func (g *group) start(p *pod) {
	p.balancer, p.member = newBalancer(p.dir), fmt.Sprint(g.random.Uint64())
	g.pods = append(g.pods, p)
}

func (g *group) stop(p *pod) {
	g.pods = slices.DeleteFunc(g.pods, func(other *pod) bool { return other == p })
}

func (g *group) any() *pod { return g.pods[g.random.IntN(len(g.pods))] }

func (g *group) shuffled() []*pod {
	pods := slices.Clone(g.pods)
	g.random.Shuffle(len(pods), func(i, j int) { pods[i], pods[j] = pods[j], pods[i] })
	return pods
}

// owners holds each partition's.
type owners map[int]*pod

// rebalance requires of every assignment that it is whole, even, and the same in both topics.
func (g *group) rebalance() owners {
	g.t.Helper()
	var members []kafkago.GroupMember
	for _, p := range g.shuffled() {
		data, err := p.balancer.UserData()
		g.must(err)
		members = append(members, kafkago.GroupMember{ID: p.member, Topics: []string{"in", "out"}, UserData: data})
	}
	assignments := g.any().balancer.AssignGroups(members, partitionsOf(g.count, "in", "out"))
	g.now = g.now.Add(time.Second)
	owned, total := owners{}, 0
	for _, p := range g.pods {
		in, out := assignments[p.member]["in"], assignments[p.member]["out"]
		if least := g.count / len(g.pods); !slices.Equal(in, out) || len(in) < least || len(in) > least+1 {
			g.t.Errorf("one of %d members gets %v and %v", len(g.pods), in, out)
		}
		for _, partition := range in {
			owned[partition] = p
		}
		total += len(in)
		g.must(p.balancer.hold(in, g.now.Add(time.Duration(g.random.IntN(500))*time.Millisecond))) // clocks differ
	}
	if len(owned) != g.count || total != g.count {
		g.t.Errorf("%d partitions are assigned, %d times in all", len(owned), total)
	}
	return owned
}

func partitionsOf(count int, topics ...string) []kafkago.Partition {
	var partitions []kafkago.Partition
	for _, topic := range topics {
		for _, id := range rand.New(rand.NewPCG(uint64(len(partitions)), 0)).Perm(count) {
			partitions = append(partitions, kafkago.Partition{Topic: topic, ID: id})
		}
	}
	return partitions
}

func (o owners) movedIn(after owners) []int {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(o)), func(partition int) bool { return o[partition] == after[partition] })
}

func TestOnlyANewcomersOrALeaversPartitionsMove(t *testing.T) {
	forRandomGroups(t, false, func(g *group, before owners) {
		for range 20 {
			changed := &pod{}
			if len(g.pods) > 1 && g.random.IntN(2) == 0 {
				changed = g.any()
				g.stop(changed)
			} else {
				g.start(changed)
			}
			after := g.rebalance()
			for _, partition := range before.movedIn(after) {
				if before[partition] != changed && after[partition] != changed {
					t.Errorf("partition %d moves between two members that stay", partition)
				}
			}
			before = after
		}
	})
}

func TestScalingBackRestoresTheAssignment(t *testing.T) {
	forRandomGroups(t, false, func(g *group, before owners) {
		size := len(g.pods)
		for range 1 + g.random.IntN(size) {
			g.start(&pod{})
			g.rebalance()
		}
		for len(g.pods) > size {
			g.stop(g.pods[len(g.pods)-1])
			g.rebalance()
		}
		if moved := before.movedIn(g.rebalance()); len(moved) > 0 && g.count >= 2*size {
			t.Errorf("%v have not gone back", moved)
		}
	})
}

func TestAGroupsClaimsFitTheBrokersRecord(t *testing.T) {
	g := &group{t: t, random: rand.New(rand.NewPCG(1, 0)), count: 4096, now: time.UnixMilli(2e12)}
	size := 0
	for range 40 {
		g.start(&pod{})
		g.rebalance()
	}
	for _, p := range g.pods {
		data, err := p.balancer.UserData()
		g.must(err)
		size += len(data)
		if held := p.balancer.claims; len(held.Until) > formerPerHeld*len(held.Since) {
			t.Errorf("a member with %d partitions remembers %d", len(held.Since), len(held.Until))
		}
	}
	if size > MaxRecordBytes/2 {
		t.Errorf("the claims take %d bytes", size)
	}
}

func TestRestartedPodsGetTheirOwnPartitionsBack(t *testing.T) {
	forRandomGroups(t, true, func(g *group, before owners) {
		perhapsRebalance := func() {
			if len(g.pods) > 0 && g.random.IntN(3) > 0 {
				g.rebalance()
			}
		}
		// One at a time is a rolling restart, and all at once a stop of the whole stage.
		for _, atOnce := range []int{1, 2, len(g.pods)} {
			for pods := range slices.Chunk(g.shuffled(), atOnce) {
				for _, p := range pods {
					g.stop(p)
					perhapsRebalance()
				}
				for _, i := range g.random.Perm(len(pods)) {
					g.start(pods[i])
					perhapsRebalance()
				}
				if moved := before.movedIn(g.rebalance()); len(moved) > 0 {
					t.Errorf("restarting %d at once moves %v", atOnce, moved)
				}
			}
		}
	})
}

func TestAPodWithoutStateGetsBackAllButOnePartition(t *testing.T) {
	forRandomGroups(t, false, func(g *group, before owners) {
		for _, p := range g.shuffled() {
			g.stop(p)
			if g.random.IntN(2) == 0 {
				g.rebalance()
			}
			g.start(p)
			after := g.rebalance()
			if moved := before.movedIn(after); len(moved) > 1 {
				t.Errorf("%v move", moved)
			}
			before = after
		}
	})
}

func TestCopiedAndDamagedClaimsStillGiveAWholeAssignment(t *testing.T) {
	forRandomGroups(t, true, func(g *group, _ owners) {
		original := g.any()
		g.start(&pod{dir: original.dir})
		g.rebalance()
		for _, content := range []string{"", `{"since":{"0":1,"1"`, "\x00\x00", `{"since":{"-1":1,"9999":1,"0":-5},"until":{"0":-1,"1":1}}`} {
			g.must(os.WriteFile(filepath.Join(original.dir, claimsFile), []byte(content), 0o600))
			g.stop(original)
			g.start(original)
			g.rebalance()
		}
	})
}

// Members differ in their topics while an export is being changed, and one of the release sends no claims.
func TestMembersWithOtherTopicsGetWholePartitionsOfTheirOwn(t *testing.T) {
	members := []kafkago.GroupMember{
		{ID: "a", Topics: []string{"in"}}, {ID: "b", Topics: []string{"in", "out"}}, {ID: "c", Topics: []string{"theirs"}}, {ID: "d", Topics: []string{"deleted"}},
	}
	got := newBalancer("").AssignGroups(members, partitionsOf(4, "in", "out", "theirs"))
	if want := "map[a:map[in:[0 2]] b:map[in:[1 3] out:[1 3]] c:map[theirs:[0 1 2 3]] d:map[]]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

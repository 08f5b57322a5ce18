package chaos_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"syscall"
	"time"

	"github.com/termflow/termflow/e2e/pipeline/rig"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/retry"
)

// service is two instances, and a third that comes and goes.
type service struct {
	*round

	name string
	// midBatch is a topic whose blobs the service touches between reading a batch and writing its result.
	midBatch  topology.Role
	outputs   []topology.Role
	instances [3]*rig.Instance
	gates     [3]*s3Gate
}

func (r *round) newService(name string, midBatch topology.Role, outputs ...topology.Role) *service {
	s := &service{round: r, name: name, midBatch: midBatch, outputs: outputs}
	for i := range s.instances {
		s.gates[i] = r.s3.add(r.t)
		args := []string{"--s3-endpoint", s.gates[i].URL}
		if name == "indexer" {
			// A swallowed request to a node that answers again passes for a slow one, until this timeout.
			args = append(args, "--elasticsearch", r.index.URL, "--elasticsearch-timeout", "12s")
		}
		s.instances[i] = r.Instance(name, i, args...)
		r.everyInstance = append(r.everyInstance, s.instances[i])
	}
	return s
}

// processFaults need to know nothing of the epochs, so a rebuild may go on meanwhile.
func (s *service) processFaults() []fault {
	return []fault{{"SIGKILL", s.kill}, {"SIGSTOP past the session timeout", s.pause}, {"an instance joins and one leaves", s.joinAndLeave}}
}

func (s *service) faults() []fault {
	faults := s.processFaults()
	if len(s.outputs) > 0 {
		faults = append(faults, fault{"late writes", s.writeLate}, fault{"late writes, compaction and a restore", s.writeLateAndCompact})
	}
	if s.name == "loader" || s.name == "tfidf" {
		faults = append(faults, fault{"a wiped disk", s.wipe}, fault{"compaction and a restore", s.compactAndRestore})
	}
	return faults
}

func (s *service) both() []*rig.Instance { return s.instances[:2] }

func (s *service) awaitBoth(ctx context.Context) error { return rig.AwaitSharing(ctx, s.both()...) }

func (s *service) startBoth() {
	for _, instance := range s.both() {
		instance.Start()
	}
}

func (s *service) killAndWipeBoth() error { return s.killBoth(true) }

func (s *service) killBoth(wipe bool) error {
	var err error
	for _, instance := range s.both() {
		instance.Kill()
		if wipe {
			err = errors.Join(err, instance.Wipe())
		}
	}
	return err
}

// freezeMidBatch sends SIGSTOP to an instance while it holds a batch that it has not written yet.
func (s *service) freezeMidBatch(ctx context.Context, number int) error {
	frozen := make(chan error, 1)
	// The first epoch's name begins those of all others.
	s.gates[number].onNext("/"+s.Pipeline.Topic(s.midBatch), func() { frozen <- s.instances[number].Signal(syscall.SIGSTOP) })
	if err := s.churn.burst(ctx); err != nil {
		return err
	}
	err := rig.Await(ctx, func(context.Context) error {
		if len(frozen) == 0 {
			return fmt.Errorf("%s has touched no blob of %s", s.instances[number].Name, s.midBatch)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return <-frozen
}

func (s *service) killMidBatch(ctx context.Context, random *rand.Rand, number int) error {
	if err := s.freezeMidBatch(ctx, number); err != nil {
		return err
	}
	// It runs on for an instant, so that the kill falls anywhere between the batch's writes and its commit.
	err := errors.Join(s.instances[number].Signal(syscall.SIGCONT), retry.Sleep(ctx, time.Duration(random.IntN(40))*time.Millisecond))
	s.instances[number].Kill()
	return err
}

func (s *service) kill(ctx context.Context, random *rand.Rand) error {
	number := random.IntN(2)
	if err := s.killMidBatch(ctx, random, number); err != nil {
		return err
	}
	s.instances[number].Start()
	return s.awaitBoth(ctx)
}

// pause lets an instance finish a batch after its peer has taken over and published newer versions.
func (s *service) pause(ctx context.Context, random *rand.Rand) error {
	const catchUp = 2 * time.Second
	number := random.IntN(2)
	sleeper, peer := s.instances[number], s.instances[1-number]
	if err := s.freezeMidBatch(ctx, number); err != nil {
		return err
	}
	if err := errors.Join(s.churn.overtake(ctx), rig.AwaitSharing(ctx, peer), retry.Sleep(ctx, catchUp)); err != nil {
		return err
	}
	before, beforeErr := rig.Total(ctx, redoneMetric, "", peer)
	if err := errors.Join(beforeErr, sleeper.Signal(syscall.SIGCONT), s.awaitBoth(ctx)); err != nil {
		return err
	}
	after, err := rig.Total(ctx, redoneMetric, "", peer)
	s.count("records redone by the peer of an instance that woke", after-before)
	return err
}

func (s *service) joinAndLeave(ctx context.Context, random *rand.Rand) error {
	s.instances[2].Start()
	if err := rig.AwaitSharing(ctx, s.instances[:]...); err != nil {
		return err
	}
	// Whichever leaves keeps its disk, and comes back to it out of date.
	leaver := random.IntN(3)
	s.instances[leaver], s.instances[2] = s.instances[2], s.instances[leaver]
	s.gates[leaver], s.gates[2] = s.gates[2], s.gates[leaver]
	if err := s.instances[2].Stop(); err != nil {
		return err
	}
	return s.awaitBoth(ctx)
}

func (s *service) wipe(ctx context.Context, random *rand.Rand) error {
	instance := s.instances[random.IntN(2)]
	instance.Kill()
	if err := instance.Wipe(); err != nil {
		return err
	}
	instance.Start()
	return s.awaitBoth(ctx)
}

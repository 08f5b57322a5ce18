package settings

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/pkg/nlp"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// An upgrade takes two steps. The format is raised once no service of the earlier
// release is left, which shuts that release out. Then an ordinary rebuild replaces
// its epoch. So two releases never write to a pipeline at the same time.

// ErrEarlierRunning means that a pipeline cannot be upgraded yet.
var ErrEarlierRunning = errors.New("services of an earlier release are still running")

// Outdated reports whether an earlier release made the epoch. It can be read, but
// no stage works on it, since its terms and its indices are not today's.
func (e Epoch) Outdated() bool {
	version, err := strconv.Atoi(e.Analysis.GetVersion())
	return err == nil && version < nlp.Version
}

// Upgraded returns the epoch's settings as this release analyses with them.
func (e Epoch) Upgraded() *pb.Analysis {
	if !e.Outdated() {
		return e.Analysis
	}
	analysis := proto.CloneOf(e.Analysis)
	analysis.Version = strconv.Itoa(nlp.Version)
	return analysis
}

// Current lists the live epochs that are not outdated.
func (s *Store) Current() []Epoch { return slices.DeleteFunc(s.Epochs(), Epoch.Outdated) }

// Upgrading reports whether an upgrade has begun, and readers still see the outdated epoch.
func (s *Store) Upgrading() bool {
	active, _ := s.Active() // none is not outdated
	return active.Outdated() && s.Definition().GetFormatVersion() == FormatVersion
}

// RaiseFormat takes a pipeline over from an earlier release. Unless this process is
// known to be its only writer, it may return ErrEarlierRunning instead.
func (s *Store) RaiseFormat(ctx context.Context, alone bool) error {
	raised := func() bool { return s.Definition().GetFormatVersion() == FormatVersion }
	if raised() {
		return nil
	}
	if !alone {
		// This release joins no group before the format is raised, so any member is an earlier one's.
		running, err := s.runningStages(ctx)
		if err == nil {
			err = s.Refresh(ctx)
		}
		if err != nil || raised() {
			return err
		}
		if len(running) > 0 {
			return fmt.Errorf("%w (%s); upgrade or stop them, and allow a killed one its --session-timeout", ErrEarlierRunning, strings.Join(running, ", "))
		}
	}
	return s.Update(ctx, func(definition *pb.Definition) error {
		definition.FormatVersion = FormatVersion
		return nil
	})
}

// runningStages names the chain's stages whose groups have members.
func (s *Store) runningStages(ctx context.Context) ([]string, error) {
	stages := s.SharedStages()
	for _, epoch := range s.Epochs() {
		stages = append(stages, s.EpochStages(epoch.Number, topology.ElasticIndexer)...)
	}
	var running []string
	for _, stage := range stages {
		group, err := s.Kafka.DescribeGroup(ctx, stage.Group)
		if err != nil {
			return nil, err
		}
		if group.Members > 0 && !slices.Contains(running, stage.Name) {
			running = append(running, stage.Name)
		}
	}
	return running, nil
}

// BeginUpgrade starts an epoch with the settings of an outdated active one, unless
// this release is building one already. The format must have been raised.
func (s *Store) BeginUpgrade(ctx context.Context) error {
	return s.Update(ctx, func(definition *pb.Definition) error {
		epochs := epochsOf(definition)
		if len(epochs) == 0 || !epochs[len(epochs)-1].Outdated() {
			return nil
		}
		s.keepEpoch(definition, definition.GetEpochs()[0])
		return s.addEpoch(ctx, definition, &pb.Epoch{Analysis: epochs[0].Upgraded()})
	})
}

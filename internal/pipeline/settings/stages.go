package settings

import (
	"slices"

	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
)

// SharedStages lists the stages that all epochs share, in the chain's order.
func (s *Store) SharedStages() []kafka.Stage {
	var stages []kafka.Stage
	for _, stage := range s.Topology.Declared(false) {
		stages = append(stages, s.Topology.Stage(stage))
	}
	for i, input := range s.Definition().GetInputs() {
		stages = slices.Insert(stages, i+1, s.Topology.Stage(topology.InputRouter(input.GetTopic()))) // beside the metadata's router
	}
	return stages
}

// EpochStages lists an epoch's own stages, in the chain's order. An epoch that is
// still being built exports nothing.
func (s *Store) EpochStages(epoch int, indexers ...topology.Indexer) []kafka.Stage {
	declared := s.Topology.Declared(true)
	for _, indexer := range indexers {
		if indexer != topology.NoIndexer {
			declared = append(declared, indexer.Stage())
		}
	}
	epochs := s.Epochs()
	building := len(epochs) > 1 && epochs[1].Number == epoch
	if export := s.Definition().GetExport(); export != nil && !building {
		declared = append(declared, topology.Exporter(export))
	}
	stages := make([]kafka.Stage, len(declared))
	for i, stage := range declared {
		stages[i] = s.Topology.EpochStage(epoch, stage)
	}
	return stages
}

// Existing leaves out the stages whose topics wait for EnsureTopics, since they
// are no part of their epoch yet.
func (s *Store) Existing(stages []kafka.Stage) []kafka.Stage {
	missing := topology.TopicNames(s.missingTopics(s.Definition()))
	return slices.DeleteFunc(stages, func(stage kafka.Stage) bool {
		return slices.ContainsFunc(slices.Concat(stage.Inputs, stage.Outputs), func(topic string) bool { return slices.Contains(missing, topic) })
	})
}

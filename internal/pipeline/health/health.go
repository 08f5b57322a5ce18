// Package health decides what is wrong with a pipeline. The commands, the API and
// the metrics all show its findings, so they cannot disagree.
package health

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/termflow/termflow/internal/pipeline/progress"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/display"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Kind is a class of problems, by the name that programs and alerts know.
type Kind string

// The kinds of problem.
const (
	EpochDamaged     Kind = "epoch_damaged"
	StageStopped     Kind = "stage_stopped"
	IndexBehind      Kind = "index_behind"
	SourceMissing    Kind = "source_missing"
	SourceEmpty      Kind = "source_empty"
	SourceUnreadable Kind = "source_unreadable"
	ScanStale        Kind = "scan_stale"
)

var kinds = []Kind{EpochDamaged, StageStopped, IndexBehind, SourceMissing, SourceEmpty, SourceUnreadable, ScanStale}

// DamageReason tells a person why a damaged epoch must be replaced.
const DamageReason = "some stored data was lost or damaged, as by a power cut"

// Problem is something that stays wrong until a person acts.
type Problem struct {
	Kind Kind `json:"kind"`
	// Stage or Source says what it is about, unless that is the whole pipeline.
	Stage  string `json:"stage,omitempty"`
	Source string `json:"source,omitempty"`

	Problem string `json:"problem"`
	Cause   string `json:"cause"`
	Fix     string `json:"fix"`
}

func (p Problem) String() string { return p.Problem + ": " + p.Cause + "; " + p.Fix }

// Viewpoint is what a process knows that Kafka does not.
type Viewpoint struct {
	// Folder is nil on a cluster.
	Folder DataFolder
	// Indexer is that of the index to judge, if any.
	Indexer topology.Indexer
	// Faults is what a glance at some sources has shown just now, by location, with nil for a sound one.
	Faults map[string]*pb.Fault
	// Flags say where the corpus is, for the commands in a fix. They start with a space.
	Flags string
}

// DataFolder tells what runs on an embedded pipeline. Its groups do not: the
// writer leaves them while it compacts, and one that is killed stays a member.
type DataFolder interface {
	HasWriter() bool
	// LastIndexer is the one that the latest writer ran, or NoIndexer.
	LastIndexer() (indexer string, known bool)
}

// command quotes a command for a fix.
func (v *Viewpoint) command(words string, sources ...string) string {
	for _, source := range sources {
		words += " " + display.ShellWord(source)
	}
	return "`termflow " + words + v.Flags + "`"
}

// Checker examines one pipeline. It is safe for concurrent use.
type Checker struct {
	Settings *settings.Store
	Progress *progress.Meter

	// stopped holds the groups that were last seen with work and no members.
	stopped sync.Map
}

// Problems lists what is wrong, as of the settings that were last read.
func (c *Checker) Problems(ctx context.Context, from Viewpoint) ([]Problem, error) {
	problems := []Problem{}
	if active, err := c.Settings.Active(); err == nil && c.Settings.Damaged(active.Number) {
		problems = append(problems, Problem{
			Kind: EpochDamaged, Problem: fmt.Sprintf("epoch %d cannot settle", active.Number), Cause: DamageReason, Fix: "run " + from.command("rebuild"),
		})
	}
	stopped, err := c.stoppedStages(ctx, &from, func(*duty) bool { return true })
	if err != nil {
		return nil, err
	}
	problems = append(problems, stopped...)
	for _, location := range c.Settings.Locations() {
		problems = append(problems, from.sourceProblems(location, c.Settings.Scan(location), c.Settings.Omissions(location), time.Now())...)
	}
	return problems, nil
}

// IndexProblems is Problems for just the index that searches read.
func (c *Checker) IndexProblems(ctx context.Context, from Viewpoint) ([]Problem, error) {
	return c.stoppedStages(ctx, &from, func(d *duty) bool { return isIndexer(d.Name) && !d.building })
}

// Package searchlog says what the servers, the joiner and its readers agree on:
// the topics, the ids of searches, and the spans of time that relate events.
package searchlog

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/kafka"
)

const (
	// Window is how far apart a search and an opening may be to be joined.
	// It is also the pause that ends a session.
	Window = 30 * time.Minute
	// Grace is how far an event may trail the latest one of its partition.
	Grace = 10 * time.Minute
	// Retention is how long new topics keep their records.
	Retention = 90 * 24 * time.Hour
)

// The limits of an event, which keep a joined record far below Kafka's.
const (
	MaxEventBytes = 8 << 10
	MaxRank       = 10_000
)

// The topics. proto/termflow/v1/searchlog.proto says what each holds.
var (
	Searches = topology.Role{Name: "searches", Events: true, EventTime: true, Retention: Retention}
	Openings = topology.Role{Name: "openings", Events: true, EventTime: true, Retention: Retention}
	Joined   = topology.Role{Name: "joined-searches", Events: true, EventTime: true, Retention: Retention}
)

// Joiner is the stage that joins searches and openings.
var Joiner = topology.Stage{Name: "joiner", Optional: true, Inputs: []topology.Role{Searches, Openings}, Outputs: []topology.Role{Joined}}

// ID names a search. It begins with its tab, so that an opening needs nothing else
// to reach the same partition, and a session never spans two.
type ID string

const half = 8 // bytes of an id, for the tab and for the search

// NewID names a search from a tab, or from a tab of its own if that is "". Only a digest of the tab is kept.
func NewID(tab string) ID {
	random := make([]byte, 2*half)
	_, _ = rand.Read(random) // it never fails
	if tab != "" {
		digest := sha256.Sum256([]byte(tab))
		copy(random[:half], digest[:])
	}
	return ID(fmt.Sprintf("%x-%x", random[:half], random[half:]))
}

// Valid reports whether NewID could have returned the id.
func (id ID) Valid() bool {
	isHalf := func(text string) bool { return len(text) == 2*half && strings.TrimLeft(text, "0123456789abcdef") == "" }
	tab, search, _ := strings.Cut(string(id), "-")
	return isHalf(tab) && isHalf(search)
}

// Tab returns the part that a valid id shares with the other searches of its tab.
func (id ID) Tab() string { return string(id[:2*half]) }

// Partition places the events of a valid id.
func (id ID) Partition(partitions int) int { return kafka.PartitionFor([]byte(id.Tab()), partitions) }

package embedded

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	zap "github.com/blevesearch/zapx/v17"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/embedded/segment"
)

const rootFile = "root.bolt"

// lostError is an index that is gone or cannot be trusted. It is search.ErrIndexLost
// to those who write and search.ErrNoIndex to those who read.
type lostError struct {
	path   string
	damage error // nil if it is gone
	kind   error
}

func (e *lostError) Unwrap() error { return e.kind }

func (e *lostError) Error() string {
	if e.damage == nil {
		return fmt.Sprintf("%s is gone: %v", e.path, e.kind)
	}
	return fmt.Sprintf("the search index is damaged at %s (%v); `termflow run` mends it", e.path, e.damage)
}

// state is a store's newest snapshot.
type state struct {
	totals   totals
	format   int      // of its segments
	segments []string // their files
}

// checkStore looks for files that a power cut has shortened or left ending in
// zeros, before scorch can fault on them, and returns the newest state. It reads
// the list of segments and the end of each, so its cost does not grow with the texts.
func checkStore(path string, format int) (state, error) {
	root, err := readBolt(filepath.Join(path, rootFile))
	if err != nil {
		return state{}, fmt.Errorf("%s: %w", rootFile, err)
	}
	// The one-letter keys are scorch's: snapshots, internal values, meta data, path.
	snapshots := root.at("s").children
	if len(snapshots) == 0 {
		return state{}, errors.New(rootFile + " is empty")
	}
	newest := snapshots[len(snapshots)-1]
	version, saved := newest.at("m").at("version").value, state{totals: decodeTotals(newest.at("i").at(totalsKey).value), format: search.Format}
	recorded := string(newest.at("m").at("type").value)
	kind, wantVersion, checkSegment := segment.Type, uint32(segment.Version), segment.Check
	if format < search.Format && recorded == zap.Type {
		saved.format, kind, wantVersion, checkSegment = format, zap.Type, zap.Version, checkZap
	}
	if recorded != kind || len(version) < 4 || binary.BigEndian.Uint32(version) != wantVersion || saved.totals.batches == 0 {
		return state{}, errors.New(rootFile + " is incomplete")
	}
	for _, child := range newest.children {
		if child.key == "i" || child.key == "m" {
			continue
		}
		if stats := child.at("stats").value; stats != nil && !json.Valid(stats) {
			return state{}, errors.New(rootFile + " is incomplete")
		}
		file := filepath.Join(path, string(child.at("p").value))
		if err := checkSegment(file); err != nil {
			return state{}, err
		}
		saved.segments = append(saved.segments, file)
	}
	return saved, nil
}

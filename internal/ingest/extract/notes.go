package extract

import (
	"fmt"
	"slices"
	"strings"
)

// Notes says what a reading left out, though nothing was wrong enough to fail.
type Notes struct {
	// LeftOut names the rows that were taken for no data, such as totals.
	LeftOut string
	// Undated names the rows whose dates cannot be read, with the fix.
	Undated string
	// UnusedFields lists the columns of a collection that no option names.
	UnusedFields []string
	// SkippedMembers counts an archive's members that are no documents.
	SkippedMembers map[Skipped]int64
	// SkippedPaths names them.
	SkippedPaths map[Skipped][]string
	// Bookmark, if set, lets ReadAppended go on from where this reading ended.
	Bookmark []byte

	warnings []string
	warned   int
}

// Warning names what could not be read of the documents that were emitted, or is empty.
func (n *Notes) Warning() string {
	warnings := slices.Clone(n.warnings)
	if more := n.warned - len(warnings); more > 0 {
		warnings = append(warnings, fmt.Sprintf("and %d more", more))
	}
	if n.Undated != "" {
		warnings = append(warnings, n.Undated)
	}
	return strings.Join(warnings, "; ")
}

func (n *Notes) warn(warning string) {
	n.warned++
	if n.warned <= maxNamedFaults {
		n.warnings = append(n.warnings, warning)
	}
}

func (n *Notes) skip(member Skipped, path string) {
	// Names can make up any number of types, and the manifest's entry must stay small.
	const mostTypes = 50
	if n.SkippedMembers == nil {
		n.SkippedMembers, n.SkippedPaths = map[Skipped]int64{}, map[Skipped][]string{}
	}
	if n.SkippedMembers[member] == 0 && len(n.SkippedMembers) >= mostTypes {
		member.Type = "other"
	}
	n.SkippedMembers[member]++
	n.SkippedPaths[member] = append(n.SkippedPaths[member], path)
}

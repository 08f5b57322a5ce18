package search

import (
	"cmp"
	"time"

	"github.com/termflow/termflow/internal/ranking/standout"
)

// Limits of a Comparison.
const (
	MaxGroupTerms = 100
	MaxGroups     = 200 // the commonest values of a field
	MaxSpikes     = 20
	SmallGroup    = 30 // the most documents whose terms' occurrences are counted, to order equal scores
)

// Comparison asks for the terms that stand out in groups of documents, each against the rest of a whole.
type Comparison struct {
	Whole Selection

	// By names a field, as Query.FacetFields does, and each of its values is a group.
	By string
	// Spikes makes a group of each window in which something happened.
	Spikes bool
	// Group is the one group, without either of those.
	Group Selection

	Limit int // terms of a group; 0 means DefaultLimit
}

// Normalize fills in the defaults and checks the limits.
func (q Comparison) Normalize() (Comparison, error) {
	if q.Limit < 0 || q.Limit > MaxGroupTerms {
		return q, BadQuery("the limit must be between 1 and %d, not %d", MaxGroupTerms, q.Limit)
	}
	q.Limit = cmp.Or(q.Limit, DefaultLimit)
	return q, nil
}

// Contrast answers a Comparison. A field's values are ordered by size, periods by time, and spikes by strength.
type Contrast struct {
	Corpus int64    `json:"corpus"` // documents of the whole
	Groups []Group  `json:"groups"`
	Notes  []string `json:"notes,omitempty"`
}

// Group is some documents and the terms that stand out in them, best first.
type Group struct {
	Name      string          `json:"group,omitempty"`
	Since     time.Time       `json:"since,omitzero"`
	Until     time.Time       `json:"until,omitzero"`
	Documents int64           `json:"documents"`
	Terms     []standout.Term `json:"terms"`
}

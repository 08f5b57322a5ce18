package search

import "time"

// MaxPeriods is the most buckets of a timeline.
const MaxPeriods = 250

// Timeline is a selection's documents by their time.
type Timeline struct {
	// Step is hour, day, week, month or year. A bucket may have several years.
	Step    string `json:"step"`
	Undated int64  `json:"undated"`
	// Buckets follow each other from the first dated document to the last, and stay within the selection's bounds.
	Buckets []Period `json:"buckets"`
	// Notes are as in Results.
	Notes []string `json:"notes,omitempty"`
}

// Period is a bucket of a timeline. Until is left out of it, and is zero at the end of the year 9999.
type Period struct {
	Since     time.Time `json:"since"`
	Until     time.Time `json:"until,omitzero"`
	Documents int64     `json:"documents"`
}

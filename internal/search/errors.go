package search

import (
	"errors"
	"fmt"
)

// Test for these with errors.Is. They keep their identity through search/remote.
var (
	// ErrIndexLost means that an epoch's index was deleted, damaged or never prepared.
	ErrIndexLost = errors.New("the search index is lost; run `termflow rebuild` to fill a new one")

	// ErrNoIndex means that no epoch is active.
	ErrNoIndex = errors.New("there is no search index; repeat `termflow run SOURCE` without --no-index, or run `termflow rebuild` if it was deleted")

	// ErrNotFound means that no live document has the id.
	ErrNotFound = errors.New("no such document in the index")

	// ErrUnavailable means that the back end is away, overloaded or held by
	// another process, and may answer later.
	ErrUnavailable = errors.New("the search index is unavailable")

	// ErrDenied means that the credentials, permissions or certificates are wrong.
	ErrDenied = errors.New("no access to the search index")

	// ErrRefused means that waiting cannot help: the server's version, its rules
	// or the user's rights forbid the request. The error's text has the fix.
	ErrRefused = errors.New("refused by the search index")
)

// QueryError is a request that cannot be served as asked. Its message is
// meant for the person who asked.
type QueryError struct {
	Reason string
}

func (e *QueryError) Error() string { return e.Reason }

// BadQuery formats a *QueryError.
func BadQuery(format string, args ...any) error {
	return &QueryError{Reason: fmt.Sprintf(format, args...)}
}

// MismatchError is an index that exists with another stamp or format.
type MismatchError struct {
	Index                  string
	Have, Want             Stamp
	HaveFormat, WantFormat int // HaveFormat is 0 if termflow did not make the index
}

func (e *MismatchError) Error() string {
	switch {
	case e.HaveFormat == 0:
		return fmt.Sprintf("the index %s was not made by this pipeline; delete it or choose another prefix", e.Index)
	case e.HaveFormat > e.WantFormat:
		return fmt.Sprintf("the index %s has format %d and this termflow knows up to %d; upgrade termflow", e.Index, e.HaveFormat, e.WantFormat)
	case e.HaveFormat != e.WantFormat:
		return fmt.Sprintf("the index %s has format %d and this termflow writes format %d; run `termflow rebuild`",
			e.Index, e.HaveFormat, e.WantFormat)
	case e.Have.PipelineID != e.Want.PipelineID:
		return fmt.Sprintf("the index %s belongs to pipeline %s, not %s; choose another prefix or, if the topics were recreated, run `termflow reset`",
			e.Index, e.Have.PipelineID, e.Want.PipelineID)
	default:
		return fmt.Sprintf("the index %s was built with the settings %s, not %s; use those or run `termflow rebuild`",
			e.Index, e.Have.Settings, e.Want.Settings)
	}
}

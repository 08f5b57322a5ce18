package extract

import "fmt"

// Skipped reports an object that is no document, such as an image. Nothing was
// emitted, and nothing needs fixing.
type Skipped struct {
	// Reason is one of a small set of short phrases, fit for counting.
	Reason string
}

func (s *Skipped) Error() string { return "skipped: " + s.Reason }

// Failed reports bad data or a passed limit. The message leaves out the
// object's name, which the caller knows better.
type Failed struct {
	Cause string
	Fix   string
	// Partial is set when documents were emitted as well: the good rows of a
	// collection, or an e-mail without its unreadable attachment. They are
	// whole, and they count. Otherwise nothing was emitted.
	Partial bool

	// limit marks a passed limit, which ends the whole object even when it is
	// met inside a part.
	limit bool
}

func (f *Failed) Error() string { return f.Cause + "; " + f.Fix }

func corrupt(what string, cause error) *Failed {
	return &Failed{Cause: fmt.Sprintf("corrupt %s (%v)", what, cause), Fix: "replace it with an intact copy"}
}

func pastLimit(flag, format string, args ...any) *Failed {
	return &Failed{Cause: fmt.Sprintf(format, args...), Fix: "raise " + flag + " or exclude the object", limit: true}
}

package extract

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// ErrTooSlow means that the time limit has passed. Unlike the other limits it
// depends on how busy the machine is, so it is no verdict on the object.
var ErrTooSlow = errors.New("takes longer to read than the limit")

// Skipped reports an object that is no document, such as an image. Nothing was
// emitted, and nothing needs fixing.
type Skipped struct { //nolint:errname // named as the outcome that the manifest records
	// Reason is one of a small set of short phrases, fit for counting.
	Reason string
}

func (s *Skipped) Error() string { return "skipped: " + s.Reason }

// Failed reports bad data or a passed limit. The message leaves out the
// object's name, which the caller knows better.
type Failed struct { //nolint:errname // named as the outcome that the manifest records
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

func undecodable(cause error) *Failed {
	return &Failed{Cause: cause.Error(), Fix: "name it with --encoding, or save the file as UTF-8"}
}

func pastLimit(flag, format string, args ...any) *Failed {
	return &Failed{Cause: fmt.Sprintf(format, args...), Fix: "raise " + flag + " or exclude the object", limit: true}
}

func encrypted(what string) *Failed {
	return &Failed{Cause: "the " + what + " is encrypted", Fix: "store a copy without the password or DRM, or exclude the object"}
}

// maxNamedFaults keeps the message about a thoroughly bad file readable.
const maxNamedFaults = 5

// faults gathers what is wrong with an object's parts while the rest are read.
type faults struct {
	named []string
	count int
	fix   string // of the first
}

func (f *faults) add(where, cause, fix string) {
	f.count++
	f.fix = cmp.Or(f.fix, fix)
	if f.count <= maxNamedFaults {
		f.named = append(f.named, where+": "+cause)
	}
}

func (f *faults) err() error {
	if f.count == 0 {
		return nil
	}
	return &Failed{Cause: f.list(), Fix: f.fix}
}

func (f *faults) list() string {
	list := strings.Join(f.named, "; ")
	if more := f.count - len(f.named); more > 0 {
		list += fmt.Sprintf("; and %d more", more)
	}
	return list
}

// quote shows a value from the user's file, short and safe for a terminal.
func quote(value string) string { return fmt.Sprintf("%q", shorten(value, 60)) }

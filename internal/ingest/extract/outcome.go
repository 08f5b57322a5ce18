package extract

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/termflow/termflow/internal/ingest/convert"
	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/markup"
	"github.com/termflow/termflow/internal/platform/config"
)

// ErrTooSlow means that the time limit has passed. Unlike the other limits it
// depends on how busy the machine is, so it is no verdict on the object.
var ErrTooSlow = errors.New("takes longer to read than the limit")

// Skipped reports an object that is no document, such as an image. Nothing was
// emitted, and nothing needs fixing.
type Skipped struct { //nolint:errname // named as the outcome that the manifest records
	// Reason is one of a small set of short phrases, fit for counting.
	Reason string
	// Type is its format, by the usual extension, such as "png".
	Type string
}

// The reasons to skip an object.
const (
	reasonImage        = "image"
	reasonMedia        = "audio or video"
	reasonArchive      = "archive"
	reasonEmptyArchive = "archive without documents"
	reasonBinary       = "binary data"
	reasonFormat       = "unsupported document format"
	reasonLockFile     = "lock file"
	reasonNoText       = "converted to no text"
)

// Fix says how files like this one can be read after all, or is empty.
func (s *Skipped) Fix() string {
	switch {
	case s.Reason == reasonImage && convert.IsImage(s.Type):
		return "for scans, add " + convert.OCR
	case s.Reason == reasonArchive:
		return "unpack them, or pack them as zip or tar"
	case s.Reason == reasonFormat:
		return "save them as PDF, or add --converter TYPE=COMMAND"
	}
	return ""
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

	// limit marks a passed limit on the whole object, which ends it even when
	// that happens inside a part.
	limit bool
}

func (f *Failed) Error() string { return f.Cause + "; " + f.Fix }

// PastLimit reports whether one of the limits in Options was passed.
func (f *Failed) PastLimit() bool { return f.limit }

// OrExclude ends the fixes that offer to leave an object out of its source.
const OrExclude = ", or exclude the object"

func corrupt(what string, cause error) *Failed {
	return &Failed{Cause: fmt.Sprintf("corrupt %s (%v)", what, cause), Fix: "replace it with an intact copy"}
}

func undecodable(cause error) *Failed {
	return &Failed{Cause: cause.Error(), Fix: "name it with --encoding, or save the file as UTF-8"}
}

func pastLimit(flag, format string, args ...any) *Failed {
	return &Failed{Cause: fmt.Sprintf(format, args...), Fix: "raise " + flag + " or exclude the object", limit: true}
}

func noText(what, action string) *Failed {
	return &Failed{Cause: "the " + what + " has no text, perhaps only scanned images", Fix: action + " with " + convert.OCR + OrExclude}
}

func encrypted(what string) *Failed {
	return &Failed{Cause: "the " + what + " is encrypted", Fix: "store a copy without the password or DRM" + OrExclude}
}

// explain turns a reader's verdict on an object into its outcome, and passes other errors on.
func explain(obj object, err error) error {
	if err == nil {
		return nil
	}
	kind := obj.format.name
	if promised := formatOfName(obj.name); obj.format.identify != nil && promised.binary {
		kind = promised.name // the container could not be opened to see
	}
	if damage, ok := errors.AsType[*content.DamageError](err); ok {
		return corrupt(kind, damage)
	}
	if limit, ok := errors.AsType[*content.LimitError](err); ok {
		return &Failed{Cause: limit.Cause, Fix: limit.Fix}
	}
	switch {
	case errors.Is(err, content.ErrEncrypted):
		return encrypted(kind)
	case errors.Is(err, content.ErrNoText) && obj.format.templated: // OCR gets a mail's pictures, but not a document's
		return noText(kind, "save it as PDF and read that")
	case errors.Is(err, content.ErrNoText):
		return noText(kind, "read it")
	case errors.Is(err, content.ErrUnsupported) && obj.format == &oleObject: // Thumbs.db, say
		return &Skipped{Reason: reasonBinary, Type: obj.fileType()}
	case errors.Is(err, content.ErrUnsupported):
		return &Skipped{Reason: reasonFormat, Type: obj.fileType()}
	case errors.Is(err, markup.ErrEntityBomb):
		return &Failed{
			Cause: fmt.Sprintf("its XML entities refer to themselves or expand to more than %v", config.Bytes(markup.MaxEntityText)),
			Fix:   "save it with its entities resolved" + OrExclude,
		}
	case errors.Is(err, markup.ErrLongTag):
		return &Failed{
			Cause: fmt.Sprintf("an XML tag in it is longer than %v", config.Bytes(markup.MaxTagSize)),
			Fix:   "save it without the data in its attributes" + OrExclude,
		}
	}
	return err
}

// maxNamedFaults keeps the message about a thoroughly bad file readable.
const maxNamedFaults = 5

// faults gathers what is wrong with an object's parts while the rest are read.
type faults struct {
	Named []string
	Count int
	Fix   string // of the first
}

func (f *faults) add(where, cause, fix string) {
	f.Count++
	f.Fix = cmp.Or(f.Fix, fix)
	if f.Count <= maxNamedFaults {
		f.Named = append(f.Named, where+": "+cause)
	}
}

// blame records the failure of one part. It returns any other error, and a limit on the whole object.
func (f *faults) blame(part string, err error) error {
	if failed, ok := errors.AsType[*Failed](err); ok && !failed.limit {
		f.add(part, failed.Cause, failed.Fix)
		return nil
	}
	return err
}

func (f *faults) err() error {
	if f.Count == 0 {
		return nil
	}
	return &Failed{Cause: f.list(), Fix: f.Fix}
}

func (f *faults) list() string {
	list := strings.Join(f.Named, "; ")
	if more := f.Count - len(f.Named); more > 0 {
		list += fmt.Sprintf("; and %d more", more)
	}
	return list
}

// quote shows a value from the user's file, short and safe for a terminal.
func quote(value string) string { return fmt.Sprintf("%q", shorten(value, 60)) }

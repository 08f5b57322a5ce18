package content

import (
	"errors"
	"fmt"
)

// Check is called for every token or piece. Its error stops the work and is
// returned as it is.
type Check func() error

// Host is the extraction around a reader. It keeps the limits and knows all
// formats. A reader stops at any error of its host's, and returns it as it is.
type Host interface {
	// Check fails once the work is cancelled or out of time.
	Check() error
	// Spend accounts for n bytes that the file unpacks to, before they are allocated.
	Spend(n int64) error
	// Decode turns bytes into clean UTF-8, and may overwrite them. The charset may be empty.
	Decode(data []byte, charset string) ([]byte, error)
	// Embed reads a file inside the file, and may overwrite it. One that is no
	// document has no content. Nor has one that is damaged, which is reported as by Lose.
	Embed(name string, data []byte, charset string) (Content, error)
	// Lose reports a part that cannot be read, such as `attachment "a.pdf"`. The rest still counts.
	Lose(part string, cause error)
}

// These errors, and a *DamageError, are a reader's verdicts on the file.
var (
	ErrEncrypted = errors.New("needs a password")
	// ErrNoText means that it has content, such as scanned pages, but no text.
	ErrNoText = errors.New("has no text")
	// ErrUnsupported means that it is whole, but of a kind or an age that is not read.
	ErrUnsupported = errors.New("is not supported")
)

// DamageError reports a file whose structure cannot be read.
type DamageError struct{ Cause error }

func (e *DamageError) Error() string { return e.Cause.Error() }
func (e *DamageError) Unwrap() error { return e.Cause }

// Damaged returns a *DamageError. Word the cause to stand in "corrupt DOC (…)".
func Damaged(format string, args ...any) error { return &DamageError{fmt.Errorf(format, args...)} }

// LimitError reports a file that passes one of a reader's fixed limits.
type LimitError struct{ Cause, Fix string }

func (e *LimitError) Error() string { return e.Cause + "; " + e.Fix }

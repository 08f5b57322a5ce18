package extract

import (
	"bytes"
	"errors"
	"fmt"
)

// ErrUnfinished means that the object is still being written, and that what
// there is of it cannot be read yet.
var ErrUnfinished = errors.New("it is still being written")

// growing asks Input.Growing, which may take a moment to tell.
func (j *job) growing(looksCut bool) (growing bool, err error) {
	if j.in.Growing == nil {
		return false, nil
	}
	err = j.timer.Exclude(func() error {
		growing, err = j.in.Growing(looksCut)
		return err
	})
	return growing, err
}

// wholeLines leaves out the last line of a growing file if it has no end yet.
// This comes before decoding, where half a character would count against UTF-8.
func (j *job) wholeLines(data []byte, f *format) ([]byte, error) {
	end := bytes.LastIndexAny(data, "\r\n") + 1
	if end == len(data) {
		return data, nil
	}
	// Only rows and logs are appended to. Pages and one-line notes often end
	// without a line feed, and are not worth a wait.
	appendable := f == &plainText || f.rows == tableRows || f.rows == lineRows
	growing, err := j.growing(appendable && end > 0)
	switch {
	case err != nil || !growing:
		return data, err
	case end == 0:
		return nil, ErrUnfinished
	}
	return data[:end], nil
}

// unlessUnfinished keeps a file that is being copied from passing for a corrupt one.
func (j *job) unlessUnfinished(outcome error) error {
	failed, ok := errors.AsType[*Failed](outcome)
	if !ok || failed.Partial || failed.limit {
		return outcome
	}
	switch growing, err := j.growing(true); {
	case err != nil:
		return err
	case growing:
		return fmt.Errorf("%w, and so far cannot be read: %s", ErrUnfinished, failed.Error())
	}
	return outcome
}

package extract

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/termflow/termflow/internal/ingest/extract/charset"
)

// zstdBlockSize is how much of a zstd stream may come before its first output.
const zstdBlockSize = 128 << 10

// load reads the whole object before any parser sees it, so that an outage can
// never be taken for a truncated file.
func (j *job) load() (object, error) {
	size, limit := j.in.Size, int64(j.opts.MaxObjectSize)
	// A small object is allocated once. Without MinRead bytes to spare, the buffer would double just to find the end.
	const smallObject = 128 << 10
	data := bytes.NewBuffer(make([]byte, 0, min(max(size, 0), smallObject)+1+bytes.MinRead))
	ended, err := j.fill(data, charset.HeadSize)
	obj := object{name: j.in.Name}.holding(data.Bytes())
	obj.original = true
	if err == nil && !ended && obj.format.decompress != nil {
		ended, err = j.fill(data, 2*zstdBlockSize)
		obj.data = data.Bytes()
	}
	if err == nil {
		err = j.screen(obj)
	}
	// The size may be unknown or wrong, so room is made step by step.
	for room := max(size, int64(data.Len())); err == nil; room *= 2 {
		if max(size, int64(data.Len())) > limit {
			return obj, pastLimit("--max-object-size", "larger than the limit of %v", j.opts.MaxObjectSize)
		}
		if ended {
			return obj, j.hold(max(int64(data.Len())-j.held, 0))
		}
		room = min(room, limit, math.MaxInt64/2)
		if err := j.hold(room - j.held); err != nil {
			return obj, err
		}
		// Buffer.Grow would round up past what has been reserved.
		data = bytes.NewBuffer(slices.Grow(data.Bytes(), int(room)+1-data.Len()+bytes.MinRead))
		ended, err = j.fill(data, room+1)
		obj.data = data.Bytes()
	}
	return obj, err
}

// fill reads until data has n bytes, and reports whether the object ended before that.
func (j *job) fill(data *bytes.Buffer, n int64) (ended bool, err error) {
	err = j.timer.Exclude(func() error {
		_, err := data.ReadFrom(io.LimitReader(j.in.Content, n-int64(data.Len())))
		return cmp.Or(err, j.ctx.Err())
	})
	if err != nil {
		return false, fmt.Errorf("read %s: %w", j.in.Name, err)
	}
	return int64(data.Len()) < n, nil
}

// screen decides from an object's first bytes whether it is worth reading,
// looking through compression. It returns nil, a *Skipped or a *Failed.
func (j *job) screen(obj object) error {
	if _, converted := j.converterFor(obj); converted {
		return nil
	}
	if obj.format.decompress == nil {
		return refusal(obj)
	}
	if err := j.holdWorking(zstdWindow(obj.data)); err != nil {
		return err
	}
	inner := obj.unwrapped(peek(obj.data, obj.format.decompress))
	// Zeros say nothing, and are how a bomb starts: the limits will judge it.
	if inner.depth > j.opts.MaxNesting || len(bytes.TrimLeft(inner.data, "\x00")) == 0 {
		return nil
	}
	return j.screen(inner)
}

// refusal says why an object is not read, or returns nil. One
// whose name promised a document is damaged, and not just other data.
func refusal(obj object) error {
	f := obj.format
	switch promised := formatOfName(obj.name); {
	case !promised.binary || f.isBinary() || f.name == reasonLockFile:
	case len(obj.data) == 0:
		return corrupt(promised.name, errors.New("it is empty"))
	case f == &otherBinary:
		return corrupt(promised.name, errors.New("it does not start like one"))
	}
	if f.isSkipped() {
		return &Skipped{Reason: f.name, Type: obj.fileType()}
	}
	return nil
}

// peek unpacks the first bytes of a stream that may be cut or damaged; reading
// it in full will name the damage.
func peek(data []byte, open decompressor) []byte {
	r, err := open(bytes.NewReader(data[:min(len(data), 2*zstdBlockSize)]))
	if err != nil {
		return nil
	}
	defer r.Close()
	head, err := io.ReadAll(io.LimitReader(r, charset.HeadSize))
	if err != nil {
		return nil
	}
	return head
}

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
func (j *job) wholeLines(data []byte, f *format, afterLines bool) ([]byte, error) {
	end := bytes.LastIndexAny(data, "\r\n") + 1
	hasLines := afterLines || end > 0
	if end == len(data) {
		return data, nil
	}
	// Only rows and logs are appended to. Pages and one-line notes often end
	// without a line feed, and are not worth a wait.
	appendable := f == &plainText || f.rows == tableRows || f.rows == lineRows
	growing, err := j.growing(appendable && hasLines)
	switch {
	case err != nil || !growing:
		return data, err
	case !hasLines:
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

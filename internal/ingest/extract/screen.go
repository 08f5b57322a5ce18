package extract

import (
	"bytes"
	"errors"
	"io"

	"github.com/gabriel-vasile/mimetype"

	"github.com/termflow/termflow/internal/ingest/extract/charset"
)

// screen decides from an object's first bytes whether it is worth reading,
// looking through compression. It returns nil, a *Skipped or a *Failed.
func (j *job) screen(obj object) error {
	f := formatOf(obj)
	if f.decompress == nil {
		return refusal(obj, f)
	}
	if err := j.holdWorking(zstdWindow(obj.data)); err != nil {
		return err
	}
	inner := obj.unwrapped(peek(obj.data, f.decompress))
	// Zeros say nothing, and are how a bomb starts: the limits will judge it.
	if inner.depth > j.opts.MaxNesting || len(bytes.TrimLeft(inner.data, "\x00")) == 0 {
		return nil
	}
	return j.screen(inner)
}

// refusal says why an object of that format is not read, or returns nil. One
// whose name promised a document is damaged, and not just other data.
func refusal(obj object, f *format) error {
	switch promised := formatOfName(obj.name); {
	case !promised.isBinary() || f.isBinary():
	case len(obj.data) == 0:
		return corrupt(promised.name, errors.New("it is empty"))
	case f == &otherBinary:
		return corrupt(promised.name, errors.New("it does not start like one"))
	case isA(mimetype.Detect(obj.data), ole):
		return &Failed{Cause: "the " + promised.name + " is encrypted or in the old binary format", Fix: "save a copy in the current format without a password"}
	}
	if f.isSkipped() {
		return &Skipped{Reason: f.name}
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

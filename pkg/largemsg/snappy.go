package largemsg

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/snappy"
)

// Kafka frames snappy as xerial's snappy-java does: a header, then blocks that
// each follow their big-endian length. The Go xerial packages work on whole
// buffers only, and reject Java's padding.
const (
	snappyMagic     = "\x82SNAPPY\x00"
	snappyHeader    = snappyMagic + "\x00\x00\x00\x01\x00\x00\x00\x01"
	snappyLengthLen = 4
	snappyBlockLen  = 32 << 10
	// maxSnappyBlockLen bounds what a length field can make a reader allocate.
	maxSnappyBlockLen = 4 << 20
)

type snappyWriter struct {
	dst     io.Writer
	started bool
	pending []byte
	out     []byte
}

func (w *snappyWriter) Reset(dst io.Writer) {
	w.dst, w.started, w.pending = dst, false, w.pending[:0]
}

func (w *snappyWriter) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		n := min(len(p)-written, snappyBlockLen-len(w.pending))
		w.pending = append(w.pending, p[written:written+n]...)
		written += n
		if len(w.pending) == snappyBlockLen {
			err = w.flush()
		}
	}
	return written, err
}

func (w *snappyWriter) Close() error { return w.flush() }

func (w *snappyWriter) flush() error {
	if !w.started {
		w.started = true
		if _, err := io.WriteString(w.dst, snappyHeader); err != nil {
			return err
		}
	}
	if len(w.pending) == 0 {
		return nil
	}
	if w.out == nil {
		w.out = make([]byte, snappyLengthLen+s2.MaxEncodedLen(snappyBlockLen))
	}
	block := s2.EncodeSnappy(w.out[snappyLengthLen:], w.pending)
	binary.BigEndian.PutUint32(w.out, uint32(len(block)))
	w.pending = w.pending[:0]
	_, err := w.dst.Write(w.out[:snappyLengthLen+len(block)])
	return err
}

type snappyReader struct {
	src     *bufio.Reader
	block   []byte
	decoded []byte
	unread  []byte
}

func newSnappyReader(src *bufio.Reader) (io.Reader, error) {
	var header [len(snappyHeader)]byte
	if _, err := io.ReadFull(src, header[:]); err != nil {
		return nil, err
	}
	if string(header[:len(snappyMagic)]) != snappyMagic {
		return nil, errors.New("no xerial header")
	}
	return &snappyReader{src: src}, nil
}

func (r *snappyReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if err := r.nextBlock(); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// nextBlock takes a zero or partial length for the end, since there is no end
// mark, and leaves those bytes to the padding check.
func (r *snappyReader) nextBlock() error {
	length, err := r.src.Peek(snappyLengthLen)
	if err != nil {
		return err
	}
	size := binary.BigEndian.Uint32(length)
	if size == 0 {
		return io.EOF
	}
	if size > maxSnappyBlockLen {
		return errSnappyBlockTooLong
	}
	r.block = slices.Grow(r.block[:0], snappyLengthLen+int(size))[:snappyLengthLen+int(size)]
	if _, err := io.ReadFull(r.src, r.block); err != nil {
		return noEOF(err)
	}
	block := r.block[snappyLengthLen:]
	if n, err := snappy.DecodedLen(block); err == nil && n > maxSnappyBlockLen {
		return errSnappyBlockTooLong
	}
	r.decoded, err = snappy.Decode(r.decoded[:cap(r.decoded)], block)
	r.unread = r.decoded
	return err
}

var errSnappyBlockTooLong = errors.New("a block is longer than 4 MiB")

package largemsg

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/snappy/xerial"
)

// Kafka frames snappy as xerial's snappy-java does: a header, then blocks that
// each follow their big-endian length. The Go xerial packages work on whole
// buffers only, and reject Java's padding.
const (
	snappyMagic     = "\x82SNAPPY\x00"
	snappyHeaderLen = len(snappyMagic) + 8 // with two version numbers
	snappyLengthLen = 4
	snappyBlockLen  = 32 << 10
	// maxSnappyBlockLen bounds what a length field can make a reader allocate.
	maxSnappyBlockLen = 4 << 20
)

// writeSnappy hands xerial one block at a time, and keeps only the first of the headers that it adds.
func writeSnappy(dst io.Writer, src io.Reader) error {
	var block bytes.Buffer
	framed := make([]byte, 0, 2*snappyBlockLen)
	for skip := 0; ; skip = snappyHeaderLen {
		block.Reset()
		n, err := block.ReadFrom(io.LimitReader(src, snappyBlockLen))
		if err != nil {
			return err
		}
		_, err = dst.Write(xerial.Encode(framed, block.Bytes())[skip:])
		if err != nil || n < snappyBlockLen {
			return err
		}
	}
}

type snappyReader struct {
	src     *bufio.Reader
	block   []byte
	decoded []byte
	unread  []byte
}

func newSnappyReader(src *bufio.Reader) (io.Reader, error) {
	var header [snappyHeaderLen]byte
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

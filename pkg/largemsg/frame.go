package largemsg

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"
)

// frameReader passes on exactly one LZ4 or zstd frame by walking its block
// headers. The decoders would take Java's padding for a second, broken frame,
// and trimming zeros is no answer, since valid frames often end in them.
type frameReader struct {
	src  *bufio.Reader
	left int  // bytes up to the next block header
	last bool // no block header follows
	// nextBlock measures the block that starts at src, without consuming it.
	nextBlock func() (size int, last bool, err error)
}

func (f *frameReader) Read(p []byte) (n int, err error) {
	if f.left == 0 {
		if f.last {
			return 0, io.EOF
		}
		if f.left, f.last, err = f.nextBlock(); err != nil {
			return 0, noEOF(err)
		}
	}
	n, err = f.src.Read(p[:min(len(p), f.left)])
	f.left -= n
	return n, noEOF(err)
}

// decodedBy returns the decoder's output, which may end only where the frame
// does: decoders take some cuts for a clean end.
func (f *frameReader) decodedBy(decoder io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		n, err := decoder.Read(p)
		if f.left > 0 || !f.last {
			err = noEOF(err)
		}
		return n, err
	})
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func newLZ4Frame(src *bufio.Reader) (*frameReader, error) {
	const (
		magic          = "\x04\x22\x4d\x18"
		baseHeaderLen  = len(magic) + 3
		blockHeaderLen = 4
		storedRaw      = 1 << 31
		maxBlockLen    = 4 << 20
	)
	header, err := src.Peek(baseHeaderLen)
	if err != nil {
		return nil, err
	}
	if string(header[:len(magic)]) != magic {
		return nil, errors.New("no LZ4 frame header")
	}
	flags := header[len(magic)]
	optional := func(bit byte, size int) int {
		if flags&bit == 0 {
			return 0
		}
		return size
	}
	dictionaryID, contentSum, contentSize, blockSum := optional(0x01, 4), optional(0x04, 4), optional(0x08, 8), optional(0x10, 4)

	nextBlock := func() (int, bool, error) {
		header, err := src.Peek(blockHeaderLen)
		if err != nil {
			return 0, false, err
		}
		word := binary.LittleEndian.Uint32(header)
		switch size := word &^ storedRaw; {
		case word == 0:
			return blockHeaderLen + contentSum, true, nil
		case size > maxBlockLen:
			return 0, false, errors.New("a block is longer than LZ4 allows")
		default:
			return blockHeaderLen + int(size) + blockSum, false, nil
		}
	}
	return &frameReader{src: src, left: baseHeaderLen + contentSize + dictionaryID, nextBlock: nextBlock}, nil
}

func newZstdFrame(src *bufio.Reader) (*frameReader, error) {
	const (
		blockHeaderLen = 3
		checksumLen    = 4
		repeatedByte   = 1 // a block type whose size field counts output, not input
	)
	start, err := src.Peek(zstd.HeaderMaxSize + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	var frame zstd.Header
	if err := frame.Decode(start); err != nil {
		return nil, err
	}
	if frame.Skippable {
		return nil, errors.New("the first frame holds no data")
	}

	nextBlock := func() (int, bool, error) {
		header, err := src.Peek(blockHeaderLen)
		if err != nil {
			return 0, false, err
		}
		word := int(header[0]) | int(header[1])<<8 | int(header[2])<<16
		last, size := word&1 == 1, word>>3
		if word>>1&3 == repeatedByte {
			size = 1
		}
		if last && frame.HasCheckSum {
			size += checksumLen
		}
		return blockHeaderLen + size, last, nil
	}
	return &frameReader{src: src, left: frame.HeaderSize, nextBlock: nextBlock}, nil
}

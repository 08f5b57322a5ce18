package largemsg

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Compression is a codec for stored objects. The values are the ids on the wire.
type Compression uint8

// The codecs, each framed as in Kafka's record batches.
const (
	NoCompression Compression = iota
	Gzip
	Snappy
	LZ4
	Zstd
)

const (
	// zstdWindow is what Java's default level uses.
	zstdWindow = 2 << 20
	// maxZstdWindow bounds what a frame header can make a reader allocate. It
	// covers every zstd level short of the "ultra" ones.
	maxZstdWindow = 32 << 20

	readBufferSize = 64 << 10
)

var compressionNames = [...]string{"none", "gzip", "snappy", "lz4", "zstd"}

// ParseCompression reads one of none, gzip, snappy, lz4 and zstd.
func ParseCompression(name string) (Compression, error) {
	if id := slices.Index(compressionNames[:], name); id >= 0 {
		return Compression(id), nil
	}
	return 0, errorf(ErrConfig, "compression %q is not none, gzip, snappy, lz4 or zstd", name)
}

func (c Compression) String() string {
	if c > Zstd {
		return fmt.Sprintf("compression %d", c)
	}
	return compressionNames[c]
}

type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

func newCompressor(c Compression) (compressor, error) {
	switch c {
	case Gzip:
		return gzip.NewWriter(nil), nil
	case LZ4:
		// Java reads only independent blocks; this is the descriptor it writes.
		w := lz4.NewWriter(nil)
		return w, w.Apply(lz4.BlockSizeOption(lz4.Block64Kb), lz4.ChecksumOption(false))
	default:
		return zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(zstdWindow), zstd.WithZeroFrames(true))
	}
}

func (c *Codec) compress(dst io.Writer, src io.Reader) (err error) {
	if c.cfg.Compression == NoCompression {
		_, err = io.Copy(dst, src)
		return err
	}
	if c.cfg.Compression == Snappy {
		return writeSnappy(dst, src)
	}
	w, pooled := c.compressors.Get().(compressor)
	if !pooled {
		if w, err = newCompressor(c.cfg.Compression); err != nil {
			return fmt.Errorf("start %s: %w", c.cfg.Compression, err)
		}
	}
	w.Reset(dst)
	// Hiding ReadFrom keeps the bytes, and so a hash id, the same for any kind of src.
	if _, err = io.Copy(struct{ io.Writer }{w}, src); err != nil {
		return err
	}
	if err = w.Close(); err != nil {
		return err
	}
	w.Reset(io.Discard)
	c.compressors.Put(w)
	return nil
}

// decompressor reads one compressed stream and then the zeros Java pads it
// with. All its errors are typed, and final.
type decompressor struct {
	codec   *Codec
	env     Envelope
	object  io.Closer
	source  *errorTrap
	stored  *bufio.Reader
	payload io.Reader // nil before the first read
	zstd    *zstd.Decoder
	err     error
}

func (c *Codec) decompress(env Envelope, object io.ReadCloser) *decompressor {
	source := &errorTrap{r: object}
	return &decompressor{codec: c, env: env, object: object, source: source, stored: bufio.NewReaderSize(source, readBufferSize)}
}

func (c *Codec) decompressAll(env Envelope, object io.ReadCloser) ([]byte, error) {
	d := c.decompress(env, object)
	defer d.Close()
	payload, err := io.ReadAll(d)
	if err != nil {
		return nil, err
	}
	return payload, nil
}

func (d *decompressor) Read(p []byte) (int, error) {
	if d.err != nil {
		return 0, d.err
	}
	if d.payload == nil {
		payload, err := d.start()
		if err != nil {
			d.err = d.classify(noEOF(err))
			return 0, d.err
		}
		d.payload = d.codec.capped(payload, fmt.Sprintf("%q, decompressed,", d.env.URI))
	}
	n, err := d.payload.Read(p)
	if errors.Is(err, io.EOF) {
		err = skipPadding(d.stored)
	}
	if err != nil {
		d.err = d.classify(err)
	}
	return n, d.err
}

func (d *decompressor) start() (_ io.Reader, err error) {
	switch d.env.Compression {
	case Gzip:
		r, err := gzip.NewReader(d.stored)
		if err != nil {
			return nil, err
		}
		r.Multistream(false)
		return r, nil
	case Snappy:
		return newSnappyReader(d.stored)
	case LZ4:
		frame, err := newLZ4Frame(d.stored)
		if err != nil {
			return nil, err
		}
		return frame.decodedBy(lz4.NewReader(frame)), nil
	case Zstd:
		if _, err := d.stored.Peek(1); errors.Is(err, io.EOF) {
			return d.stored, nil // Java stores an empty payload as an empty object
		}
		frame, err := newZstdFrame(d.stored)
		if err != nil {
			return nil, err
		}
		d.zstd, _ = d.codec.zstdDecoders.Get().(*zstd.Decoder)
		if d.zstd == nil {
			if d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow)); err != nil {
				return nil, err
			}
		}
		return frame.decodedBy(d.zstd), d.zstd.Reset(frame)
	default:
		return nil, errors.New("unknown codec")
	}
}

// classify blames the store before the data: a cut connection looks to a
// decoder just like a cut object.
func (d *decompressor) classify(err error) error {
	switch {
	case errors.Is(err, ErrTooLarge):
		return err
	case d.source.err != nil:
		return d.source.err
	case errors.Is(err, io.EOF):
		return io.EOF
	default:
		return errorf(ErrCorrupt, "%q is not valid %s: %w", d.env.URI, d.env.Compression, err)
	}
}

func (d *decompressor) Close() error {
	if d.zstd != nil && d.zstd.Reset(nil) == nil {
		d.codec.zstdDecoders.Put(d.zstd)
	}
	d.zstd, d.err = nil, io.ErrClosedPipe
	return d.object.Close()
}

// skipPadding returns io.EOF if only zeros are left.
func skipPadding(r *bufio.Reader) error {
	for {
		padding, err := r.Peek(r.Size())
		if bytes.Count(padding, []byte{0}) != len(padding) {
			return fmt.Errorf("byte %#02x follows the end of the stream", slices.Max(padding))
		}
		if err != nil {
			return err
		}
		_, _ = r.Discard(len(padding)) // what was peeked is buffered
	}
}

// errorTrap remembers a reader's failure, which code downstream may disguise.
type errorTrap struct {
	r   io.Reader
	err error
}

func (t *errorTrap) Read(p []byte) (int, error) {
	n, err := t.r.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		t.err = err
	}
	return n, err
}

// noEOF is for places where the data must go on.
func noEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

package extract

import (
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/termflow/termflow/internal/platform/config"
)

const (
	// unpackAtOnce is how much output is kept on trust. Past it a stream is
	// measured first, so a bomb is refused before it takes any memory, and any
	// other waits for room in the memory budget.
	unpackAtOnce = 1 << 20
	// maxZstdWindow is what the zstd program itself accepts by default.
	maxZstdWindow = 128 << 20
)

type decompressor func(io.Reader) (io.ReadCloser, error)

func openGzip(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) }

func openZstd(r io.Reader) (io.ReadCloser, error) {
	decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

func openBzip2(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(bzip2.NewReader(r)), nil }

// unwrapped is the object inside one layer of compression.
func (o object) unwrapped(data []byte) object {
	o.name = withoutCompression(o.name)
	o.depth++
	return o.holding(data)
}

func withoutCompression(name string) string {
	switch ext := path.Ext(name); strings.ToLower(ext) {
	case ".gz", ".gzip", ".zst", ".zstd", ".bz2", ".xz":
		return strings.TrimSuffix(name, ext)
	case ".tgz", ".tzst", ".tbz", ".tbz2", ".txz":
		return strings.TrimSuffix(name, ext) + ".tar"
	}
	return name
}

func (j *job) readCompressed(obj object, open decompressor, emit emitFunc) error {
	if err := j.enter(obj); err != nil {
		return err
	}
	if err := j.holdWorking(zstdWindow(obj.data)); err != nil {
		return err
	}
	var out bytes.Buffer
	size, err := j.unpack(obj.data, open, &out, unpackAtOnce, j.unpacked)
	if err == nil {
		err = j.spend(size)
	}
	if err == nil && size > int64(out.Len()) {
		out = *bytes.NewBuffer(make([]byte, 0, size))
		_, err = j.unpack(obj.data, open, &out, size, size)
	}
	if err != nil {
		return err
	}
	return j.read(obj.unwrapped(out.Bytes()), emit)
}

// unpack returns the size of a stream's output, up to a limit, and writes to
// out no more than the first keep bytes.
func (j *job) unpack(data []byte, open decompressor, out *bytes.Buffer, keep, limit int64) (size int64, err error) {
	r, err := open(bytes.NewReader(data))
	if err != nil {
		return 0, corrupt("compressed data", err)
	}
	defer r.Close()
	for chunk := make([]byte, 32<<10); ; {
		n, err := r.Read(chunk)
		size += int64(n)
		if size > limit {
			return 0, j.tooLarge()
		}
		if size <= keep {
			out.Write(chunk[:n])
		}
		switch {
		case errors.Is(err, io.EOF):
			return size, nil
		case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
			return 0, &Failed{
				Cause: fmt.Sprintf("its zstd window is larger than %v", config.Bytes(maxZstdWindow)),
				Fix:   "compress it again with --long=27 or less",
			}
		case err != nil:
			return 0, corrupt("compressed data", err)
		}
		if err := j.check(); err != nil {
			return 0, err
		}
	}
}

// zstdWindow returns the history that a zstd stream's decoder allocates, going
// by its first frame, or 0 for any other data.
func zstdWindow(data []byte) int64 {
	var header zstd.Header
	for header.Decode(data) == nil {
		if !header.Skippable {
			size := header.WindowSize
			if header.SingleSegment {
				size = header.FrameContentSize
			}
			return int64(min(size, maxZstdWindow))
		}
		data = data[min(int64(header.HeaderSize)+int64(header.SkippableSize), int64(len(data))):]
	}
	return 0
}

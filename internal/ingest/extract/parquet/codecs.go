package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

var errUnderstated = errors.New("a page unpacks to more than its header says")

// bounded is a codec that keeps to the size that a page's header states, which
// is what has been accounted for. The library's own grow as far as the data goes.
type bounded struct {
	compress.Codec
	decode func(dst, src []byte) ([]byte, error)
}

// Decode takes a dst of the stated size.
func (b bounded) Decode(dst, src []byte) ([]byte, error) {
	if len(src) == 0 { // a page of nulls
		return dst[:0], nil
	}
	return b.decode(dst, src)
}

func boundedCodecs() []compress.Codec {
	return []compress.Codec{
		bounded{&pq.Snappy, decodeSnappy}, bounded{&pq.Gzip, decodeGzip}, bounded{&pq.Brotli, decodeBrotli}, bounded{&pq.Zstd, decodeZstd},
		bounded{&pq.Lz4Raw, decodeLZ4}, bounded{pq.LookupCompressionCodec(format.Lz4), decodeHadoopLZ4},
	}
}

func decodeSnappy(dst, src []byte) ([]byte, error) {
	if size, _ := snappy.DecodedLen(src); size > len(dst) {
		return nil, errUnderstated
	}
	return snappy.Decode(dst, src)
}

func decodeGzip(dst, src []byte) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(src))
	if err != nil {
		return nil, err
	}
	return fill(dst, r)
}

func decodeBrotli(dst, src []byte) ([]byte, error) {
	return fill(dst, brotli.NewReader(bytes.NewReader(src)))
}

func decodeZstd(dst, src []byte) ([]byte, error) {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	return decoder.DecodeAll(src, dst[:0:len(dst)])
}

func decodeLZ4(dst, src []byte) ([]byte, error) {
	n, err := lz4.UncompressBlock(src, dst)
	return dst[:n], err
}

// decodeHadoopLZ4 reads blocks that each follow two sizes, or the bare block that some writers give under the same name.
func decodeHadoopLZ4(dst, src []byte) ([]byte, error) {
	const sizes = 8
	filled := 0
	for rest := src; len(rest) > 0; {
		if len(rest) < sizes || int64(binary.BigEndian.Uint32(rest[4:])) > int64(len(rest)-sizes) {
			return decodeLZ4(dst, src)
		}
		end := sizes + int(binary.BigEndian.Uint32(rest[4:]))
		n, err := lz4.UncompressBlock(rest[sizes:end], dst[filled:])
		if err != nil || n != int(binary.BigEndian.Uint32(rest)) {
			return decodeLZ4(dst, src)
		}
		filled, rest = filled+n, rest[end:]
	}
	return dst[:filled], nil
}

// fill reads a stream that must fit into dst.
func fill(dst []byte, r io.Reader) ([]byte, error) {
	for filled := 0; ; {
		room := dst[filled:]
		if len(room) == 0 {
			room = make([]byte, 1)
		}
		n, err := r.Read(room)
		switch filled += n; {
		case filled > len(dst):
			return nil, errUnderstated
		case errors.Is(err, io.EOF):
			return dst[:filled], nil
		case err != nil:
			return nil, err
		}
	}
}

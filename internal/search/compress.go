package search

import (
	"sync"

	"github.com/klauspost/compress/zstd"
)

// Only bad options could make these fail.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(128<<10))
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(MaxRequestBytes))
		return decoder
	})
)

// Compress is for a value that a back end stores and does not search.
func Compress(value []byte) []byte { return compressor().EncodeAll(value, nil) }

// Decompress appends to dst what Compress was given.
func Decompress(dst, compressed []byte) ([]byte, error) {
	return decompressor().DecodeAll(compressed, dst)
}

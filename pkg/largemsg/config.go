package largemsg

import (
	"cmp"
	"math"
)

const (
	// DefaultThreshold is the payload size from which Java offloads by default.
	DefaultThreshold = 1_000_000
	// OffloadAll is a [Config.Threshold] that offloads every payload, empty ones too.
	OffloadAll = -1
	// DefaultRecordLimit is a default broker's message.max.bytes, for use as
	// [Config.RecordLimit].
	DefaultRecordLimit = 1_048_588

	defaultMaxPayloadSize = 1 << 30
	defaultParallelism    = 8
	defaultBatchMemory    = 128 << 20
)

// Protocol says where a writer records whether a payload is inline or backed.
// Readers understand both, whatever their own setting.
type Protocol int

const (
	// ByteFlag puts one byte before the payload or URI. Every peer reads it.
	ByteFlag Protocol = iota
	// Headers uses a record header and leaves inline payloads as they are, so
	// consumers without a codec can read those. Python does not read it.
	Headers
)

// KeyMode says what happens to record keys.
type KeyMode int

const (
	// PlainKeys leaves keys alone, like a Java application that uses the serde
	// for values only.
	PlainKeys KeyMode = iota
	// InlineKeys flags keys as Java's key serde does and reads backed ones, but
	// never offloads a key.
	InlineKeys
	// OffloadKeys also offloads keys that reach the threshold. Kafka then
	// partitions and compacts by the URI, so equal keys must give equal URIs:
	// it needs a hash as [Config.IDs] and no compression.
	OffloadKeys
)

// Config holds a codec's settings. Zero values mean what Java's defaults mean.
type Config struct {
	// Store holds the payloads. Without one, only inline payloads work.
	Store Store
	// BasePath is where payloads are written, as scheme://bucket/prefix/. As in
	// Java, the topic follows with no separator, so end it with a slash.
	BasePath string
	// AllowedPaths are URI prefixes that may be read besides BasePath. They
	// stop a producer from making this reader fetch any object its
	// credentials can reach.
	AllowedPaths []string

	// Threshold is the payload size from which it is offloaded: 0 means
	// [DefaultThreshold]. See also [OffloadAll].
	Threshold int
	// RecordLimit, if set, also offloads a value whose record, counting key,
	// headers and Kafka's framing, would be larger than this. Without it, a
	// value just under the threshold with large headers is rejected by the broker.
	RecordLimit int
	// MaxPayloadSize caps a backed payload, uncompressed, on writing and
	// reading. The default is 1 GiB.
	MaxPayloadSize int64
	// MaxStoredSize caps an object on reading. The default is MaxPayloadSize
	// and a quarter plus 64 KiB, which leaves room for Java's padding.
	MaxStoredSize int64

	Protocol Protocol
	Keys     KeyMode
	// AcceptNoHeaders reads data without a flag header as a bare inline payload,
	// for topics that had records before the header protocol was adopted.
	// Byte-flag records can then no longer be read.
	AcceptNoHeaders bool

	// Compression applies to stored objects only. Python cannot read them.
	Compression Compression
	// OneDotCompressionHeader writes the header name of Java 4.0.0, which older
	// versions ignore, instead of the one that all versions read.
	OneDotCompressionHeader bool

	IDs IDGenerator
	// SkipHashCheck turns off the check of objects named by 64 or 32 hex digits
	// against their SHA-256 or Murmur hash. Set it if a producer makes such
	// names some other way.
	SkipHashCheck bool

	// Parallelism is the number of transfers a batch runs at once: 8 by default.
	Parallelism int
	// BatchMemory bounds the bytes a batch holds for its transfers: 128 MiB by
	// default. A record larger than that is handled alone.
	BatchMemory int64
}

func (c Config) validate() error {
	switch {
	case c.Threshold < OffloadAll:
		return errorf(ErrConfig, "threshold %d is negative; use OffloadAll to offload everything", c.Threshold)
	case min(int64(c.RecordLimit), c.MaxPayloadSize, c.MaxStoredSize, int64(c.Parallelism), c.BatchMemory) < 0:
		return errorf(ErrConfig, "RecordLimit, MaxPayloadSize, MaxStoredSize, Parallelism and BatchMemory cannot be negative")
	case c.Protocol != ByteFlag && c.Protocol != Headers:
		return errorf(ErrConfig, "protocol %d is neither ByteFlag nor Headers", c.Protocol)
	case c.Keys < PlainKeys || c.Keys > OffloadKeys:
		return errorf(ErrConfig, "key mode %d is not PlainKeys, InlineKeys or OffloadKeys", c.Keys)
	case c.Compression > Zstd:
		return errorf(ErrConfig, "compression %d is not none, gzip, snappy, lz4 or zstd", c.Compression)
	case c.IDs < RandomUUID || c.IDs > MurmurHash:
		return errorf(ErrConfig, "id generator %d is not RandomUUID, SHA256Hash or MurmurHash", c.IDs)
	case c.Store == nil && (c.BasePath != "" || len(c.AllowedPaths) > 0):
		return errorf(ErrConfig, "a base path or allowed path needs a Store")
	case c.Keys == OffloadKeys && c.IDs == RandomUUID:
		return errorf(ErrConfig, "offloaded keys with random ids would send equal keys to different partitions; use SHA256Hash or MurmurHash ids, or InlineKeys")
	case c.Keys == OffloadKeys && c.Compression != NoCompression:
		return errorf(ErrConfig, "offloaded keys are named by their stored bytes, which differ between compression libraries, so equal keys would go to different partitions; turn compression off or use InlineKeys")
	}
	return nil
}

func (c Config) withDefaults() Config {
	c.Threshold = max(cmp.Or(c.Threshold, DefaultThreshold), 0)
	// The clamp lets math.MaxInt64 stand for no limit without overflowing sums.
	c.MaxPayloadSize = min(cmp.Or(c.MaxPayloadSize, defaultMaxPayloadSize), math.MaxInt64/4)
	c.MaxStoredSize = min(cmp.Or(c.MaxStoredSize, c.MaxPayloadSize+c.MaxPayloadSize/4+64<<10), math.MaxInt64/2)
	c.Parallelism = cmp.Or(c.Parallelism, defaultParallelism)
	c.BatchMemory = cmp.Or(c.BatchMemory, defaultBatchMemory)
	return c
}

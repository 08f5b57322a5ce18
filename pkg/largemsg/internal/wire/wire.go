// Package wire names the flags and headers of the large-message format.
package wire

// The values of a flag.
const (
	Inline = 0
	Backed = 1
)

// The names of the headers.
const (
	KeyFlag           = "__large.message.backed.key"
	ValueFlag         = "__large.message.backed.value"
	Compression       = "__large.message.backed..compression"
	OneDotCompression = "__large.message.backed.compression"
)

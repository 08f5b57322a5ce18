package largemsg

import (
	"slices"

	"github.com/termflow/termflow/pkg/largemsg/internal/wire"
)

// Envelope is an encoded key or value, parsed but not fetched. The zero
// Envelope is a null.
type Envelope struct {
	// URI names the object that holds the payload. It is empty unless backed.
	URI string
	// Compression is how that object is compressed.
	Compression Compression
	// Inline is the payload when it is not backed. It aliases the record.
	Inline []byte
}

// Backed reports whether the payload is in the store.
func (e Envelope) Backed() bool { return e.URI != "" }

// InspectValue parses byte-flag data without touching a store.
func InspectValue(data []byte) (Envelope, error) {
	return parseByteFlag(data, NoCompression)
}

// Inspect parses an encoded record without touching the store.
func (c *Codec) Inspect(rec Record) (key, value Envelope, err error) {
	key = Envelope{Inline: rec.Key}
	if _, flagged := lastHeader(rec.Headers, wire.KeyFlag); flagged || c.cfg.Keys != PlainKeys {
		if key, err = c.inspect(rec.Key, rec.Headers, wire.KeyFlag); err != nil {
			return Envelope{}, Envelope{}, err
		}
	}
	if value, err = c.inspect(rec.Value, rec.Headers, wire.ValueFlag); err != nil {
		return Envelope{}, Envelope{}, err
	}
	return key, value, nil
}

func (c *Codec) inspect(data []byte, headers []Header, flagHeader string) (Envelope, error) {
	if data == nil {
		return Envelope{}, nil
	}
	compression, err := compressionOf(headers)
	if err != nil {
		return Envelope{}, err
	}
	flag, flagged := lastHeader(headers, flagHeader)
	switch {
	case flagged && len(flag) == 0:
		return Envelope{}, errorf(ErrCorrupt, "header %s is empty", flagHeader)
	case flagged:
		return parseFlagged(flag[0], data, compression)
	case c.cfg.AcceptNoHeaders:
		return Envelope{Inline: data}, nil
	default:
		return parseByteFlag(data, compression)
	}
}

func parseByteFlag(data []byte, compression Compression) (Envelope, error) {
	switch {
	case data == nil:
		return Envelope{}, nil
	case len(data) == 0:
		return Envelope{}, errorf(ErrCorrupt, "the data is empty and has no flag; was it written without a large-message codec?")
	default:
		return parseFlagged(data[0], data[1:], compression)
	}
}

func parseFlagged(flag byte, body []byte, compression Compression) (Envelope, error) {
	switch flag {
	case wire.Inline:
		return Envelope{Inline: body}, nil
	case wire.Backed:
		uri := string(body[:min(len(body), maxURILength+1)])
		if _, _, err := parseURI(uri); err != nil {
			return Envelope{}, err
		}
		return Envelope{URI: uri, Compression: compression}, nil
	default:
		return Envelope{}, errorf(ErrCorrupt, "the flag is %#02x, not 0 (inline) or 1 (backed); was the data written without a large-message codec?", flag)
	}
}

func compressionOf(headers []Header) (Compression, error) {
	id, found := lastHeader(headers, wire.OneDotCompression)
	if !found {
		id, found = lastHeader(headers, wire.Compression)
	}
	switch {
	case !found:
		return NoCompression, nil
	case len(id) == 0:
		return 0, errorf(ErrCorrupt, "the compression header is empty")
	case Compression(id[0]) > Zstd:
		return 0, errorf(ErrCorrupt, "the compression header names the unknown codec %d", id[0])
	default:
		return Compression(id[0]), nil
	}
}

func lastHeader(headers []Header, name string) (value []byte, found bool) {
	for _, h := range slices.Backward(headers) {
		if h.Key == name {
			return h.Value, true
		}
	}
	return nil, false
}

func isFormatHeader(h Header) bool {
	return h.Key == wire.KeyFlag || h.Key == wire.ValueFlag || h.Key == wire.Compression || h.Key == wire.OneDotCompression
}

// ownHeaders returns the application's headers with room to append some more,
// allocating only if there is something to drop or add, since every record passes here.
func ownHeaders(headers []Header, room int) []Header {
	kept := 0
	for _, h := range headers {
		if !isFormatHeader(h) {
			kept++
		}
	}
	switch {
	case room == 0 && kept == len(headers):
		return headers
	case room+kept == 0:
		return nil
	}
	own := make([]Header, 0, kept+room)
	for _, h := range headers {
		if !isFormatHeader(h) {
			own = append(own, h)
		}
	}
	return own
}

// headerValues backs every one-byte header value, to spare an allocation each.
var headerValues = [...]byte{0, 1, 2, 3, 4}

func byteHeader(name string, value byte) Header {
	return Header{Key: name, Value: headerValues[value : value+1 : value+1]}
}

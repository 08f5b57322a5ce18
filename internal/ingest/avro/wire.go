package avro

import (
	"encoding/binary"

	hamba "github.com/hamba/avro/v2"
)

// The Confluent wire format is a zero byte, the schema's id and the Avro data.
const (
	magicByte  = 0
	headerSize = 5
)

// Split takes the wire format apart. It reports whether the value can be in it.
func Split(value []byte) (id uint32, data []byte, ok bool) {
	if len(value) < headerSize || value[0] != magicByte {
		return 0, nil, false
	}
	return binary.BigEndian.Uint32(value[1:]), value[headerSize:], true
}

// Marshal writes a value in the wire format.
func Marshal(id uint32, schema hamba.Schema, value any) ([]byte, error) {
	data, err := hamba.Marshal(schema, value)
	return append(binary.BigEndian.AppendUint32([]byte{magicByte}, id), data...), err
}

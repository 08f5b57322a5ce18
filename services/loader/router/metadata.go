package router

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"
)

// MaxMetadataBytes bounds a document's metadata, which every later record of
// the document carries.
const MaxMetadataBytes = 64 << 10

var errMetadataTooLarge = fmt.Errorf("the metadata is over the limit of %d KiB; keep only the fields to filter by", MaxMetadataBytes>>10)

const byteOrderMark = "\uFEFF"

// trimJSON drops what may stand before a JSON value.
func trimJSON(payload []byte) []byte {
	return bytes.TrimLeft(bytes.TrimPrefix(payload, []byte(byteOrderMark)), " \t\r\n")
}

// CheckMetadata returns a JSON object in compact form, or "" for one that has no fields.
func CheckMetadata(payload []byte) (string, error) {
	if len(payload) > MaxMetadataBytes {
		return "", errMetadataTooLarge
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, trimJSON(payload)); err != nil {
		return "", fmt.Errorf(`the metadata is not JSON (%w); write an object such as {"author": "Melville"}`, err)
	}
	switch object := compact.String(); {
	case object == "{}" || object == "null":
		return "", nil
	case object[0] != '{':
		return "", errors.New(`the metadata is not a JSON object; write one such as {"author": "Melville"}`)
	case !utf8.ValidString(object):
		return "", errors.New("the metadata is not UTF-8; write JSON in that encoding")
	default:
		return object, nil
	}
}

package record

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	pb "github.com/termflow/termflow/proto/termflow/v1"
)

const (
	documentTextField protowire.Number = 2
	firstUserField    protowire.Number = 1000
)

// EncodeDocument marshals a document whose text is given apart, as bytes, which
// saves a copy of what may be hundreds of megabytes.
func EncodeDocument(document *pb.Document, text []byte) ([]byte, error) {
	size := proto.Size(document) + protowire.SizeTag(documentTextField) + protowire.SizeBytes(len(text))
	payload, err := proto.MarshalOptions{Deterministic: true}.MarshalAppend(make([]byte, 0, size), document)
	if err != nil {
		return nil, err
	}
	payload = protowire.AppendTag(payload, documentTextField, protowire.BytesType)
	return protowire.AppendBytes(payload, text), nil
}

// DecodeDocument is the inverse of EncodeDocument. The text aliases the payload.
func DecodeDocument(payload []byte) (*pb.Document, []byte, error) {
	var text, others []byte
	err := eachField(payload, func(number protowire.Number, kind protowire.Type, field []byte) {
		if number == documentTextField && kind == protowire.BytesType {
			_, _, tagSize := protowire.ConsumeTag(field)
			text, _ = protowire.ConsumeBytes(field[tagSize:])
		} else {
			others = append(others, field...)
		}
	})
	document := &pb.Document{}
	if err == nil {
		err = proto.Unmarshal(others, document)
	}
	if err == nil && !utf8.Valid(text) {
		err = errors.New("the text is not UTF-8")
	}
	if err != nil {
		return nil, nil, fmt.Errorf("not a termflow.v1.Document: %w", err)
	}
	return document, text, nil
}

// CopyUserFields carries the fields numbered from 1000 up from one stage's
// input to its output. Other unknown fields are a later release's, and mean
// nothing in another message.
func CopyUserFields(to, from proto.Message) {
	var fields []byte
	// Unknown fields were parsed once already, so this cannot fail.
	_ = eachField(from.ProtoReflect().GetUnknown(), func(number protowire.Number, _ protowire.Type, field []byte) {
		if number >= firstUserField {
			fields = append(fields, field...)
		}
	})
	if fields != nil {
		to.ProtoReflect().SetUnknown(fields)
	}
}

func eachField(data []byte, visit func(protowire.Number, protowire.Type, []byte)) error {
	for len(data) > 0 {
		number, kind, size := protowire.ConsumeField(data)
		if size < 0 {
			return protowire.ParseError(size)
		}
		visit(number, kind, data[:size])
		data = data[size:]
	}
	return nil
}

package records

import (
	"fmt"
	"math"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/termflow/termflow/internal/ranking/vector"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

type countedTerm struct {
	Term   string  `json:"term"`
	Word   string  `json:"word"`
	Count  int     `json:"count"`
	Weight float64 `json:"weight,omitempty"`
}

// fields turns a message into plain JSON values. Unlike protojson, it keeps
// numbers as numbers and unpacks the packed lists.
func fields(m protoreflect.Message) any {
	if value, special := unpacked(m.Interface()); special {
		return value
	}
	object := map[string]any{}
	declared := m.Descriptor().Fields()
	for i := range declared.Len() {
		if field := declared.Get(i); !field.HasPresence() || m.Has(field) {
			object[string(field.Name())] = fieldValue(field, m.Get(field))
		}
	}
	if unknown := m.GetUnknown(); len(unknown) > 0 {
		object["unknown_fields"] = map[string][]byte{"base64": unknown}
	}
	return object
}

// unpacked leaves lists whose lengths do not match to be shown as they are stored.
func unpacked(m protoreflect.ProtoMessage) (any, bool) {
	switch m := m.(type) {
	case *timestamppb.Timestamp:
		return m.AsTime(), m.IsValid()
	case *pb.Vector:
		n := len(m.GetCounts())
		if vector.PackedLen(m.GetTerms()) != n || vector.PackedLen(m.GetWords()) != n {
			return nil, false
		}
		terms := make([]countedTerm, n)
		for i, term := range vector.Unpack(m) {
			terms[i] = countedTerm{term.Term, term.Word, term.Count, term.Weight}
		}
		return terms, true
	case *pb.Frequencies:
		if vector.PackedLen(m.GetTerms()) != len(m.GetDocuments()) {
			return nil, false
		}
		df := map[string]uint32{}
		for i, term := range vector.Packed(m.GetTerms()) {
			df[term] = m.GetDocuments()[i]
		}
		return df, true
	}
	return nil, false
}

func fieldValue(field protoreflect.FieldDescriptor, value protoreflect.Value) any {
	switch {
	case field.IsList():
		list := make([]any, value.List().Len())
		for i := range list {
			list[i] = single(field, value.List().Get(i))
		}
		return list
	case field.IsMap():
		entries := map[string]any{}
		for key, entry := range value.Map().Range {
			entries[key.String()] = single(field.MapValue(), entry)
		}
		return entries
	}
	return single(field, value)
}

func single(field protoreflect.FieldDescriptor, value protoreflect.Value) any {
	switch field.Kind() {
	case protoreflect.MessageKind:
		return fields(value.Message())
	case protoreflect.EnumKind:
		if known := field.Enum().Values().ByNumber(value.Enum()); known != nil {
			return known.Name()
		}
	case protoreflect.Fixed64Kind:
		return fmt.Sprintf("%016x", value.Uint()) // a hash, which JSON readers would round
	case protoreflect.DoubleKind:
		if math.IsNaN(value.Float()) || math.IsInf(value.Float(), 0) {
			return value.String()
		}
	default:
	}
	return value.Interface()
}

package record_test

import (
	"bytes"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/pipeline/record"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// The shortcuts must read and write exactly what the Protobuf library does.
func FuzzDocumentAgreesWithProtobuf(f *testing.F) {
	valid, err := proto.Marshal(&pb.Document{Description: &pb.Description{Title: "t"}, Text: "é"})
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range [][]byte{nil, valid, valid[:len(valid)-1], {0x12, 1, 0xff}, {0x10, 1}} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		document, text, err := record.DecodeDocument(payload)
		if err != nil {
			return
		}
		again, err := record.EncodeDocument(document, text)
		if err != nil {
			t.Fatal(err)
		}
		got, want := &pb.Document{}, &pb.Document{}
		if err := proto.Unmarshal(again, got); err != nil {
			t.Fatal(err)
		}
		if proto.Unmarshal(payload, want) == nil && !proto.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestOnlyUsersFieldsAreCopied(t *testing.T) {
	field := func(number protowire.Number) []byte {
		return protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), "x")
	}
	from, to := &pb.Document{}, &pb.Scores{}
	from.ProtoReflect().SetUnknown(slices.Concat(field(300), field(1000), field(999), field(5000)))
	record.CopyUserFields(to, from)
	if got := to.ProtoReflect().GetUnknown(); !bytes.Equal(got, slices.Concat(field(1000), field(5000))) {
		t.Errorf("got %x", got)
	}
}

func TestARowLivesWithItsObject(t *testing.T) {
	for _, object := range []string{"s3://b/a.csv", "file:///a#b.csv", "s3://b/c"} {
		row := record.RowID(object, "7#row=8")
		if record.ObjectOf(row) != object || record.PartitionOf(row, 97) != record.PartitionOf(object, 97) {
			t.Errorf("%s is not with %s", row, object)
		}
	}
}

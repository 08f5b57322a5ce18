package message_test

import (
	"bytes"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/termflow/termflow/internal/message"
	"github.com/termflow/termflow/pkg/nlp"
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
		document, text, err := message.DecodeDocument(payload)
		if err != nil {
			return
		}
		again, err := message.EncodeDocument(document, text)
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

func FuzzCheckedVectorsUnpack(f *testing.F) {
	for _, vector := range []*pb.Vector{
		{Terms: "a\nb\n", Words: "as\n\n", Counts: []uint32{1, 2}},
		{Terms: "a\nb\n", Words: "\n\n", Counts: []uint32{1}},
	} {
		payload, err := proto.Marshal(&pb.TermCounts{Terms: vector})
		if err != nil {
			f.Fatal(err)
		}
		f.Add(payload)
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		counts, err := message.DecodeTermCounts(payload)
		if err != nil {
			return
		}
		terms := message.Unpack(counts.GetTerms())
		if again := message.Unpack(message.Pack(terms)); !slices.Equal(again, terms) || len(terms) != len(counts.GetTerms().GetCounts()) {
			t.Fatalf("%v became %v", terms, again)
		}
	})
}

func TestPackedFormIsFixed(t *testing.T) {
	got := message.Pack([]nlp.Term{{Term: "whale", Word: "whales", Count: 3}, {Term: "sea", Word: "sea", Count: 1}})
	if want := (&pb.Vector{Terms: "whale\nsea\n", Words: "whales\n\n", Counts: []uint32{3, 1}}); !proto.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestOnlyUsersFieldsAreCopied(t *testing.T) {
	field := func(number protowire.Number) []byte {
		return protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), "x")
	}
	from, to := &pb.Document{}, &pb.Scores{}
	from.ProtoReflect().SetUnknown(slices.Concat(field(3), field(1000), field(999), field(5000)))
	message.CopyUserFields(to, from)
	if got := to.ProtoReflect().GetUnknown(); !bytes.Equal(got, slices.Concat(field(1000), field(5000))) {
		t.Errorf("got %x", got)
	}
}

func TestARowLivesWithItsObject(t *testing.T) {
	for _, object := range []string{"s3://b/a.csv", "file:///a#b.csv", "s3://b/c"} {
		row := message.RowID(object, "7#row=8")
		if message.ObjectOf(row) != object || message.PartitionOf(row, 97) != message.PartitionOf(object, 97) {
			t.Errorf("%s is not with %s", row, object)
		}
	}
}

// `termflow cat` shows damaged vectors too.
func TestUnpackKeepsATermWithoutACount(t *testing.T) {
	want := []nlp.Term{{Term: "whale", Word: "whales"}, {Term: "ship", Word: "ship", Count: 2}}
	if got := message.Unpack(message.Pack(want)); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

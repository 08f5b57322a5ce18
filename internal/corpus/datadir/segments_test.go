package datadir

import (
	"bytes"
	"hash/crc32"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func FuzzScanBatchesPassesOnlyAnUndamagedStart(f *testing.F) {
	good := kmsg.RecordBatch{Magic: 2, NumRecords: 1, Records: []byte("record")}
	good.Length = int32(len(good.AppendTo(nil)) - 12)
	good.CRC = int32(crc32.Checksum(good.AppendTo(nil)[21:], castagnoli))
	start := good.AppendTo(nil)
	for _, tail := range [][]byte{nil, start, start[:30], make([]byte, 100)} {
		f.Add(tail)
	}
	f.Fuzz(func(t *testing.T, tail []byte) {
		segment := append(bytes.Clone(start), tail...)
		var passed []byte
		whole, err := scanBatches(bytes.NewReader(segment), func(b *batch) error {
			passed = append(passed, b.raw...)
			return nil
		})
		if err != nil || len(passed) < len(start) || !bytes.HasPrefix(segment, passed) || whole != (len(passed) == len(segment)) {
			t.Errorf("passed %d of %d bytes, whole %t, %v", len(passed), len(segment), whole, err)
		}
	})
}

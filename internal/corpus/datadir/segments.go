package datadir

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// This file reads kfake's files while it does not run. topics.json lists the
// topics. Each partition is a folder of segments, which hold record batches as
// Kafka sends them, and a snapshot of their sizes at the last stop.

const (
	topicsFile   = "topics.json"
	snapshotFile = "snapshot.json"
)

// partition is one partition's folder.
type partition struct {
	topic   string
	topicID []byte
	index   int
	configs map[string]string
	dir     string
}

func readPartitions(root string) ([]partition, error) {
	var listed struct {
		Topics []struct {
			Name       string            `json:"name"`
			ID         []byte            `json:"id"`
			Partitions int               `json:"partitions"`
			Configs    map[string]string `json:"configs"`
		} `json:"topics"`
	}
	err := readJSON(filepath.Join(root, topicsFile), &listed)
	var partitions []partition
	for _, topic := range listed.Topics {
		for index := range topic.Partitions {
			dir := filepath.Join(root, "partitions", fmt.Sprintf("%s-%d", url.PathEscape(topic.Name), index))
			partitions = append(partitions, partition{topic.Name, topic.ID, index, topic.Configs, dir})
		}
	}
	slices.SortFunc(partitions, func(a, b partition) int { return cmp.Compare(a.dir, b.dir) })
	return partitions, err
}

func readJSON(path string, into any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, into); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}

// segments lists the partition's segments, oldest first. They are named by offset.
func (p partition) segments() ([]string, error) {
	entries, err := os.ReadDir(p.dir)
	var paths []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".dat") {
			paths = append(paths, filepath.Join(p.dir, entry.Name()))
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	return paths, unlessMissing(err)
}

// shrunk reports whether a segment is shorter than at the last stop, or gone.
func (p partition) shrunk() bool {
	var snapshot struct {
		Segments []struct {
			BaseOffset int64 `json:"base_offset"`
			Size       int64 `json:"size"`
		} `json:"segments"`
	}
	_ = readJSON(filepath.Join(p.dir, snapshotFile), &snapshot) // without one, there is nothing to compare
	for _, segment := range snapshot.Segments {
		if sizeOf(filepath.Join(p.dir, fmt.Sprintf("%d.dat", segment.BaseOffset))) < segment.Size {
			return true
		}
	}
	return false
}

// replace leaves the partition with one segment, as write fills it.
func (p partition) replace(write func(io.Writer) error) error {
	if err := os.RemoveAll(p.dir); err != nil {
		return err
	}
	return writeSynced(filepath.Join(p.dir, "0.dat"), write)
}

// batch is a record batch, and its bytes. Both are valid only during the visit.
type batch struct {
	kmsg.RecordBatch
	raw []byte
}

func (b *batch) end() int64 { return b.FirstOffset + int64(b.LastOffsetDelta) + 1 }

// eachBatch visits the batches of some segments, up to the first that is torn or damaged.
func eachBatch(segments []string, visit func(*batch) error) error {
	for _, path := range segments {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		whole, err := scanBatches(file, visit)
		if err := errors.Join(err, file.Close()); err != nil || !whole {
			return err
		}
	}
	return nil
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// scanBatches reports whether it came to the end without meeting damage.
func scanBatches(segment io.Reader, visit func(*batch) error) (whole bool, err error) {
	// A batch starts with its offset and length, and its checksum covers all after itself.
	const lengthAt, lengthEnd, checksumEnd, largestBatch = 8, 12, 21, 100 << 20
	reader := bufio.NewReader(segment)
	var b batch
	for {
		head, err := reader.Peek(lengthEnd)
		if errors.Is(err, io.EOF) {
			return len(head) == 0, nil
		} else if err != nil {
			return false, err
		}
		size := lengthEnd + int(binary.BigEndian.Uint32(head[lengthAt:]))
		if size < checksumEnd || size > largestBatch {
			return false, nil
		}
		b.raw = slices.Grow(b.raw[:0], size)[:size]
		if _, err := io.ReadFull(reader, b.raw); errors.Is(err, io.ErrUnexpectedEOF) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		intact := b.ReadFrom(b.raw) == nil && uint32(b.CRC) == crc32.Checksum(b.raw[checksumEnd:], castagnoli)
		if !intact {
			return false, nil
		}
		if err := visit(&b); err != nil {
			return false, err
		}
	}
}

// measure returns the offset and the byte at which the undamaged start of some segments ends.
func measure(segments ...string) (end, size int64, err error) {
	err = eachBatch(segments, func(b *batch) error {
		end, size = b.end(), size+int64(len(b.raw))
		return nil
	})
	return end, size, err
}

// copyBatches writes the undamaged batches of some segments that keep chooses.
func copyBatches(segments []string, keep func(*batch) bool) func(io.Writer) error {
	return func(w io.Writer) error {
		return eachBatch(segments, func(b *batch) (err error) {
			if keep(b) {
				_, err = w.Write(b.raw)
			}
			return err
		})
	}
}

func everyBatch(*batch) bool { return true }

package parquet

import (
	"encoding/binary"
	"io"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

// The library allocates whatever a page claims to hold. A page can also be far
// smaller than its values in three ways: by compression, by sharing prefixes, and
// by pointing into a dictionary. Each is accounted for before the next is undone.

// valueSize is what a value takes even if it is null: its levels and its offset.
const valueSize = 4

// page is a page as it is stored.
type page struct {
	column *pq.Column
	header format.PageHeader
	body   []byte
}

func (f *File) measure(leaves []*node) (err error) {
	defer blameTheFile(&err)
	var deltas []page
	for _, leaf := range leaves {
		for _, group := range f.file.Metadata().RowGroups {
			found, err := f.measureChunk(leaf, &group.Columns[leaf.column.Index()].MetaData)
			if err != nil {
				return err
			}
			deltas = append(deltas, found...)
		}
	}
	for _, p := range deltas {
		if err := f.measureDeltas(p); err != nil {
			return err
		}
	}
	for _, leaf := range leaves {
		if err := f.measureValues(leaf.column); err != nil {
			return err
		}
	}
	return nil
}

// measureChunk goes by the pages' headers, and returns the pages that hold deltas.
func (f *File) measureChunk(leaf *node, chunk *format.ColumnMetaData) (deltas []page, err error) {
	start, size := chunk.DataPageOffset, chunk.TotalCompressedSize
	if chunk.DictionaryPageOffset != 0 {
		start = chunk.DictionaryPageOffset
	}
	if chunk.NumValues == 0 && size == 0 {
		return nil, nil
	}
	if start < 0 || size < 0 || size > int64(len(f.data))-start {
		return nil, content.Damaged("column %q lies outside the file", leaf.column.Name())
	}
	perValue := int64(valueSize + leaf.names)
	if leaf.column.Type().Kind() == pq.FixedLenByteArray {
		perValue += int64(leaf.column.Type().Length())
	}
	for rest := f.data[start : start+size]; len(rest) > 0; {
		p, reader := page{column: leaf.column}, new(thrift.CompactProtocol).NewReaderFromBytes(rest)
		err := thrift.NewDecoder(reader).Decode(&p.header)
		rest = rest[reader.BytesRead():]
		count, encoding := p.values()
		stored, unpacked := int(p.header.CompressedPageSize), int64(p.header.UncompressedPageSize)
		if err != nil || stored < 0 || stored > len(rest) || unpacked < 0 || count < 0 {
			return nil, content.Damaged("a page of column %q has a bad header", leaf.column.Name())
		}
		p.body, rest = rest[:stored], rest[stored:]
		if err := f.spend(unpacked + count*perValue); err != nil {
			return nil, err
		}
		if encoding == format.DeltaBinaryPacked || encoding == format.DeltaLengthByteArray || encoding == format.DeltaByteArray {
			deltas = append(deltas, p)
		}
	}
	return deltas, nil
}

func (f *File) spend(n int64) error {
	if err := f.limits.Check(); err != nil {
		return err
	}
	return f.limits.Spend(n)
}

func (p *page) values() (count int64, encoding format.Encoding) {
	switch h := &p.header; h.Type {
	case format.DataPage:
		return int64(h.DataPageHeader.V.NumValues), h.DataPageHeader.V.Encoding
	case format.DataPageV2:
		return int64(h.DataPageHeaderV2.V.NumValues), h.DataPageHeaderV2.V.Encoding
	default:
		return int64(h.DictionaryPageHeader.V.NumValues), h.DictionaryPageHeader.V.Encoding
	}
}

// measureDeltas checks the count that deltas state for themselves, and accounts for shared prefixes.
func (f *File) measureDeltas(p page) error {
	data, err := p.encodedValues()
	if err != nil {
		return content.Damaged("column %q: %w", p.column.Name(), err)
	}
	var stated uint64
	for rest, field := data, 0; field < 3; field++ { // it follows the sizes of a block
		var n int
		stated, n = binary.Uvarint(rest)
		rest = rest[max(n, 0):]
	}
	count, encoding := p.values()
	if stated > uint64(count) {
		return content.Damaged("a page of column %q has more values than its header says", p.column.Name())
	}
	if encoding != format.DeltaByteArray {
		return f.limits.Check()
	}
	return f.spend(int64(pq.DeltaByteArray.EstimateDecodeByteArraySize(data)))
}

// encodedValues returns what follows the page's levels.
func (p *page) encodedValues() ([]byte, error) {
	codec, size := p.column.Compression(), p.header.UncompressedPageSize
	if v2 := &p.header.DataPageHeaderV2.V; p.header.Type == format.DataPageV2 {
		data := p.body[v2.RepetitionLevelsByteLength+v2.DefinitionLevelsByteLength:]
		if v2.IsCompressed.Valid && !v2.IsCompressed.V {
			return data, nil
		}
		return codec.Decode(make([]byte, size), data)
	}
	data, err := codec.Decode(make([]byte, size), p.body)
	for _, level := range []int{p.column.MaxRepetitionLevel(), p.column.MaxDefinitionLevel()} {
		if level > 0 && err == nil && p.header.Type == format.DataPage {
			data = data[4+binary.LittleEndian.Uint32(data):]
		}
	}
	return data, err
}

// measureValues reads a column through, and accounts for each use of a dictionary's strings.
func (f *File) measureValues(column *pq.Column) error {
	const step = 1 << 20
	c := f.cursor(column)
	defer c.close()
	for size := int64(0); ; c.unread = nil {
		_, err := c.peek()
		if err == io.EOF { //nolint:errorlint // a wrapped one means that a page is cut off
			return f.spend(size)
		} else if err != nil {
			return content.Damaged("%w", err)
		}
		if c.page.Dictionary() != nil && column.Type().Kind() == pq.ByteArray {
			for _, value := range c.unread {
				size += int64(len(value.ByteArray()))
			}
		}
		if size < step {
			err = f.limits.Check()
		} else {
			err, size = f.spend(size), 0
		}
		if err != nil {
			return err
		}
	}
}

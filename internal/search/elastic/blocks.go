package elastic

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/find"
	"github.com/termflow/termflow/internal/search/fulltext"
)

// The engine loads an entry's whole source to give any of it. So a long text is also kept as
// compressed blocks, in the doc values of nested documents. Those can be read alone, and
// yet they are written, versioned and deleted as one with their entry.
const (
	fieldBlocks = "blocks"

	// headBlock is the number of a block that holds the source's header, size and pages, and the version.
	headBlock = -1
	// blocksAtOnce is the engine's limit on inner hits, less one for the head.
	blocksAtOnce = 99
)

type block struct {
	N    int    `json:"n"`
	Data []byte `json:"data"`
}

// docValue is a binary one, whose base64 lacks its padding on some servers.
type docValue []byte

func (v *docValue) UnmarshalText(text []byte) (err error) {
	*v, err = base64.RawStdEncoding.AppendDecode(nil, bytes.TrimRight(text, "="))
	return err
}

func blockMapping() object {
	return object{"type": "nested", "properties": object{"n": object{"type": "integer"}, "data": object{"type": "binary", "doc_values": true}}}
}

// addBlocks completes the entry of a long text.
func addBlocks(entry object, op search.Op) error {
	head := object{"version": op.Version}
	for _, field := range sourceFields("size", "pages") {
		head[field] = entry[field]
	}
	encoded, err := json.Marshal(head)
	blocks := []block{{headBlock, search.Compress(encoded)}}
	for text := range slices.Chunk(fulltext.Bytes(op.Document.Text), search.BlockBytes) {
		compressed := bytes.Clone(search.Compress(text)) // which has room for the whole block
		blocks = append(blocks, block{len(blocks) - 1, compressed})
	}
	entry[fieldBlocks] = blocks
	return err
}

// withoutBlocks serves an entry that is too large with them. They come first in it, and have no bracket within.
func withoutBlocks(lines string) string {
	action, blocks, found := strings.Cut(lines, "\n{\""+fieldBlocks+`":[`)
	if !found {
		return lines
	}
	_, rest, _ := strings.Cut(blocks, "],")
	return action + "\n{" + rest
}

// checkedText is the text, unless the blocks hold another, so that verify finds damage to either.
func (s *source) checkedText() string {
	text := s.text()
	if s.Blocks != nil && !holdText(s.Blocks, text) {
		return "damaged blocks"
	}
	return text
}

func holdText(encoded json.RawMessage, text string) bool {
	var blocks []block
	if json.Unmarshal(encoded, &blocks) != nil || len(blocks) != 1+search.Blocks(len(text)) {
		return false
	}
	for i, b := range blocks {
		data, err := search.Decompress(nil, b.Data)
		if err != nil || b.N != headBlock+i || b.N != headBlock && !bytes.Equal(data, search.Nth(fulltext.Bytes(text), b.N, search.BlockBytes)) {
			return false
		}
	}
	return true
}

var errNoBlocks = errors.New("the document has no blocks")

// readBlocks returns those that hold some bytes of a text. With errNoBlocks, it still gives the size.
func (x *Index) readBlocks(ctx context.Context, id string, from, to int) (find.Text, error) {
	var head source
	var packedHead, text []byte
	start := from - from%search.BlockBytes
	for packedHead == nil || start+len(text) < min(to, int(head.Size)) {
		next := search.Blocks(start + len(text))
		blocks, size, err := x.fetchBlocks(ctx, id, next, min(next+blocksAtOnce, search.Blocks(to)))
		if err != nil {
			return find.Text{Size: size}, err
		}
		switch {
		case packedHead == nil:
			packedHead, text = blocks[0], make([]byte, 0, max(0, min(to, size)-start)+search.BlockBytes)
			err = unpackHead(packedHead, &head)
		case !bytes.Equal(blocks[0], packedHead): // it has been replaced meanwhile
			return x.readBlocks(ctx, id, from, to)
		case len(blocks) == 1:
			err = errors.New("some are missing")
		}
		for i := 1; err == nil && i < len(blocks); i++ {
			text, err = search.Decompress(text, blocks[i])
		}
		if err != nil {
			return find.Text{}, fmt.Errorf("the blocks of %q are damaged (%w); run termflow verify --repair", id, err)
		}
	}
	return head.excerpt(start, fulltext.String(text), int(head.Size)), nil
}

func unpackHead(packed []byte, head *source) error {
	encoded, err := search.Decompress(nil, packed)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, head)
}

// fetchBlocks returns the head, the blocks from one number up to another, and the text's size.
func (x *Index) fetchBlocks(ctx context.Context, id string, first, end int) (blocks []docValue, size int, err error) {
	const number = fieldBlocks + ".n"
	wanted := object{"nested": object{
		"path": fieldBlocks, "ignore_unmapped": true, // as in format 1
		"query": object{"bool": object{"should": []object{
			{"term": object{number: headBlock}}, {"range": object{number: object{"gte": first, "lt": end}}},
		}}},
		"inner_hits": object{
			"size": 1 + blocksAtOnce, "sort": []string{number}, "_source": false, "stored_fields": "_none_", "docvalue_fields": []string{fieldBlocks + ".data"},
		},
	}}
	query := object{"bool": object{"filter": object{"ids": object{"values": []string{entryID(id)}}}, "should": wanted}}
	r, err := searchFor[any](ctx, x, onlyIDs(object{"query": query}, "size"), search.KindDocuments)
	if err != nil {
		return nil, 0, err
	}
	for _, h := range r.Hits.Hits {
		size = int(slices.Max(append(h.Fields.Size, 0)))
		for _, inner := range h.InnerHits.Blocks.Hits.Hits {
			blocks = append(blocks, inner.Fields.Block...)
		}
	}
	if len(blocks) == 0 {
		return nil, size, errNoBlocks
	}
	return blocks, size, nil
}

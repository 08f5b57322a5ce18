package embedded

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"go.etcd.io/bbolt"
)

// A bolt file has checksums only for its two meta pages, and bbolt trusts the
// rest: it faults on a page past the end of the file, loops for ever on a zeroed
// bucket, and panics on a zeroed free list once it writes. Its own check does the
// same in a goroutine that we cannot guard. So this reads a copy of the file,
// which is small, by bolt's layout.
const (
	pageHeader   = 16 // id, flags, count of elements, count of overflow pages
	pageElement  = 16
	bucketHeader = 16 // root page, or 0 if the bucket's page follows; sequence

	branchPage   = 0x01
	leafPage     = 0x02
	freelistPage = 0x10
)

var native = binary.NativeEndian

// bucket is a bolt bucket, or a value in one.
type bucket struct {
	key      string
	value    []byte
	children []bucket // in order of their keys
}

// at returns the child with the key, or an empty one.
func (b bucket) at(key string) bucket {
	if i := slices.IndexFunc(b.children, func(child bucket) bool { return child.key == key }); i >= 0 {
		return b.children[i]
	}
	return bucket{}
}

// readBolt returns the file's root bucket, if each page is in it or free.
func readBolt(path string) (root bucket, err error) {
	db, err := bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true, Timeout: time.Second})
	if err != nil {
		return root, err
	}
	defer db.Close()
	var copied bytes.Buffer
	err = db.View(func(tx *bbolt.Tx) error {
		_, err := tx.WriteTo(&copied) // puts the current meta page first
		return err
	})
	if errors.Is(err, io.EOF) {
		return root, errors.New("it is cut short")
	} else if err != nil {
		return root, err
	}
	image := boltImage{data: slices.Clip(copied.Bytes()), pageSize: uint64(db.Info().PageSize)}
	return image.read()
}

// boltImage panics on anything out of place, as it does on an offset out of range.
type boltImage struct {
	data     []byte
	pageSize uint64
	claimed  []bool
}

func (m *boltImage) read() (root bucket, err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("%v", failure)
		}
	}()
	m.claimed = make([]bool, uint64(len(m.data))/m.pageSize)
	m.claim(0)
	m.claim(1)
	meta := m.data[pageHeader:]
	m.fill(&root, m.page(native.Uint64(meta[16:])))
	m.claimFree(m.page(native.Uint64(meta[32:])))
	if slices.Contains(m.claimed, false) {
		return root, errors.New("a page is neither used nor free")
	}
	return root, nil
}

func expect(holds bool, otherwise string) {
	if !holds {
		panic(otherwise)
	}
}

func (m *boltImage) claim(id uint64) {
	expect(!m.claimed[id], "a page is used twice")
	m.claimed[id] = true
}

func (m *boltImage) page(id uint64) []byte {
	page := m.data[id*m.pageSize:]
	expect(native.Uint64(page) == id, "a page is blank")
	length := 1 + uint64(native.Uint32(page[12:]))
	for i := range length {
		m.claim(id + i)
	}
	return slices.Clip(page[:length*m.pageSize])
}

func (m *boltImage) claimFree(page []byte) {
	expect(native.Uint16(page[8:]) == freelistPage, "the free list is blank")
	count, ids := uint64(native.Uint16(page[10:])), page[pageHeader:]
	if count == 0xFFFF {
		count, ids = native.Uint64(ids), ids[8:]
	}
	for i := range count {
		m.claim(native.Uint64(ids[8*i:]))
	}
}

// fill adds what a page and those below it hold to a bucket.
func (m *boltImage) fill(b *bucket, page []byte) {
	kind := native.Uint16(page[8:])
	expect(kind == branchPage || kind == leafPage, "a bucket is blank")
	for i := range int(native.Uint16(page[10:])) {
		element := page[pageHeader+i*pageElement:]
		number := func(n int) uint32 { return native.Uint32(element[4*n:]) }
		if kind == branchPage { // position, key size, page
			b.expectNext(element[number(0):][:number(1)])
			m.fill(b, m.page(native.Uint64(element[8:])))
			continue
		}
		// is a bucket, position, key size, value size
		key, value := element[number(1):][:number(2)], element[number(1)+number(2):][:number(3)]
		b.expectNext(key)
		child := bucket{key: string(key)}
		switch {
		case number(0) == 0:
			child.value = value
		case native.Uint64(value) == 0:
			m.fill(&child, value[bucketHeader:])
		default:
			m.fill(&child, m.page(native.Uint64(value)))
		}
		b.children = append(b.children, child)
	}
}

func (b bucket) expectNext(key []byte) {
	last := ""
	if len(b.children) > 0 {
		last = b.children[len(b.children)-1].key
	}
	expect(string(key) > last, "keys are out of order")
}

// Package unzip reads the members of a zip within an extraction's limits.
package unzip

import (
	"archive/zip"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

// MaxMembers bounds the memory of a zip's directory, which is read at once.
const MaxMembers = 100_000

// ErrTooManyMembers reports an archive that passes MaxMembers.
var ErrTooManyMembers = &content.LimitError{Cause: fmt.Sprintf("it has more than %d parts", MaxMembers), Fix: "split it or exclude the object"}

// Archive is an opened zip.
type Archive struct {
	// Members lists its files in order, without folders.
	Members []*zip.File

	host   content.Host
	byName map[string]*zip.File
	paid   map[*zip.File]bool // accounted for, and not yet read
}

// Open reads a zip's directory.
func Open(data []byte, host content.Host) (*Archive, error) {
	if bytes.Count(data, []byte("PK\x01\x02")) > MaxMembers {
		return nil, ErrTooManyMembers
	}
	r, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no member is ever written to disk
		return nil, content.Damaged("%w", err)
	}
	const methodBzip2 = 12
	r.RegisterDecompressor(methodBzip2, func(r io.Reader) io.ReadCloser { return io.NopCloser(bzip2.NewReader(r)) })
	r.RegisterDecompressor(zstd.ZipMethodWinZip, zstd.ZipDecompressor())
	a := &Archive{host: host, byName: map[string]*zip.File{}, paid: map[*zip.File]bool{}}
	for _, member := range r.File {
		if !member.FileInfo().IsDir() {
			a.Members = append(a.Members, member)
			a.byName[key(member.Name)] = member
		}
	}
	return a, nil
}

// key forgives the letter case and the backslashes of careless writers.
func key(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

// Has reports whether there is a member of that name, in any letter case.
func (a *Archive) Has(name string) bool { return a.byName[key(name)] != nil }

// Size is what a member unpacks to. It can be trusted, as archive/zip reads no further.
func Size(member *zip.File) int64 { return int64(min(member.UncompressedSize64, math.MaxInt64)) }

// Expect accounts for members before any is read, so that a bomb in many
// parts is refused at once. Names that the zip lacks are passed over.
func (a *Archive) Expect(names ...string) error {
	for _, name := range names {
		if member := a.byName[key(name)]; member != nil {
			if err := a.ExpectMember(member); err != nil {
				return err
			}
		}
	}
	return nil
}

// ExpectMember is Expect for one of Members.
func (a *Archive) ExpectMember(member *zip.File) error {
	if a.paid[member] {
		return nil
	}
	a.paid[member] = true
	return a.host.Spend(Size(member))
}

// Read unpacks the member of that name. Each reading is accounted for.
func (a *Archive) Read(name string) ([]byte, error) {
	member := a.byName[key(name)]
	if member == nil {
		return nil, content.Damaged("its part %.60q is missing", name)
	}
	return a.ReadMember(member)
}

// ReadMember is Read for one of Members, whose names may repeat.
func (a *Archive) ReadMember(member *zip.File) ([]byte, error) {
	const (
		encryptedFlag   = 1
		maxDeflateRatio = 1040
	)
	damaged := func(err error) error { return content.Damaged("part %.60q: %w", member.Name, err) }
	if member.Flags&encryptedFlag != 0 {
		return nil, content.ErrEncrypted
	}
	if err := a.host.Check(); err != nil {
		return nil, err
	}
	if err := a.ExpectMember(member); err != nil {
		return nil, err
	}
	delete(a.paid, member)
	if member.Method <= zip.Deflate && member.UncompressedSize64/maxDeflateRatio > member.CompressedSize64 {
		return nil, damaged(zip.ErrFormat)
	}
	r, err := member.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return nil, damaged(fmt.Errorf("its compression method %d is not read; zip it again with deflate", member.Method))
	} else if err != nil {
		return nil, damaged(err)
	}
	defer r.Close()
	data := bytes.NewBuffer(make([]byte, 0, Size(member)+bytes.MinRead))
	if _, err := data.ReadFrom(r); err != nil {
		return nil, damaged(err)
	}
	return data.Bytes(), nil
}

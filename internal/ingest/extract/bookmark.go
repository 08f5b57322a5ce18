package extract

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/zeebo/xxh3"

	"github.com/termflow/termflow/internal/ingest/extract/charset"
)

const (
	// A smaller object is as soon read whole. This is also more than decides its format.
	smallestBookmarked = 4 * charset.HeadSize
	// A bookmark goes into the manifest. Most of the usual 6 kB are the sample of the first rows.
	largestBookmark = 64 << 10
)

// ErrNotAppended means that an object has to be read whole, since its earlier
// documents may not be what they were.
var ErrNotAppended = errors.New("it has not just been appended to")

// bookmark is the state of a collection's reader at the end of its bytes. There is
// one only if nothing that the reader has decided depends on where they end.
type bookmark struct {
	// Size and Hash are of the bytes that were read, and Last is the last of them.
	Size int64
	Hash uint64
	Last byte

	Type     string
	Encoding string // as from charset.Settled

	// What the job has noted and used up.
	Guessed  string
	Warnings []string
	Warned   int
	Unpacked int64
	Members  int

	// One of these is set.
	Rows *rowsMark `json:",omitempty"`
	Mail *mailMark `json:",omitempty"`
}

// newBookmark begins one for an object that may get one. It must see the data before any reader overwrites it.
func (j *job) newBookmark(obj object) *bookmark {
	f := obj.format
	if !obj.original || len(obj.data) < smallestBookmarked {
		return nil
	}
	encoding, possible := "", f == byExtension[".mbox"]
	if f.rows != noRows && j.readsRows(obj) {
		encoding, possible = charset.Settled(obj.data, j.opts.Encoding)
	}
	if !possible {
		return nil
	}
	return &bookmark{Size: int64(len(obj.data)), Hash: xxh3.Hash(obj.data), Last: obj.data[len(obj.data)-1], Type: f.fileType, Encoding: encoding}
}

// keep puts a bookmark that its reader has filled in into the notes.
func (j *job) keep(mark *bookmark) {
	notes := j.in.Notes
	mark.Guessed, mark.Warnings, mark.Warned, mark.Unpacked, mark.Members = j.guessed, notes.warnings, notes.warned, j.unpacked, j.memberCount
	encoded, err := json.Marshal(mark)
	if err == nil && len(encoded) <= largestBookmark && notes.SkippedMembers == nil {
		notes.Bookmark = encoded
	}
}

// ReadAppended returns the documents that have been added to a collection since the reading that
// gave a bookmark, with the same options. It hashes the earlier bytes, and parses only the rest.
//
// The notes, and a *Failed, are those of the whole object. So are the earlier documents
// and these together, provided that no two have the same Row, which the caller must check.
// After any other error, read the object whole.
func (e *Extractor) ReadAppended(ctx context.Context, in Input, encodedBookmark []byte) (added []Document, err error) {
	j, mark := e.startJob(ctx, in), &bookmark{}
	defer j.timer.Stop()
	if json.Unmarshal(encodedBookmark, mark) != nil || in.Size <= mark.Size || in.Size > int64(e.opts.MaxObjectSize) {
		return nil, ErrNotAppended
	}
	// The new documents are held in memory, and a whole reading costs at most twice as much as theirs.
	if in.Size > 2*mark.Size {
		return nil, ErrNotAppended
	}
	obj, err := j.loadAppended(mark)
	if err != nil {
		return nil, err
	}
	j.guessed, j.in.Notes.warnings, j.in.Notes.warned, j.unpacked, j.memberCount = mark.Guessed, mark.Warnings, mark.Warned, mark.Unpacked, mark.Members
	defer func() {
		if recover() != nil { // the whole reading will name the crash
			added, err = nil, ErrNotAppended
		}
	}()
	err = j.resume(obj, j.finishing(obj, func(doc Document) error {
		added = append(added, doc)
		return nil
	}))
	if failed, ok := errors.AsType[*Failed](err); ok && failed.limit {
		return nil, ErrNotAppended // it takes the earlier documents with it
	}
	return added, err
}

func (j *job) resume(obj object, emit emitFunc) error {
	switch {
	case obj.mark.Rows != nil:
		return j.resumeRows(obj, emit)
	case obj.mark.Mail != nil:
		return j.resumeMail(obj, emit)
	}
	return ErrNotAppended
}

// loadAppended returns the object with only its new lines, and moves the bookmark past them.
func (j *job) loadAppended(mark *bookmark) (object, error) {
	hash, size := xxh3.New(), j.in.Size-mark.Size
	err := j.timer.Exclude(func() error {
		// The buffer stays in the processor's cache between the read and the hash.
		_, err := io.CopyBuffer(hash, io.LimitReader(j.in.Content, mark.Size), make([]byte, min(mark.Size, 256<<10)))
		return err
	})
	if err != nil || hash.Sum64() != mark.Hash {
		return object{}, errors.Join(ErrNotAppended, err)
	}
	if err := j.hold(size); err != nil {
		return object{}, err
	}
	added := bytes.NewBuffer(make([]byte, 0, size+1+bytes.MinRead))
	if _, err := j.fill(added, size+1); err != nil {
		return object{}, err
	}
	if int64(added.Len()) != size || !breaksLine(mark.Last, added.Bytes()[0]) {
		return object{}, ErrNotAppended
	}
	obj := object{name: j.in.Name, format: cmp.Or(byExtension["."+mark.Type], &plainText), mark: mark}
	if obj.data, err = j.wholeLines(added.Bytes(), obj.format, true); err != nil || len(obj.data) == 0 {
		return obj, err
	}
	_, _ = hash.Write(obj.data) // it cannot fail
	mark.Size, mark.Hash, mark.Last = mark.Size+int64(len(obj.data)), hash.Sum64(), obj.data[len(obj.data)-1]
	return obj, nil
}

// breaksLine reports whether a line ends at two neighbouring bytes, and no line end spans them.
func breaksLine(before, after byte) bool {
	return before == '\n' || before != '\r' && (after == '\n' || after == '\r')
}

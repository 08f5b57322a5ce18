package search

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
	"unicode/utf8"
)

const (
	// MaxRequestBytes is Elasticsearch's default limit on one request, and so
	// on one document. The embedded index keeps to it too.
	MaxRequestBytes = 100 << 20

	// MaxTermBytes is Lucene's limit on an indexed value.
	MaxTermBytes = 32766
)

// Header is what every index knows about a document.
type Header struct {
	ID       string          `json:"id"`
	Title    string          `json:"title"`
	Type     string          `json:"type"`               // such as "pdf"; empty until the first release's documents are read again
	Language string          `json:"language"`           // a code such as "en"; anything unknown is not stemmed
	Time     time.Time       `json:"time,omitzero"`      // the document's own time; zero if it has none
	Metadata json.RawMessage `json:"metadata,omitempty"` // a JSON object, returned byte for byte
	Revision string          `json:"revision,omitempty"` // the source's fingerprint; opaque
}

// Dated reports whether the document has a time that the indices can hold.
// One outside the years 1 to 9999 is stored as no time.
func (h *Header) Dated() bool {
	year := h.Time.UTC().Year()
	return !h.Time.IsZero() && year >= 1 && year <= 9999
}

// Document is an entry of the documents index.
type Document struct {
	Header
	Text string `json:"text"`
	// Path is the file's name and the folders between it and its source. It is searched like the title.
	Path string `json:"path,omitempty"`
	// Pages holds the byte offset in Text of each page, slide or sheet.
	Pages []int64 `json:"pages,omitempty"`
}

// Keywords is an entry of the keywords index. Its lists are ordered best first.
type Keywords struct {
	Header
	N        int64     `json:"n"` // documents in the corpus when it was scored
	Keywords []Keyword `json:"keywords"`
	Phrases  []Keyword `json:"phrases,omitempty"`
}

// Keyword is one scored term or phrase of a document.
type Keyword struct {
	Term  string  `json:"term"`
	Word  string  `json:"word"`
	Count int64   `json:"count"`
	DF    int64   `json:"df"`
	Score float64 `json:"score"`
}

// Deletion removes a document from one index. It leaves a versioned stub, so
// that a late write cannot bring the document back.
type Deletion struct {
	Kind Kind
	ID   string
}

// Op is one write. Exactly one of its pointers is set.
type Op struct {
	Version  int64 // the offset of the record that caused it
	Document *Document
	Keywords *Keywords
	Vector   *Vector
	Delete   *Deletion
}

// Target returns the index and the document that a valid op writes to.
func (op Op) Target() (Kind, string) {
	switch {
	case op.Document != nil:
		return KindDocuments, op.Document.ID
	case op.Keywords != nil:
		return KindKeywords, op.Keywords.ID
	case op.Vector != nil:
		return KindVectors, op.Vector.ID
	default:
		return op.Delete.Kind, op.Delete.ID
	}
}

// Validate says why no back end could store the op.
func (op Op) Validate() error {
	set := 0
	for _, present := range []bool{op.Document != nil, op.Keywords != nil, op.Vector != nil, op.Delete != nil} {
		if present {
			set++
		}
	}
	if set != 1 {
		return errors.New("a write must be exactly one of a document, its keywords, its vector or a deletion")
	}
	kind, id := op.Target()
	switch {
	case !slices.Contains(Kinds(), kind):
		return fmt.Errorf("there is no index of kind %q", kind)
	case op.Version < 0:
		return fmt.Errorf("the version %d is negative", op.Version)
	case id == "":
		return errors.New("the document id is empty")
	case len(id) > MaxTermBytes:
		return fmt.Errorf("the document id has %d bytes and the index takes %d at most; shorten it", len(id), MaxTermBytes)
	case !utf8.ValidString(id):
		return errors.New("the document id is not valid UTF-8; rename the document")
	case op.Document != nil && len(op.Document.Text) > MaxRequestBytes:
		return TooLarge(len(op.Document.Text))
	case op.Document != nil && !utf8.ValidString(op.Document.Text):
		return errors.New("the text is not valid UTF-8")
	case op.Keywords != nil:
		return errors.Join(validateKeywords(op.Keywords.Keywords), validateKeywords(op.Keywords.Phrases))
	case op.Vector != nil:
		return errors.Join(validateTerms(op.Vector.Terms), validateTerms(op.Vector.Phrases))
	}
	return nil
}

func validateKeywords(list []Keyword) error {
	for _, k := range list {
		if k.Term == "" || len(k.Term)+len(k.Word) >= MaxTermBytes {
			return fmt.Errorf("the keyword %.40q is empty or longer than %d bytes", k.Term, MaxTermBytes)
		}
		if !(k.Score >= 0 && k.Score <= math.MaxFloat32) {
			return fmt.Errorf("the keyword %q has the score %v, which the index cannot hold", k.Term, k.Score)
		}
	}
	return nil
}

// TooLarge is the reason for rejecting an entry that does not fit one request.
func TooLarge(bytes int) error {
	return fmt.Errorf("too large to index: it takes %.1f MB and one request holds %d MB; split the document",
		float64(bytes)/(1<<20), MaxRequestBytes>>20)
}

// WriteState is the fate of one op.
type WriteState int

const (
	// Retryable means not written for now, or not known to be: send it again.
	// It is the zero value, so that nothing counts as written by omission.
	Retryable WriteState = iota
	// Done means durably written, or superseded by a higher version.
	Done
	// Rejected means that sending it again would fail again.
	Rejected
)

// Outcome is an op's state and, unless it is Done, the reason.
type Outcome struct {
	State WriteState
	Err   error
}

// Entry is a live entry as Scan finds it.
type Entry struct {
	Header
	Version int64

	// TextHash is HashText of the stored text, worked out on reading so that
	// damage shows. Only the documents index has it.
	TextHash string

	// Only the keywords index has these.
	N        int64
	Keywords []Keyword
	Phrases  []Keyword

	// Only the vectors index has this.
	Vector *Vector
}

// NewEntry presents what an index of the kind holds on a document.
func NewEntry(kind Kind, version int64, k *Keywords, text string, v *Vector) Entry {
	switch kind {
	case KindDocuments:
		return Entry{Header: k.Header, Version: version, TextHash: HashText(text)}
	case KindVectors:
		return Entry{Header: k.Header, Version: version, Vector: v}
	default:
		return Entry{Header: k.Header, Version: version, N: k.N, Keywords: k.Keywords, Phrases: k.Phrases}
	}
}

// HashText returns the hash to compare with Entry.TextHash.
func HashText(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

package elastic

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/termflow/termflow/internal/search"
)

// Bulk bodies are appended by hand: every byte of the corpus passes through
// here, and encoding/json would walk and copy it several times.

// smallestFeature is the least normal float32. A rank feature below it, zero
// included, makes the server reject the entry.
const smallestFeature = 0x1p-126

// entryID is the _id of a document in both indices. Ids can outgrow the 512
// bytes that an _id may have.
func entryID(id string) string {
	sum := sha256.Sum256([]byte(id))
	return base64.RawURLEncoding.EncodeToString(sum[:18])
}

// featureName escapes the dots that the name of a rank feature must not hold.
var featureName = strings.NewReplacer("%", "%25", ".", "%2E").Replace

// appendOp appends the two lines of a valid op.
func (x *Index) appendOp(b []byte, epoch int, op search.Op) ([]byte, error) {
	kind, id := op.Target()
	b = append(append(b, `{"index":{"_index":"`...), x.writeAlias(kind, epoch)...)
	b = append(append(b, `","_id":"`...), entryID(id)...)
	b = strconv.AppendInt(append(b, `","version":`...), op.Version, 10)
	b = append(b, `,"version_type":"external_gte"}}`+"\n"...)

	b = appendString(append(b, `{"id":`...), id)
	var err error
	switch {
	case op.Document != nil:
		b, err = appendHeader(b, &op.Document.Header)
		b = x.appendText(b, op.Document)
	case op.Keywords != nil:
		b, err = appendHeader(b, &op.Keywords.Header)
		b = appendScores(b, op.Keywords)
	default:
		b = append(b, `,"deleted":true`...)
	}
	return append(b, "}\n"...), err
}

func appendHeader(b []byte, h *search.Header) ([]byte, error) {
	b = appendString(append(b, `,"title":`...), h.Title)
	b = appendString(append(b, `,"language":`...), h.Language)
	if h.Dated() {
		b = append(h.Time.UTC().AppendFormat(append(b, `,"time":"`...), time.RFC3339Nano), '"')
	}
	b = appendString(append(b, `,"revision":`...), h.Revision)
	if len(h.Metadata) == 0 {
		return b, nil
	}
	metadata, terms, err := search.ParseMetadata(h.Metadata)
	if err != nil {
		return b, err
	}
	// The object is for people and is encoded anew, as the server refuses
	// repeated names. The string is for us: the server rewrites the numbers and
	// the order of an object whenever it returns only part of an entry.
	encoded, err := json.Marshal(metadata)
	b = append(append(b, `,"metadata":`...), encoded...)
	b = appendString(append(b, `,"metadata_json":`...), string(h.Metadata))
	b = append(b, `,"fields":[`...)
	for _, term := range terms {
		b = append(appendString(b, term), ',')
	}
	return closeList(b, ']'), err
}

func (x *Index) appendText(b []byte, d *search.Document) []byte {
	b = strconv.AppendInt(append(b, `,"size":`...), int64(len(d.Text)), 10)
	b = append(b, `,"text":{`...)
	field := textField(d.Language)
	if field != "en" {
		// Lucene scans the norms of a field that some documents lack, once for each term. That
		// doubles the time to refresh a mostly English corpus, so every document has this one.
		b = append(b, `"en":[""],`...)
	}
	b = append(appendString(b, field), ":["...)
	for passage := range passages(d.Text) {
		b = append(appendString(b, passage), ',')
	}
	b = append(closeList(b, ']'), `},"terms":"`...)
	for term := range x.analyzers.Vocabulary(d.Language, d.Text) {
		b = append(appendEscaped(b, term.Term), ' ')
	}
	if b[len(b)-1] == ' ' {
		b = b[:len(b)-1]
	}
	return append(b, '"')
}

func appendScores(b []byte, k *search.Keywords) []byte {
	b = strconv.AppendInt(append(b, `,"n":`...), k.N, 10)
	b = appendKeywords(append(b, `,"keywords":`...), k.Keywords)
	if len(k.Phrases) > 0 {
		b = appendKeywords(append(b, `,"phrases":`...), k.Phrases)
	}
	if norm := k.Norm(); norm > 0 {
		b = strconv.AppendFloat(append(b, `,"norm":`...), norm, 'g', -1, 64)
	}
	b = append(b, `,"scores":{`...)
	for _, keyword := range k.Keywords {
		if keyword.Score >= smallestFeature {
			b = append(appendString(b, featureName(keyword.Term)), ':')
			b = append(strconv.AppendFloat(b, keyword.Score, 'g', -1, 32), ',')
		}
	}
	return closeList(b, '}')
}

func appendKeywords(b []byte, list []search.Keyword) []byte {
	b = append(b, '[')
	for _, k := range list {
		b = appendString(append(b, `{"term":`...), k.Term)
		b = appendString(append(b, `,"word":`...), k.Word)
		b = strconv.AppendInt(append(b, `,"count":`...), k.Count, 10)
		b = strconv.AppendInt(append(b, `,"df":`...), k.DF, 10)
		b = strconv.AppendFloat(append(b, `,"score":`...), k.Score, 'g', -1, 64)
		b = append(b, "},"...)
	}
	return closeList(b, ']')
}

// closeList ends a list whose every element was followed by a comma.
func closeList(b []byte, bracket byte) []byte {
	if b[len(b)-1] == ',' {
		b = b[:len(b)-1]
	}
	return append(b, bracket)
}

func appendString(b []byte, s string) []byte {
	return append(appendEscaped(append(b, '"'), s), '"')
}

func appendEscaped(b []byte, s string) []byte {
	const hex = "0123456789abcdef"
	if !utf8.ValidString(s) {
		s = strings.ToValidUTF8(s, string(utf8.RuneError)) // or the server would refuse the whole request
	}
	start := 0
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		b = append(append(b, s[start:i]...), '\\')
		start = i + 1
		switch c {
		case '"', '\\':
			b = append(b, c)
		case '\n':
			b = append(b, 'n')
		case '\r':
			b = append(b, 'r')
		case '\t':
			b = append(b, 't')
		default:
			b = append(b, 'u', '0', '0', hex[c>>4], hex[c&0xf])
		}
	}
	return append(b, s[start:]...)
}

package elastic

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"time"

	olivere "github.com/olivere/elastic/v7"

	"github.com/termflow/termflow/internal/search"
)

// smallestFeature is the least normal float32. A rank feature below it, zero
// included, makes the server reject the entry.
const smallestFeature = 0x1p-126

// maxFeatures is how many rank features a field takes. Lucene keeps each as a frequency of about
// 2^15, or 40,000 for a count of billions, and rejects an entry whose sum overflows 31 bits.
const maxFeatures = 50_000

// entryID is the _id of a document in every index. Ids can outgrow the 512
// bytes that an _id may have.
func entryID(id string) string {
	sum := sha256.Sum256([]byte(id))
	return base64.RawURLEncoding.EncodeToString(sum[:18])
}

// featureName escapes the dots that the name of a rank feature must not hold.
var featureName = strings.NewReplacer("%", "%25", ".", "%2E").Replace

// bulkLines returns the two lines of an op.
func (x *Index) bulkLines(epoch int, op search.Op) (string, error) {
	if err := op.Validate(); err != nil {
		return "", err
	}
	kind, id := op.Target()
	entry := object{"id": id}
	var err error
	switch {
	case op.Document != nil:
		addText(entry, op.Document)
		err = addHeader(entry, &op.Document.Header)
		if err == nil && len(op.Document.Text) > search.LongTextBytes {
			err = addBlocks(entry, op)
		}
	case op.Keywords != nil:
		addScores(entry, op.Keywords)
		err = addHeader(entry, &op.Keywords.Header)
	case op.Vector != nil:
		addVector(entry, op.Vector)
		err = addHeader(entry, &op.Vector.Header)
	default:
		entry["deleted"] = true
	}
	if err != nil {
		return "", err
	}
	action, err := olivere.NewBulkIndexRequest().Index(x.writeAlias(kind, epoch)).Id(entryID(id)).
		Version(op.Version).VersionType("external_gte").Source()
	if err != nil {
		return "", err
	}
	// Given the entry, the library would copy it twice more and spend six bytes on each <, > and &.
	var lines strings.Builder
	lines.WriteString(action[0] + "\n")
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(entry)
	return lines.String(), err
}

func addHeader(entry object, h *search.Header) error {
	entry["title"] = h.Title
	entry["type"] = h.Type
	entry["language"] = h.Language
	entry["revision"] = h.Revision
	if h.Dated() {
		entry["time"] = h.Time.UTC().Format(time.RFC3339Nano)
	}
	metadata, fields, err := search.ParseMetadata(h.Metadata)
	facets, names := h.FacetTerms(fields)
	entry["facets"] = orEmpty(facets)
	if len(h.Metadata) == 0 {
		return nil
	}
	exact := []string{}
	for _, field := range fields {
		exact = append(exact, field.FilterTerm())
	}
	slices.Sort(exact)
	entry["fields"], entry["field_names"] = slices.Compact(exact), orEmpty(names)
	// The object is for people and is encoded anew, as the server refuses
	// repeated names. The string is for us: the server rewrites the numbers and
	// the order of an object whenever it returns only part of an entry.
	entry["metadata"], entry["metadata_json"] = metadata, string(h.Metadata)
	return err
}

func addScores(entry object, k *search.Keywords) {
	scores := make(map[string]float32, len(k.Keywords))
	for _, keyword := range k.Keywords[:min(len(k.Keywords), maxFeatures)] {
		if keyword.Score >= smallestFeature {
			scores[featureName(keyword.Term)] = float32(keyword.Score)
		}
	}
	entry["n"] = k.N
	entry["keywords"] = orEmpty(k.Keywords)
	entry["scores"] = scores
	if len(k.Phrases) > 0 {
		entry["phrases"] = k.Phrases
	}
	if norm := k.Norm(); norm > 0 {
		entry["norm"] = norm
	}
}

// orEmpty keeps a list from being written as null.
func orEmpty[T any](list []T) []T { return append([]T{}, list...) }

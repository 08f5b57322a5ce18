package search

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxFilterBytes is the length beyond which a filter term is indexed as its hash.
const maxFilterBytes = 512

// FilterTerm is the form in which the field is indexed: name=value. All fields
// share one mapped field, so users' names cannot exhaust or clash in a mapping.
func (f Field) FilterTerm() string {
	name := strings.ReplaceAll(strings.ReplaceAll(f.Name, `\`, `\\`), `=`, `\=`)
	term := name + "=" + f.Value
	if len(term) > maxFilterBytes {
		return "sha256:" + HashText(term)
	}
	return term
}

// ParseMetadata decodes a header's metadata, keeping numbers as written, and
// lists its filter terms in order. Empty metadata and null have none.
func ParseMetadata(metadata json.RawMessage) (object map[string]any, terms []string, err error) {
	if len(metadata) == 0 {
		return nil, nil, nil
	}
	if !json.Valid(metadata) {
		return nil, nil, errors.New("the metadata is not valid JSON")
	}
	decoder := json.NewDecoder(bytes.NewReader(metadata))
	decoder.UseNumber()
	if decoder.Decode(&object) != nil {
		return nil, nil, errors.New(`the metadata must be a JSON object, such as {"author": "Melville"}`)
	}
	for name, value := range object {
		terms = appendFilterTerms(terms, name, value)
	}
	slices.Sort(terms)
	return object, slices.Compact(terms), nil
}

func appendFilterTerms(terms []string, name string, value any) []string {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for inner, element := range value {
			terms = appendFilterTerms(terms, name+"."+inner, element)
		}
	case []any:
		for _, element := range value {
			terms = appendFilterTerms(terms, name, element)
		}
	default:
		terms = append(terms, Field{Name: name, Value: fmt.Sprint(value)}.FilterTerm())
	}
	return terms
}

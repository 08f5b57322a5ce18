package search

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// maxFilterBytes is the length beyond which a filter term is indexed as its hash.
const maxFilterBytes = 512

var escapeName = strings.NewReplacer(`\`, `\\`, `=`, `\=`).Replace

// FilterTerm is the field exactly as it is written: name=value. All fields
// share one mapped field, so users' names cannot exhaust or clash in a mapping.
func (f Field) FilterTerm() string {
	term := escapeName(f.Name) + "=" + f.Value
	if len(term) > maxFilterBytes {
		return "sha256:" + HashText(term)
	}
	return term
}

// Fold removes the differences that filters forgive: letter case, kinds and runs
// of spaces, and invisible characters.
func Fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' }) { // as most names and values are
		return strings.ToLower(text)
	}
	visible := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, text)
	return strings.Join(strings.Fields(cases.Fold().String(norm.NFC.String(visible))), " ")
}

// ParseMetadata decodes a header's metadata, keeping numbers as written, and
// lists its values by name. Empty metadata and null have none.
func ParseMetadata(metadata json.RawMessage) (object map[string]any, fields []Field, err error) {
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
	return object, appendMembers(nil, "", object), nil
}

func appendMembers(fields []Field, prefix string, object map[string]any) []Field {
	for _, name := range slices.Sorted(maps.Keys(object)) {
		fields = appendFields(fields, prefix+name, object[name])
	}
	return fields
}

func appendFields(fields []Field, name string, value any) []Field {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		fields = appendMembers(fields, name+".", value)
	case []any:
		for _, element := range value {
			fields = appendFields(fields, name, element)
		}
	default:
		fields = append(fields, Field{Name: name, Value: fmt.Sprint(value)})
	}
	return fields
}

package rows

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// MaxMetadataBytes bounds a document's metadata, which every later record of
// the document carries.
const MaxMetadataBytes = 64 << 10

// MetadataOf returns a row's metadata as a JSON object, or "" if it has none.
// JSON values keep their types, an empty value is no field, and columns that
// share a name make a list. The largest fields are dropped until the rest fit.
func (n Names) MetadataOf(row Row) (object string, dropped []string) {
	if len(n.Metadata) == 0 {
		return "", nil
	}
	values := map[string][]string{}
	for _, field := range n.metadataFields(row) {
		if name := strings.TrimSpace(field.Name); name != "" && field.Value != "" {
			values[name] = append(values[name], encode(field))
		}
	}
	members, size := map[string]string{}, len("}")
	for name, list := range values {
		value := list[0]
		if len(list) > 1 {
			value = "[" + strings.Join(list, ",") + "]"
		}
		members[name] = jsonString(name) + ":" + value
		size += len(",") + len(members[name])
	}
	names := slices.Sorted(maps.Keys(members))
	if size > MaxMetadataBytes {
		slices.SortStableFunc(names, func(a, b string) int { return len(members[b]) - len(members[a]) })
		for ; size > MaxMetadataBytes; names = names[1:] {
			dropped, size = append(dropped, names[0]), size-len(",")-len(members[names[0]])
		}
		slices.Sort(names)
	}
	if len(names) == 0 {
		return "", dropped
	}
	kept := make([]string, len(names))
	for i, name := range names {
		kept[i] = members[name]
	}
	return "{" + strings.Join(kept, ",") + "}", dropped
}

// metadataFields spells a named field as the flag does, so that one filter fits all files.
func (n Names) metadataFields(row Row) []Field {
	var fields []Field
	for i, name := range n.Metadata {
		if slices.Contains(n.Metadata[:i], name) {
			continue
		}
		if name == AllOthers {
			fields = append(fields, Others(row.Fields, n.All())...)
			continue
		}
		for _, field := range row.GetAll(name) {
			field.Name = name
			fields = append(fields, field)
		}
	}
	return fields
}

func encode(field Field) string {
	var compact bytes.Buffer
	if strings.HasPrefix(field.JSON, `"`) || json.Compact(&compact, []byte(field.JSON)) != nil {
		return jsonString(field.Value)
	}
	return compact.String()
}

func jsonString(text string) string { return string(AppendString(nil, text)) }

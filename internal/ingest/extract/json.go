package extract

import (
	"strings"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/rows"
)

// jsonStrings returns the string values of JSON that is read as one document,
// without keys and escapes. Anything else under that name is plain text.
// It finds the strings itself: Decoder.Token is six times slower on prose, and
// would take 40 s over a file of numbers at the size limit.
func jsonStrings(text []byte, _ content.Check) (content.Content, error) {
	rest := rows.SkipJSONFiller(asString(text))
	if !strings.HasPrefix(rest, "{") && !strings.HasPrefix(rest, "[") {
		return content.Content{Text: text}, nil
	}
	var out content.Builder
	for {
		start := strings.IndexByte(rest, '"')
		if start < 0 {
			return content.Content{Text: out.Bytes()}, nil
		}
		end := start + 1
		for end < len(rest) && rest[end] != '"' && rest[end] != '\n' {
			if rest[end] == '\\' {
				end++
			}
			end++
		}
		end = min(end, len(rest))
		value := rest[start:end]
		rest = strings.TrimLeft(rest[min(end+1, len(rest)):], " \t\n")
		if !strings.HasPrefix(rest, ":") {
			out.WriteLine([]byte(rows.Unquote(value + `"`)))
		}
	}
}

package extract

import (
	"unsafe"

	"github.com/termflow/termflow/internal/ingest/extract/charset"
	"github.com/termflow/termflow/internal/ingest/extract/rows"
)

// ReadRows calls yield for each row of a CSV, TSV or JSON Lines file, whichever
// its content shows it to be, with the encodings and dialects that collections
// have. It takes data over. Rows that cannot be read are passed by, and named
// at the end in a *Failed. An error from yield ends it and is returned as it is.
//
// encoding has passed CheckEncoding. idField, if set, is a column that a header
// must have, which makes the header certain where a title stands above it.
func ReadRows(data []byte, encoding, idField string, yield func(rows.Row) error) error {
	if !charset.IsText(data) {
		return &Failed{Cause: "not a text file", Fix: "save it as CSV, TSV or JSON Lines, uncompressed"}
	}
	data, guessed, err := charset.Decode(data, "", encoding)
	if err != nil {
		return undecodable(err)
	}
	text := asString(data)
	table := rows.FromJSON(text)
	if !rows.StartsLikeJSON(text) {
		var wanted rows.Wanted
		if idField != "" {
			wanted.Any = []string{idField}
		}
		if table, err = rows.FromCSV(text, wanted); err != nil {
			return &Failed{Cause: err.Error(), Fix: "set --id-field to the one that names the documents"}
		}
	}
	var bad faults
	for row := range table.All {
		row.GuessedEncoding = guessed
		if row.Fault != "" {
			bad.add(table.Where(row.Line), row.Fault, row.Fix)
		} else if err := yield(row); err != nil {
			return err
		}
	}
	return bad.err()
}

// asString spares a collection a second copy of itself. Nothing writes to text afterwards.
func asString(text []byte) string {
	return unsafe.String(unsafe.SliceData(text), len(text)) //nolint:gosec // see above
}

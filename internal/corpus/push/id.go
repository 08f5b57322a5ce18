package push

import (
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/services/loader"
)

// checkID says why an application may not write under an id.
func (w *Writer) checkID(id string) error {
	switch {
	case strings.TrimSpace(id) == "":
		return refuse(Malformed, "the id is missing; give one of your own choice, such as invoices/2026-001")
	case record.CheckID(id) != nil:
		return refuse(Malformed, "%v", record.CheckID(id))
	case strings.ContainsFunc(id, unicode.IsControl):
		return refuse(Malformed, "the id %.80q holds a control character; leave it out", id)
	case w.isSources(record.ObjectOf(id)):
		return refuse(SourceID, "%.200q names a file or an S3 object, whose document only its source can change; change it there, or use another id", id)
	case record.IsRow(id):
		return refuse(Malformed, "the id holds %s, which is reserved for the members of a collection; use another, or the whole collection's", record.RowSeparator)
	}
	return nil
}

// isSources covers every id that a source could give, since a foreign document would hide
// the object even if its source were added later. It also covers a loaded file's path, by
// which commands and routes find that file's document.
func (w *Writer) isSources(id string) bool {
	location, err := source.Parse(id)
	if strings.Contains(id, "://") {
		return err == nil || source.IsID(id)
	}
	if err != nil || !loader.HasSource(w.corpus.Pipeline, location) {
		return false
	}
	_, err = os.Lstat(filepath.Clean(id))
	return err == nil
}

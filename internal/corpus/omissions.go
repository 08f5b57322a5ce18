package corpus

import (
	"github.com/termflow/termflow/internal/ingest/extract"
	"github.com/termflow/termflow/internal/pipeline/manifest"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/loader"
)

// Omissions is all that a load has left out or had to guess, short of failing.
type Omissions struct {
	// Skips counts the files that are no documents. Links and special files have no type.
	Skips map[extract.Skipped]Files
	// Guessed counts the objects whose encoding was guessed, by that encoding.
	Guessed map[string]Files
	// LeftOut says, by object, which rows were taken for no data.
	LeftOut map[string]string
	// Warnings says, by object, what could not be read of documents that still count.
	Warnings map[string]string
	// UnusedFields holds the columns of collections that no flag names.
	UnusedFields map[string]bool
	// DroppedFlags lists the flags that the sources had before, and no longer have.
	DroppedFlags []loader.Dropped
}

// Files is a number of files.
type Files struct {
	Count int64
	// ID is that of one of them, or of its archive.
	ID        string
	InArchive bool
}

func (f Files) plus(id string, count int64, inArchive bool) Files {
	return Files{f.Count + count, id, inArchive}
}

// listingOmissions returns those that the manifest does not record.
func (l *load) listingOmissions() Omissions {
	o := Omissions{
		Skips: map[extract.Skipped]Files{}, Guessed: map[string]Files{}, LeftOut: map[string]string{},
		Warnings: map[string]string{}, UnusedFields: map[string]bool{}, DroppedFlags: l.dropped,
	}
	for _, skip := range l.scanned.Skipped {
		kind := extract.Skipped{Reason: skip.GetReason()}
		o.Skips[kind] = o.Skips[kind].plus(skip.GetNames()[0], skip.GetCount(), false)
	}
	return o
}

func (o *Omissions) add(id string, entry *pb.ManifestEntry) {
	for _, skip := range manifest.Skips(entry) {
		kind := extract.Skipped{Reason: skip.GetReason(), Type: skip.GetType()}
		o.Skips[kind] = o.Skips[kind].plus(id, skip.GetCount(), skip.GetReason() != entry.GetReason())
	}
	if encoding := entry.GetGuessedEncoding(); encoding != "" {
		o.Guessed[encoding] = o.Guessed[encoding].plus(id, 1, false)
	}
	if entry.GetOutcome() == pb.Outcome_OUTCOME_LOADED && entry.GetReason() != "" {
		o.LeftOut[id] = entry.GetReason()
	}
	if entry.GetWarning() != "" {
		o.Warnings[id] = entry.GetWarning()
	}
	for _, name := range entry.GetUnusedFields() {
		o.UnusedFields[name] = true
	}
}

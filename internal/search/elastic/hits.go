package elastic

import (
	"context"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/find"
)

// Texts are fetched some megabytes at a time. One takes several times its size while
// it is decoded, so all searches share readingBytes for those over textBatchBytes.
const (
	textBatchBytes = 4 << 20
	readingBytes   = 32 << 20
)

func (e *engine) Texts(ctx context.Context, documents []find.Ranked, visit func(find.Text)) error {
	for len(documents) > 0 {
		ids, size := []string{documents[0].ID}, documents[0].Size
		for _, next := range documents[1:] {
			if size+next.Size > textBatchBytes {
				break
			}
			ids, size = append(ids, next.ID), size+next.Size
		}
		if err := e.visitTexts(ctx, ids, size, visit); err != nil {
			return err
		}
		documents = documents[len(ids):]
	}
	return nil
}

func (e *engine) visitTexts(ctx context.Context, ids []string, size int64, visit func(find.Text)) error {
	lease, err := e.x.reading.Acquire(ctx, size)
	if err != nil {
		return err
	}
	defer lease.Release()
	found, err := e.x.fetchFrom(ctx, []search.Kind{search.KindDocuments, search.KindKeywords}, entryIDs(ids))
	for entryID, entry := range found[search.KindDocuments] {
		text := find.Text{Document: search.Document{Header: entry.decoded().Header, Text: entry.text(), Pages: entry.Pages}}
		if scored := found[search.KindKeywords][entryID]; scored != nil {
			text.Scored = scored.decoded()
		}
		visit(text)
	}
	return err
}

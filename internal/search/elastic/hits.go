package elastic

import (
	"cmp"
	"context"
	"errors"
	"fmt"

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
	var short []find.Ranked
	for _, document := range documents {
		if document.Size <= search.LongTextBytes {
			short = append(short, document)
		} else if err := e.visitLong(ctx, document, visit); err != nil {
			return err
		}
	}
	for len(short) > 0 {
		ids, size := []string{short[0].ID}, short[0].Size
		for _, next := range short[1:] {
			if size+next.Size > textBatchBytes {
				break
			}
			ids, size = append(ids, next.ID), size+next.Size
		}
		if err := e.x.visitSources(ctx, ids, visit); err != nil {
			return err
		}
		short = short[len(ids):]
	}
	return nil
}

// visitLong reads a text's blocks, which takes a fraction of the time of its source.
func (e *engine) visitLong(ctx context.Context, document find.Ranked, visit func(find.Text)) error {
	lease, err := e.x.reading.Acquire(ctx, document.Size)
	if err != nil {
		return err
	}
	defer lease.Release()
	text, err := e.x.readBlocks(ctx, document.ID, 0, search.MaxRequestBytes)
	switch {
	case errors.Is(err, errNoBlocks):
		return e.x.visitSources(ctx, []string{document.ID}, visit)
	case err != nil:
		return err
	}
	scored, err := e.Keywords(ctx, []string{document.ID})
	text.Scored = scored[document.ID]
	visit(text)
	return err
}

func (e *engine) Excerpt(ctx context.Context, id string, from, to int) (find.Text, error) {
	text, err := e.x.readBlocks(ctx, id, from, to)
	if !errors.Is(err, errNoBlocks) {
		return text, err
	}
	lease, err := e.x.reading.Acquire(ctx, int64(text.Size))
	if err != nil {
		return text, err
	}
	defer lease.Release()
	found, err := e.x.fetch(ctx, search.KindDocuments, []string{entryID(id)})
	if entry := found[entryID(id)]; entry != nil {
		return entry.whole(), err
	}
	return text, cmp.Or(err, fmt.Errorf("%q: %w", id, search.ErrNotFound))
}

func (x *Index) visitSources(ctx context.Context, ids []string, visit func(find.Text)) error {
	found, err := x.fetchFrom(ctx, []search.Kind{search.KindDocuments, search.KindKeywords}, entryIDs(ids))
	for entryID, entry := range found[search.KindDocuments] {
		text := entry.whole()
		if scored := found[search.KindKeywords][entryID]; scored != nil {
			text.Scored = scored.decoded()
		}
		visit(text)
	}
	return err
}

func (s *source) whole() find.Text {
	text := s.text()
	return s.excerpt(0, text, len(text))
}

func (s *source) excerpt(start int, text string, size int) find.Text {
	return find.Text{Document: search.Document{Header: s.decoded().Header, Text: text, Pages: s.Pages}, Version: s.Version, Size: size, Start: start}
}

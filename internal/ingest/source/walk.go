package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
)

// walk is one listing of a local source.
type walk struct {
	folder
	listing *Listing
	yield   func(Object) error
}

func (r *Reader) listFolder(ctx context.Context, w *walk) error {
	root := w.source.root
	before, err := w.statRoot()
	if err != nil {
		return err
	}
	if !before.IsDir() {
		return w.yield(fileObject(root, before))
	}
	entries, err := os.ReadDir(root.path)
	if err != nil {
		if problem := unreadable(root, err); problem != nil {
			problem.Fix = "let the user that runs termflow read it"
			return problem
		}
		return fmt.Errorf("cannot list the source: %w", err)
	}
	if err := w.visit(ctx, "", entries); err != nil {
		return err
	}
	// Had the root gone away meanwhile, its sub-folders would have looked deleted.
	after, err := w.statRoot()
	if err != nil {
		return err
	}
	if !os.SameFile(before, after) {
		return classify(ErrChanged, "%s was replaced or unmounted while it was listed", w.source)
	}
	r.devices.Store(w.source, deviceOf(after))
	return nil
}

func (w *walk) visit(ctx context.Context, parent string, entries []fs.DirEntry) error {
	for _, entry := range entries {
		relative := path.Join(parent, entry.Name())
		l := location{path: path.Join(w.source.root.path, relative)}
		var err error
		switch {
		case entry.IsDir():
			err = w.descend(ctx, relative, l)
		case w.filter.allows(w.source, l):
			if _, info, problem := w.resolve(relative); problem != nil {
				w.recordProblem(l, problem)
			} else {
				err = w.yield(fileObject(l, info))
			}
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (w *walk) descend(ctx context.Context, relative string, l location) error {
	if w.filter.rejects(relative, true) {
		return nil
	}
	info, err := os.Lstat(l.path)
	if err != nil {
		w.recordProblem(l, err)
		return nil
	}
	if !info.IsDir() || w.filter.ownsFolder(l.path, info) {
		return nil
	}
	entries, err := os.ReadDir(l.path)
	if err != nil {
		w.recordProblem(l, err) // the entries read before the error still count
	}
	return w.visit(ctx, relative, entries)
}

// recordProblem records why an entry yields nothing, unless it was simply deleted.
func (w *walk) recordProblem(l location, err error) {
	if isGone(err) {
		return
	}
	if reason, ok := errors.AsType[notDocumentError](err); ok {
		w.listing.Skipped = append(w.listing.Skipped, Skipped{l.id(), "it " + string(reason)})
		return
	}
	problem := unreadable(l, err)
	if problem == nil {
		if failure, ok := errors.AsType[*fs.PathError](err); ok {
			err = failure.Err
		}
		problem = &UnreadableError{l.id(), err.Error(), "check its disk and scan again"}
	}
	w.listing.Unreadable = append(w.listing.Unreadable, problem)
}

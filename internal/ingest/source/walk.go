package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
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
	err = walkDir(root.path, func(name string, entry fs.DirEntry, err error) error {
		return cmp.Or(ctx.Err(), w.visit(location{path: name}, entry, err))
	})
	if err != nil {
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

// visit is called for each entry, and again with err for a folder that cannot be read to its end.
func (w *walk) visit(l location, entry fs.DirEntry, err error) error {
	switch relative, _ := w.source.relative(l); {
	case relative == "" && err == nil:
	case relative == "":
		if problem := unreadable(l, err); problem != nil {
			problem.Fix = "let the user that runs termflow read it"
			return problem
		}
		return fmt.Errorf("cannot list the source: %w", err)
	case err != nil:
		w.recordProblem(l, err)
	case entry.IsDir():
		if w.filter.rejects(relative, true) {
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			w.recordProblem(l, err)
		}
		if err != nil || !info.IsDir() || w.filter.ownsFolder(l.path, info) {
			return fs.SkipDir
		}
	case w.filter.allows(w.source, l):
		_, info, err := w.resolve(relative)
		if err == nil {
			return w.yield(fileObject(l, info))
		}
		w.recordProblem(l, err)
	}
	return nil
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

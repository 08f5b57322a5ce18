package loader

import (
	"context"
	"slices"

	"github.com/termflow/termflow/internal/ingest/source"
)

// Part is the piece of a scope that one source decides over.
type Part struct {
	Scope source.Source
	Root  *Root

	catalog *Catalog
}

// Parts divides scopes among the catalog's sources, so that each object is in
// one part. What lies in no source is left out.
func (c *Catalog) Parts(scopes []source.Source) []Part {
	var parts []Part
	add := func(scope source.Source, root *Root) {
		covers := func(outer, inner source.Source) bool { return within(inner.String(), outer) }
		if root != nil && !slices.ContainsFunc(parts, func(p Part) bool { return p.Root == root && covers(p.Scope, scope) }) {
			parts = slices.DeleteFunc(parts, func(p Part) bool { return p.Root == root && covers(scope, p.Scope) })
			parts = append(parts, Part{scope, root, c})
		}
	}
	for _, scope := range scopes {
		add(scope, c.RootOf(scope.String()))
		for _, root := range c.roots {
			if within(root.String(), scope) {
				add(root.Source, root)
			}
		}
	}
	return parts
}

// Holds reports whether an object's id lies in the part.
func (p Part) Holds(id string) bool { return p.Scope.Contains(id) && p.catalog.RootOf(id) == p.Root }

// List yields the part's objects as they are found.
func (p Part) List(ctx context.Context, yield func(source.Object) error) (source.Listing, error) {
	root, filter := p.Root, p.Root.filter
	narrowed := p.Scope != root.Source
	if narrowed {
		// The source's patterns are relative to its own top, so they are applied below.
		var err error
		if filter, err = source.NewFilter(source.FilterOptions{Hidden: true}, p.catalog.own...); err != nil {
			return source.Listing{}, err
		}
	}
	return root.reader.List(ctx, p.Scope, filter, func(object source.Object) error {
		if !p.Holds(object.ID) || narrowed && !root.reader.Allows(object.ID) {
			return nil
		}
		return yield(object)
	})
}

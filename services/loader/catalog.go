package loader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/spf13/pflag"

	"github.com/termflow/termflow/internal/ingest/convert"
	"github.com/termflow/termflow/internal/ingest/extract"
	"github.com/termflow/termflow/internal/ingest/source"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/platform/config"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// ReadOptions says which objects of a source are documents and how to read them.
// It is remembered with the source, so later commands need not repeat it.
type ReadOptions struct {
	source.FilterOptions
	extract.Options
}

// Validate reports a pattern or an extraction setting that cannot work.
func (r *ReadOptions) Validate() error {
	_, err := source.NewFilter(r.FilterOptions)
	return cmp.Or(err, r.Options.Validate())
}

// bound returns the default options, and flags that fill them.
func bound() (*ReadOptions, *pflag.FlagSet) {
	reading, flags := &ReadOptions{}, pflag.NewFlagSet("", pflag.ContinueOnError)
	config.Bind(flags, "", reading)
	return reading, flags
}

// Describe pairs sources with the settings that differ from their defaults.
// Flag names are kept from release to release, which makes them a safe form to store.
func Describe(sources []source.Source, reading *ReadOptions, converters convert.Set) []*pb.Source {
	copied, flags := bound()
	*copied = *reading
	described := make([]*pb.Source, len(sources))
	for i, s := range sources {
		described[i] = &pb.Source{Location: s.String(), Flags: config.Arguments(flags), Converters: converters.Hashes()}
	}
	return described
}

// AddSources adds sources to the pipeline's. Each replaces those that lie within
// it, so that everything it names is read as it says.
func AddSources(ctx context.Context, p *pipeline.Pipeline, sources []*pb.Source) error {
	return changeSources(ctx, p, func(definition *pb.Definition) {
		definition.Sources = slices.DeleteFunc(definition.GetSources(), func(old *pb.Source) bool {
			return withinAny(old.GetLocation(), sources)
		})
		definition.Sources = append(definition.Sources, sources...)
		slices.SortFunc(definition.GetSources(), func(a, b *pb.Source) int { return cmp.Compare(a.GetLocation(), b.GetLocation()) })
	})
}

// changeSources also deletes the last scan of each source that the change removes.
func changeSources(ctx context.Context, p *pipeline.Pipeline, change func(*pb.Definition)) error {
	err := p.Settings.Update(ctx, func(definition *pb.Definition) error {
		change(definition)
		return nil
	})
	if err != nil {
		return err
	}
	return p.Settings.ForgetScans(ctx)
}

// HasSource reports whether a source is one of the pipeline's, or lies within one.
func HasSource(p *pipeline.Pipeline, s source.Source) bool {
	return withinAny(s.String(), p.Settings.Definition().GetSources())
}

// RemoveSources removes remembered sources, once the loader has been asked to delete their documents.
func RemoveSources(ctx context.Context, p *pipeline.Pipeline, gone []source.Source) error {
	return changeSources(ctx, p, func(definition *pb.Definition) {
		definition.Sources = slices.DeleteFunc(definition.GetSources(), func(old *pb.Source) bool {
			return slices.ContainsFunc(gone, func(s source.Source) bool { return s.String() == old.GetLocation() })
		})
	})
}

func withinAny(location string, sources []*pb.Source) bool {
	return slices.ContainsFunc(sources, func(s *pb.Source) bool { return holds(s, location) })
}

func holds(outer *pb.Source, location string) bool {
	parsed, err := source.Parse(outer.GetLocation())
	return err == nil && within(location, parsed)
}

func within(location string, outer source.Source) bool {
	return location == outer.String() || outer.Contains(location)
}

// Root is a source, ready to be listed and read.
type Root struct {
	source.Source

	// outermost is the pipeline's widest source around this one. Paths start there, so
	// that loading a sub-folder or a file again does not shorten them.
	outermost  source.Source
	filter     *source.Filter
	reader     *source.Reader
	extractor  *extract.Extractor
	converters convert.Set
	digest     string // of the extraction settings and converters
	// memberDigest is that of the filter, as far as it applies inside an archive.
	memberDigest string
}

// fingerprint identifies what reading this version of an object gives.
func (r *Root) fingerprint(object source.Object) string {
	fingerprint := object.Fingerprint + " " + r.digest
	if extract.NamesArchive(object.ID) {
		fingerprint += r.memberDigest
	}
	// A wider source gives the object a longer path.
	if folders := strings.Count(r.outermost.PathOf(object.ID), "/"); folders > 0 {
		fingerprint += "/" + strconv.Itoa(folders)
	}
	return fingerprint
}

// memberFilter returns the filter for an object's members. A change of filter must not
// have every object read again, so an archive under another name gets the default one.
func (r *Root) memberFilter(id string) *source.Filter {
	if extract.NamesArchive(id) {
		return r.filter
	}
	return &source.Filter{}
}

func digestOf(values ...any) string {
	return fmt.Sprintf("+%x", xxhash.Sum64String(fmt.Sprintf("%#v", values)))
}

// Catalog is a set of sources. Where they overlap, the innermost one decides.
type Catalog struct {
	roots      []*Root // innermost first
	extractors map[string]*extract.Extractor
	own        []string
}

// OpenCatalog prepares sources for reading, with this process's converters. Close it afterwards.
func OpenCatalog(p *pipeline.Pipeline, sources []*pb.Source, converters convert.Set) (*Catalog, error) {
	c := &Catalog{extractors: map[string]*extract.Extractor{}, own: p.Payloads.Locations(p.Settings.Definition())}
	// A loader that was given only some of the sources must agree with a scan of all.
	known := slices.Concat(sources, p.Settings.Definition().GetSources())
	for _, described := range sources {
		root, err := c.openRoot(p, described, converters.Matching(described.GetConverters()))
		if err != nil {
			return nil, fmt.Errorf("source %s: %w", described.GetLocation(), err)
		}
		root.outermost = outermost(root.Source, known)
		c.roots = append(c.roots, root)
	}
	slices.SortStableFunc(c.roots, func(a, b *Root) int { return len(b.String()) - len(a.String()) })
	return c, nil
}

func outermost(widest source.Source, among []*pb.Source) source.Source {
	location := widest.String()
	for _, s := range among {
		if !strings.HasPrefix(location, s.GetLocation()) {
			continue // without parsing, since each of thousands of files may be a source
		}
		if outer, err := source.Parse(s.GetLocation()); err == nil && outer.Contains(location) {
			widest, location = outer, outer.String()
		}
	}
	return widest
}

func (c *Catalog) openRoot(p *pipeline.Pipeline, described *pb.Source, converters convert.Set) (*Root, error) {
	location, err := source.Parse(described.GetLocation())
	if err != nil {
		return nil, err
	}
	reading, flags := bound()
	if err := flags.Parse(described.GetFlags()); err != nil {
		return nil, err
	}
	root := &Root{Source: location, reader: source.NewReader(p.S3), converters: converters, digest: reading.Digest()}
	if len(converters) > 0 {
		root.digest += digestOf(described.GetConverters())
	}
	root.memberDigest = digestOf(reading.Exclude, reading.Hidden)
	if root.filter, err = source.NewFilter(reading.FilterOptions, c.own...); err != nil {
		return nil, err
	}
	root.reader.Confine(location, root.filter)
	// Sources with the same settings share an extractor, and so a PDF engine.
	if c.extractors[root.digest] == nil {
		c.extractors[root.digest], err = extract.New(reading.Options)
	}
	root.extractor = c.extractors[root.digest]
	return root, err
}

// Close releases the extractors.
func (c *Catalog) Close() error {
	var err error
	for _, extractor := range c.extractors {
		err = errors.Join(err, extractor.Close())
	}
	return err
}

// RootOf returns the source that decides over an object, or nil.
func (c *Catalog) RootOf(id string) *Root {
	for _, root := range c.roots {
		if within(id, root.Source) {
			return root
		}
	}
	return nil
}

// Sources lists the catalog's sources.
func (c *Catalog) Sources() []source.Source {
	sources := make([]source.Source, len(c.roots))
	for i, root := range c.roots {
		sources[i] = root.Source
	}
	return sources
}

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

// isWhole reports whether the part is all of its source.
func (p Part) isWhole() bool { return p.Scope == p.Root.Source }

// List yields the part's objects as they are found.
func (p Part) List(ctx context.Context, yield func(source.Object) error) (source.Listing, error) {
	root, filter := p.Root, p.Root.filter
	if !p.isWhole() {
		// The source's patterns are relative to its own top, so they are applied below.
		var err error
		if filter, err = source.NewFilter(source.FilterOptions{Hidden: true}, p.catalog.own...); err != nil {
			return source.Listing{}, err
		}
	}
	others := func(id string) bool { return !p.Holds(id) || !p.isWhole() && !root.reader.Allows(id) }
	listing, err := root.reader.List(ctx, p.Scope, filter, func(object source.Object) error {
		if others(object.ID) {
			return nil
		}
		return yield(object)
	})
	listing.Skipped = slices.DeleteFunc(listing.Skipped, func(skipped source.Skipped) bool { return others(skipped.ID) })
	return listing, err
}

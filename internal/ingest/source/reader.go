package source

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"
)

// Object is one version of a file or S3 object.
type Object struct {
	ID      string
	Size    int64     // -1 when a server does not say
	ModTime time.Time // in UTC; whole seconds on S3
	// Fingerprint changes when the content does. It is stored, so it starts
	// with a letter and a digit that name its format.
	Fingerprint string
}

// Listing says how far the objects that List yielded can be trusted to be all.
type Listing struct {
	// Whole means that the listing ran to its end and holds every object of
	// the source, except for those in Unreadable.
	Whole bool
	// Objects counts what was yielded.
	Objects int
	// Unreadable names the sub-folders and files that could not be looked at.
	Unreadable []*UnreadableError
	// Skipped names the links and special files that were passed over.
	Skipped []Skipped

	source Source
}

// Skipped is a folder entry that is not a document.
type Skipped struct {
	ID     string
	Reason string
}

// Covers reports whether the listing would have yielded id if it were a
// document of the source, so that its absence is a deletion.
func (l Listing) Covers(id string) bool {
	at, ok := parseID(id)
	if !ok || !l.Whole || !l.source.holds(at) {
		return false
	}
	return !slices.ContainsFunc(l.Unreadable, func(u *UnreadableError) bool {
		folder, _ := parseID(u.ID)
		return Source{folder}.holds(at)
	})
}

// Reader lists sources, and reads the objects of one. It is safe for concurrent use.
type Reader struct {
	client func() (*minio.Client, error)
	source Source
	filter *Filter
	// devices holds, by Source, the device on which a folder was last seen.
	devices  sync.Map
	ordinary recentFolders // see folder; a listing starts afresh
}

// NewReader returns a reader that calls client whenever it needs S3. It opens
// nothing until Confine has named a source.
func NewReader(client func() (*minio.Client, error)) *Reader { return &Reader{client: client} }

// Confine sets what Open may reach. Call it before the reader is shared.
func (r *Reader) Confine(s Source, filter *Filter) { r.source, r.filter = s, cmp.Or(filter, &Filter{}) }

// List calls yield for each object of the source that passes the filter, as it
// is found, and stops at yield's first error. The listing is whole exactly when
// the error is nil.
func (r *Reader) List(ctx context.Context, s Source, filter *Filter, yield func(Object) error) (Listing, error) {
	listing := Listing{source: s}
	filter = cmp.Or(filter, &Filter{})
	if filter.owns(s.root) {
		return listing, ownStorage(s)
	}
	count := func(object Object) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		listing.Objects++
		return yield(object)
	}
	var err error
	if s.IsS3() {
		err = r.listBucket(ctx, s, filter, count)
	} else {
		err = r.listFolder(ctx, &walk{folder{s, filter, new(recentFolders)}, &listing, count})
	}
	// minio ends a cancelled listing as if it were complete.
	err = cmp.Or(err, ctx.Err())
	listing.Whole = err == nil
	return listing, err
}

func ownStorage(s Source) error {
	return classify(ErrNotAllowed, "%s lies in termflow's own storage: keep --data and --offload-path apart from the documents", s)
}

// Open returns an object's content and the version that the content is of. A
// file may grow meanwhile (see Growing); after any other change a read fails with
// ErrChanged. With an UnreadableError the object is still described, where it
// could be seen.
//
// lastSize is the size of the version that this one would replace, or 0. A file
// that has just become shorter is given time to be written again.
func (r *Reader) Open(ctx context.Context, id string, lastSize int64) (Object, io.ReadCloser, error) {
	if err := ctx.Err(); err != nil {
		return Object{}, nil, err
	}
	switch l, _ := parseID(id); {
	case !r.Allows(id):
		return Object{}, nil, classify(ErrNotAllowed, "%q is outside the configured sources or filtered out: add its source, or change --include, --exclude or --hidden", id)
	case r.source.IsS3():
		return r.openObject(ctx, l)
	default:
		return r.openFile(ctx, l, lastSize)
	}
}

// Allows reports whether id names an object that lies in the source and passes
// the filter. It looks at the names alone; Open also checks links and data folders.
func (r *Reader) Allows(id string) bool {
	l, ok := parseID(id)
	return ok && r.filter.allows(r.source, l)
}

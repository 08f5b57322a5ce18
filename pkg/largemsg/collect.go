package largemsg

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

const (
	// DefaultGrace is how long an unreferenced object is kept by default.
	DefaultGrace = 24 * time.Hour
	// NoGrace is a [CollectOptions.Grace] that removes objects on first sight. It is
	// safe only while nothing produces to the topic.
	NoGrace time.Duration = -1
)

// References calls keep with the URI of every backed key and value that is
// still needed: those of the topic's retained records, then those of any copies
// such as dead letters. It must read up to end offsets taken after it is
// called, and fail unless it saw everything. It may name other topics' objects,
// and must not call keep concurrently.
type References func(ctx context.Context, keep func(uri string)) error

// CollectOptions are the settings of [Codec.Collect].
type CollectOptions struct {
	// Grace is the least time from first seeing an object unreferenced to
	// removing it; 0 means [DefaultGrace]. It must exceed the longest time
	// between an upload and its record becoming readable, retries included.
	Grace time.Duration
	// DryRun reports what would be removed and writes nothing, so it does not
	// start a grace period either.
	DryRun bool
	// IncludeShared also collects objects that are not named by a UUID. A
	// producer may reuse a hash name at the moment it is removed, so set this
	// only while nothing produces to the topic.
	IncludeShared bool
}

// CollectReport accounts for every object of the topic.
type CollectReport struct {
	// Referenced counts the objects still in use.
	Referenced int
	// Waiting counts the unreferenced objects within their grace period.
	Waiting int
	// Shared counts the unreferenced objects kept for want of IncludeShared.
	Shared int
	// Removed lists, by key, what was removed, or would be in a dry run.
	Removed []Object
}

// Collect removes a topic's objects that no record names any more, as happens
// when a compacted topic drops a record. An object goes only when two runs, at
// least the grace period apart, both find it unreferenced, so run it regularly.
// It is safe beside running producers and other collectors.
func (c *Codec) Collect(ctx context.Context, topic string, references References, opts CollectOptions) (CollectReport, error) {
	prefix, err := c.TopicPrefix(topic)
	if err != nil {
		return CollectReport{}, err
	}
	if opts.Grace < NoGrace {
		return CollectReport{}, errorf(ErrConfig, "the grace period %s is negative", opts.Grace)
	}
	previous, err := c.readMarks(ctx, prefix)
	if err != nil {
		return CollectReport{}, err
	}
	// Listing first means that an object uploaded during the scan is not judged by it.
	orphans, err := c.listPayloads(ctx, prefix)
	if err != nil {
		return CollectReport{}, err
	}
	listed := len(orphans)

	// A mark dates from the end of a scan and is judged at the start of one,
	// so that a slow scan does not use up the grace period.
	scanStart := time.Now()
	if err := references(ctx, func(uri string) { dropReferenced(orphans, prefix.Bucket, uri) }); err != nil {
		return CollectReport{}, fmt.Errorf("find the objects that topic %q still uses: %w", topic, err)
	}
	if err := ctx.Err(); err != nil {
		return CollectReport{}, err // a cancelled scan may have ended early
	}
	scanEnd := time.Now()

	report, current := CollectReport{Referenced: listed - len(orphans)}, marks{}
	for key, object := range orphans {
		name := strings.TrimPrefix(key, prefix.Key)
		since, marked := previous[name]
		switch {
		case !opts.IncludeShared && !hasRandomID(name):
			report.Shared++
		case opts.Grace == NoGrace || marked && scanStart.Sub(since) >= cmp.Or(opts.Grace, DefaultGrace):
			report.Removed = append(report.Removed, object)
		case marked:
			current[name] = since
		default:
			current[name] = scanEnd.UTC()
		}
	}
	report.Waiting = len(current)
	slices.SortFunc(report.Removed, func(a, b Object) int { return strings.Compare(a.Key, b.Key) })
	if opts.DryRun {
		return report, nil
	}

	if err := c.removeObjects(ctx, prefix, report.Removed); err != nil {
		return CollectReport{}, err
	}
	if maps.EqualFunc(previous, current, time.Time.Equal) {
		return report, nil
	}
	return report, c.writeMarks(ctx, prefix, current)
}

// listPayloads skips anything nested deeper, which another base path may own.
func (c *Codec) listPayloads(ctx context.Context, prefix Location) (map[string]Object, error) {
	objects := map[string]Object{}
	err := c.cfg.Store.List(ctx, prefix, func(o Object) error {
		folder, id := path.Split(strings.TrimPrefix(o.Key, prefix.Key))
		if id != "" && (folder == keysFolder || folder == valuesFolder) {
			objects[o.Key] = o
		}
		return nil
	})
	if err != nil {
		return nil, storeError("list", c.uri(prefix), err)
	}
	return objects, nil
}

// dropReferenced takes the key both ways: Java percent-decodes it, Python does not.
func dropReferenced(orphans map[string]Object, bucket, uri string) {
	if _, at, _ := splitURI(uri); at.Bucket == bucket {
		delete(orphans, at.Key)
	}
	if _, at, err := parseURI(uri); err == nil && at.Bucket == bucket {
		delete(orphans, at.Key)
	}
}

func (c *Codec) removeObjects(ctx context.Context, prefix Location, objects []Object) error {
	if len(objects) == 0 {
		return nil
	}
	keys := make([]string, len(objects))
	for i, o := range objects {
		keys[i] = o.Key
	}
	if err := c.cfg.Store.Delete(ctx, prefix.Bucket, keys); err != nil {
		return storeError("delete under", c.uri(prefix), err)
	}
	return nil
}

const (
	marksName    = "gc-marks.json"
	marksVersion = 1
)

// marks says since when each object, named relative to the topic's prefix, has
// been seen unreferenced.
//
// Collectors share one object without locking, and the last write wins. Every
// mark is something a collector really saw, so a lost write is as if that
// collector had not run, and never shortens the time between two sightings.
type marks map[string]time.Time

type marksFile struct {
	Version           int   `json:"version"`
	UnreferencedSince marks `json:"unreferenced_since"`
}

func (c *Codec) readMarks(ctx context.Context, prefix Location) (marks, error) {
	at := Location{Bucket: prefix.Bucket, Key: prefix.Key + marksName}
	body, _, err := c.cfg.Store.Open(ctx, at)
	if errors.Is(err, ErrNotFound) {
		return marks{}, nil
	}
	if err != nil {
		return nil, storeError("read", c.uri(at), err)
	}
	data, err := io.ReadAll(body)
	if err := errors.Join(err, body.Close()); err != nil {
		return nil, storeError("read", c.uri(at), err)
	}

	var file marksFile
	readable := json.Unmarshal(data, &file) == nil
	switch {
	case file.Version > marksVersion:
		return nil, errorf(ErrCorrupt, "%q has format %d and this collector knows %d; upgrade it", c.uri(at), file.Version, marksVersion)
	case !readable || file.Version != marksVersion:
		return marks{}, nil // losing marks only restarts the grace period
	default:
		return file.UnreferencedSince, nil
	}
}

func (c *Codec) writeMarks(ctx context.Context, prefix Location, current marks) error {
	at := Location{Bucket: prefix.Bucket, Key: prefix.Key + marksName}
	if len(current) == 0 {
		return c.removeObjects(ctx, prefix, []Object{{Key: at.Key}})
	}
	data, err := json.Marshal(marksFile{Version: marksVersion, UnreferencedSince: current})
	if err != nil {
		return err
	}
	_, err = c.put(ctx, at, bytes.NewReader(data), int64(len(data)), NoCompression)
	return err
}

package largemsg

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"
)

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

func marksLocation(prefix Location) Location {
	return Location{Bucket: prefix.Bucket, Key: prefix.Key + marksName}
}

func (c *Codec) readMarks(ctx context.Context, prefix Location) (marks, error) {
	at := marksLocation(prefix)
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
	at := marksLocation(prefix)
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

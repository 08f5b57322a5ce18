package find

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/termflow/termflow/internal/search"
	"github.com/termflow/termflow/internal/search/fulltext"
)

// matchList holds matches in order, each as two varints: the gap before it, and its length. A text can have millions.
type matchList []byte

// all yields each match's start and end.
func (l matchList) all(yield func(start, end int) bool) {
	next := func() int {
		n, size := binary.Uvarint(l)
		l = l[size:]
		return int(n)
	}
	for end := 0; len(l) > 0; {
		start := end + next()
		end = start + next()
		if !yield(start, end) {
			return
		}
	}
}

// within returns the matches that begin from one offset to another. They are settled
// if no more of the text could change them.
func (m *marker) within(text Text, from, to int) (matches matchList, settled bool) {
	end := 0
	for mark := range fulltext.Merged(m.marks(text)) {
		if start := text.Start + mark.Start; start >= from && start < to {
			matches = binary.AppendUvarint(binary.AppendUvarint(matches, uint64(start-end)), uint64(mark.End-mark.Start))
			end = text.Start + mark.End
		}
	}
	matcher := m.matcher(text.Language)
	return matches, (text.Start == 0 || matcher.Outreaches(text.bytes(text.Start, from))) &&
		(text.end() == text.Size || matcher.Outreaches(text.bytes(max(to, end), text.end())))
}

// allMatches returns those of the whole text, and reads that if need be.
func (r *reading) allMatches(ctx context.Context) (matchList, error) {
	scan := func() matchList {
		matches, _ := r.marker.within(r.text, 0, r.text.Size)
		return matches
	}
	if r.text.Size <= search.LongTextBytes && r.text.holds(0, r.text.Size) {
		return scan(), nil
	}
	scans := &r.searcher.scans
	if matches, found := scans.find(r.scanKey()); found {
		return matches, nil
	}
	if err := scanLock.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer scanLock.Release(1)
	if matches, found := scans.find(r.scanKey()); found {
		return matches, nil
	}
	if err := r.read(ctx, 0, search.MaxRequestBytes); err != nil {
		return nil, err
	}
	matches := scan()
	scans.keep(r.scanKey(), matches)
	return matches, nil
}

// scanLock lets one long text be scanned at a time. That bounds memory, and a request
// for the next part waits for the scan under way and does not start another.
var scanLock = semaphore.NewWeighted(1)

// scanKey is all that decides a text's matches. A rebuild may use a version again.
type scanKey struct {
	id, revision, language, words string
	version                       int64
	size                          int
}

func (r *reading) scanKey() scanKey {
	return scanKey{r.text.ID, r.text.Revision, r.text.Language, fmt.Sprint(r.marker.words), r.text.Version, r.text.Size}
}

// scans keeps the matches of the long texts that were scanned last, since a reader goes from part to part.
type scans struct {
	mu   sync.Mutex
	kept []scanned // oldest first
}

type scanned struct {
	key     scanKey
	matches matchList
}

const (
	keptScans     = 16
	keptScanBytes = 16 << 20 // some eight million matches
)

func (s *scans) find(key scanKey) (matchList, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, scan := range s.kept {
		if scan.key == key {
			return scan.matches, true
		}
	}
	return nil, false
}

func (s *scans) keep(key scanKey, matches matchList) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kept = append(s.kept, scanned{key, matches})
	bytes := 0
	for i, scan := range slices.Backward(s.kept) {
		bytes += cap(scan.matches)
		if bytes > keptScanBytes || len(s.kept)-i > keptScans {
			s.kept = slices.Delete(s.kept, 0, i+1)
			return
		}
	}
}

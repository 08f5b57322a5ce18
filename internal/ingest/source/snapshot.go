package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/termflow/termflow/internal/platform/retry"
)

// Nothing tells a reader whether a file's writer has finished, so it is judged
// by how the file behaves. Only a file that has just changed and looks cut is
// watched for a while; any other is read at once.
const (
	// File systems stamp changes with a clock that ticks this slowly at worst:
	// with the kernel's timer, or every two seconds on FAT.
	fineTick   = 20 * time.Millisecond
	coarseTick = 2 * time.Second

	// restPeriod is how long a file must have held still to count as finished.
	restPeriod = time.Second
	// longestRewrite is how long a file that has shrunk may keep growing before it
	// counts as a log that has started anew, and not as half of a new copy.
	longestRewrite = 5 * time.Second
	// smallEdit is what a file may lose without being suspected of a rewrite.
	smallEdit = 1 << 10
)

// snapshot reads a file as it was when it was opened. What is appended
// meanwhile is left for the next reading, and any other change fails this one.
type snapshot struct {
	file   *os.File
	at     location
	opened fs.FileInfo
	read   int64
	hash   *xxhash.Digest // of what was read, up to the size at opening
	// ended means that the file has changed but was read right, and grown that it is longer.
	ended, grown bool
}

func newSnapshot(ctx context.Context, file *os.File, at location, lastSize int64) (*snapshot, error) {
	first, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !first.Mode().IsRegular() {
		return nil, errSpecialFile
	}
	s := &snapshot{file: file, at: at, opened: first, hash: xxhash.New()}
	if err := s.awaitTick(ctx); err != nil {
		return nil, err
	}
	if size := s.opened.Size(); size < lastSize && (size == 0 || lastSize-size > smallEdit || !sameVersion(first, s.opened)) {
		return s, s.awaitRewrite(ctx)
	}
	return s, nil
}

// awaitTick lets the tick in which the file last changed run out. A second
// edit within that tick would leave the fingerprint as it is, and go unseen.
func (s *snapshot) awaitTick(ctx context.Context) (err error) {
	changed, tick := changeTime(s.opened), fineTick
	if changed.Nanosecond() == 0 {
		tick = coarseTick
	}
	age := time.Since(changed)
	if age < 0 || age >= tick {
		return nil
	}
	const looks = 40 // in a tick of the worst length
	for end := time.Now().Add(tick - age); time.Now().Before(end) && !tickIsOver(s.at.path, changed); {
		if err := retry.Sleep(ctx, tick/looks); err != nil {
			return err
		}
	}
	s.opened, err = s.file.Stat()
	return err
}

// awaitRewrite waits for a file that has shrunk to come to rest. A program that
// saves in place empties the file first, and reading it then would delete the
// rows that are yet to be written back.
func (s *snapshot) awaitRewrite(ctx context.Context) error {
	for began := time.Now(); !atRest(s.opened) && time.Since(began) < longestRewrite; {
		if err := retry.Sleep(ctx, fineTick); err != nil {
			return err
		}
		now, err := s.file.Stat()
		if err != nil {
			return err
		}
		if now.Size() < s.opened.Size() {
			return s.changed()
		}
		s.opened = now
	}
	return nil
}

func (s *snapshot) Read(p []byte) (int, error) {
	if s.ended {
		return 0, io.EOF
	}
	n, err := s.file.Read(p)
	within := int(min(int64(n), max(s.opened.Size()-s.read, 0)))
	_, _ = s.hash.Write(p[:within]) // it cannot fail
	s.read += int64(n)
	// A caller that knows the size may never read on to the end of the file.
	completes := n > 0 && s.read >= s.opened.Size()
	endsEarly := errors.Is(err, io.EOF) && s.read < s.opened.Size()
	if !completes && !endsEarly {
		return n, err
	}
	now, problem := s.file.Stat()
	if problem == nil {
		problem = s.compare(now)
	}
	switch {
	case problem != nil:
		return 0, problem // with the bytes, io.ReadFull would drop the error
	case s.ended:
		return within, nil
	}
	return n, err
}

// compare accepts a change that leaves what was read as it is: an append, or a
// new status-change time alone, as when another file has taken this one's name.
func (s *snapshot) compare(now fs.FileInfo) error {
	if sameVersion(now, s.opened) {
		return nil
	}
	size := s.opened.Size()
	if now.Size() < size || now.Size() == size && !now.ModTime().Equal(s.opened.ModTime()) {
		return s.changed()
	}
	again := xxhash.New()
	if _, err := io.Copy(again, io.NewSectionReader(s.file, 0, size)); err != nil {
		return err
	}
	if again.Sum64() != s.hash.Sum64() {
		return s.changed()
	}
	s.ended, s.grown = true, now.Size() > size
	return nil
}

// Growing reports whether content from Open, which has been read to its end, is
// the start of a file that has grown since. If the content looks cut, it waits
// until the file has either grown or come to rest.
func Growing(ctx context.Context, content io.Reader, looksCut bool) (bool, error) {
	s, isFile := content.(*snapshot)
	if !isFile {
		return false, nil // an S3 object appears whole
	}
	for looksCut && !s.grown {
		resting := atRest(s.opened) // asked first, so that no change slips in after the last look
		now, err := s.file.Stat()
		if err == nil {
			err = s.compare(now)
		}
		if err != nil || resting || s.ended {
			return s.grown, err
		}
		if err := retry.Sleep(ctx, fineTick); err != nil {
			return false, err
		}
	}
	return s.grown, nil
}

// BehindLink reports whether content from Open was reached through a link,
// anywhere in its path. In doubt it says so.
func BehindLink(content io.Reader) bool {
	s, isFile := content.(*snapshot)
	if !isFile {
		return false
	}
	resolved, err := filepath.EvalSymlinks(s.at.path)
	if err != nil || resolved != s.at.path {
		return true
	}
	now, err := os.Lstat(resolved)
	return err != nil || !os.SameFile(now, s.opened) // the link may have been there only for the opening
}

func (s *snapshot) Close() error { return s.file.Close() }

func (s *snapshot) changed() error { return fmt.Errorf("%s %w", s.at.id(), ErrChanged) }

func sameVersion(a, b fs.FileInfo) bool {
	return a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && changeTime(a).Equal(changeTime(b))
}

// atRest cannot judge a time in the future, which a file server's clock may give.
func atRest(info fs.FileInfo) bool {
	age := time.Since(changeTime(info))
	return age < 0 || age >= restPeriod
}

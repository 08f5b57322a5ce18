package datadir

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/termflow/termflow/internal/platform/disk"
)

// Full returns an error that names the disk if it has no room for a batch of
// records. It tries a write, which also finds a quota.
func (f *Folder) Full() error {
	const room = 2 << 20
	probe, err := os.CreateTemp(f.path, "probe-")
	if err == nil {
		_ = os.Remove(probe.Name()) // where that works on an open file, not even SIGKILL leaves it behind
		_, err = probe.Write(make([]byte, room))
		err = errors.Join(err, probe.Close())
		_ = os.Remove(probe.Name())
	}
	if !disk.OutOfRoom(err) {
		return nil
	}
	return f.fullError()
}

func (f *Folder) fullError() error {
	return fmt.Errorf("the disk that holds %s is full; nothing is lost, but no work can go on until you free some space", f.path)
}

// Logger returns a log that says once that the disk is full. The broker, the
// blobs, the caches and the index would each keep saying so in their own words.
func (f *Folder) Logger(log *zap.Logger) *zap.Logger {
	return log.WithOptions(zap.WrapCore(func(core zapcore.Core) zapcore.Core { return fullDiskLog{core, f, new(atomic.Pointer[time.Time])} }))
}

type fullDiskLog struct {
	zapcore.Core
	folder *Folder
	// lastFull is when a warning last found the disk full.
	lastFull *atomic.Pointer[time.Time]
}

func (l fullDiskLog) With(fields []zapcore.Field) zapcore.Core {
	return fullDiskLog{l.Core.With(fields), l.folder, l.lastFull}
}

func (l fullDiskLog) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if entry.Level < zapcore.WarnLevel || !l.Enabled(entry.Level) {
		return l.Core.Check(entry, checked)
	}
	return checked.AddCore(entry, l)
}

func (l fullDiskLog) Write(entry zapcore.Entry, fields []zapcore.Field) error {
	saysSo := slices.ContainsFunc(fields, func(field zapcore.Field) bool {
		err, _ := field.Interface.(error)
		return disk.OutOfRoom(err)
	})
	if !saysSo && l.folder.Full() == nil {
		return l.Core.Write(entry, fields)
	}
	const sameOutage = 2 * time.Minute // it lasts while the warnings keep coming
	previous := l.lastFull.Swap(new(time.Now()))
	if previous != nil && time.Since(*previous) <= sameOutage {
		return nil
	}
	entry.Message = l.folder.fullError().Error()
	return l.Core.Write(entry, nil)
}

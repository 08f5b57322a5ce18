package cache

import (
	"context"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"go.uber.org/zap/zaptest"
)

func TestAFullDiskIsWaitedOutOrLeftAtAnInterrupt(t *testing.T) {
	for _, interrupted := range []bool{false, true} {
		var full atomic.Bool
		claim := Claim{Root: t.TempDir(), fs: errorfs.Wrap(vfs.Default, errorfs.InjectorFunc(func(op errorfs.Op) error {
			if full.Load() && op.Kind == errorfs.OpFileWrite {
				return syscall.ENOSPC
			}
			return nil
		}))}
		ctx, interrupt := context.WithCancel(t.Context())
		warnings := 0
		log := zaptest.NewLogger(t, zaptest.Level(zap.WarnLevel), zaptest.WrapOptions(zap.Hooks(func(zapcore.Entry) error {
			if warnings++; interrupted {
				interrupt()
			} else {
				full.Store(false)
			}
			return nil
		})))
		var positions []int64
		for _, startsFull := range []bool{false, true, false} {
			full.Store(startsFull)
			err := Use(ctx, log, claim, func(c *Cache) error {
				position, err := c.Table(0, 'a').Position()
				if positions = append(positions, position); err != nil || c.damaged.Load() {
					return err
				}
				return c.Table(0, 'a').Apply(position + 1)
			})
			if err != nil && (!interrupted || !startsFull) {
				t.Fatal(err)
			}
		}
		interrupt()
		if want := map[bool]int64{false: 2, true: 0}[interrupted]; positions[len(positions)-1] != want || warnings != 1 {
			t.Errorf("interrupted %t: the positions were %v, with %d warnings", interrupted, positions, warnings)
		}
	}
}

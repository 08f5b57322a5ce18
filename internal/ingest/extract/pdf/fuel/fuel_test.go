package fuel

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
)

// module has 64 MB of memory and a global, and exports "run", which has one local and returns a number.
func module(code ...[]byte) []byte {
	const memorySection, exportSection = 5, 7
	out := []byte("\x00asm\x01\x00\x00\x00")
	for _, s := range []section{
		{typeSection, []byte{typeFunction, 0, 1, typeI32}},
		{functionSection, []byte{0}},
		{memorySection, indexed(0, 1024)},
		{globalSection, []byte{typeI32, 1, opI32Const, 7, opEnd}},
		{exportSection, []byte("\x03run\x00\x00")},
		{codeSection, appendSized(nil, slices.Concat([]byte{1, 1, typeI32}, slices.Concat(code...), []byte{opEnd}))},
	} {
		out = appendSized(append(out, s.id), extended(0, nil, s.body))
	}
	return out
}

func load(t *testing.T, wasm []byte) api.Function {
	t.Helper()
	ctx, metered, err := Meter(t.Context(), wasm)
	if err != nil {
		t.Fatal(err)
	}
	engine := wazero.NewRuntime(ctx)
	t.Cleanup(func() { _ = engine.Close(context.WithoutCancel(ctx)) })
	instance, err := engine.Instantiate(ctx, metered)
	if err != nil {
		t.Fatal(err)
	}
	return instance.ExportedFunction("run")
}

func fill(length uint64) []byte {
	return slices.Concat(constant(0), constant(100), constant(length), []byte{opBulk, bulkMemoryFill, 0})
}

// checks counts how often a context is asked, and ends after some.
type checks struct {
	context.Context //nolint:containedctx // it is one

	made, allowed int
}

func (c *checks) Err() error {
	c.made++
	if c.made > c.allowed {
		return context.Canceled
	}
	return nil
}

func TestALoopKeepsItsResultAndIsSeldomChecked(t *testing.T) {
	const turns, opLocalTee, opI32Add, opI32Load8 = 100 * tank, 0x22, 0x6a, 0x2d
	run := load(t, module(
		[]byte{opLoop, typeNone, opLocalGet, 0}, constant(1), []byte{opI32Add, opLocalTee, 0}, constant(turns), []byte{opI32LtS, opBrIf, 0, opEnd},
		fill(10), constant(9), []byte{opI32Load8, 0, 0, opLocalGet, 0, opI32Add, opGlobalGet, 0, opI32Add}))
	ctx := &checks{Context: t.Context(), allowed: turns}
	got, err := run.Call(ctx)
	if err != nil || got[0] != 100+turns+7 || ctx.made != 100 {
		t.Errorf("got %v after %d checks, %v", got, ctx.made, err)
	}
}

func TestMovingMemoryCostsByItsLength(t *testing.T) {
	const large = 2 * tank << bytesPerUnitLog2
	move := slices.Concat(constant(0), constant(1), constant(large), []byte{opBulk, bulkMemoryCopy, 0, 0})
	_, err := load(t, module(fill(large), move, fill(large), constant(0))).Call(&checks{Context: t.Context(), allowed: 2})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a stop at the third", err)
	}
}

func TestAnEndlessLoopLetsTheCollectorRunAndEndsWithItsContext(t *testing.T) {
	run := load(t, module([]byte{opLoop, typeNone, opBr, 0, opEnd}, constant(0)))
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for range 5 {
			runtime.GC()
		}
		cancel()
	}()
	if _, err := run.Call(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestWhatCannotBeMeteredIsRefused(t *testing.T) {
	const opReturnCall = 0x12 // with which a function could loop unseen
	whole := module(constant(0))
	for cause, wasm := range map[string][]byte{
		"unknown opcode 0x12": module([]byte{opReturnCall, 0}),
		"unexpected EOF":      whole[:len(whole)-1],
		"no section 1":        whole[:headerSize],
	} {
		if _, _, err := Meter(t.Context(), wasm); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %s", err, cause)
		}
	}
}

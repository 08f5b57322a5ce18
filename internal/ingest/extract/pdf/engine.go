// Package pdf reads the text of PDF files with PDFium, which runs as a
// WebAssembly module with bounded memory and no access to files.
package pdf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/termflow/termflow/internal/ingest/extract/pdf/fuel"
)

const (
	wasmPageSize = 64 << 10
	minMemory    = 64 << 20
	maxMemory    = 2 << 30
)

// Engine starts PDFium when the first file arrives. It is safe for concurrent use.
type Engine struct {
	memory int64

	mu     sync.Mutex  // held throughout a start
	pool   pdfium.Pool // nil until a start has succeeded
	cache  wazero.CompilationCache
	closed bool
}

// NewEngine returns an Engine that gives each file about that many bytes of memory.
func NewEngine(memory int64) *Engine {
	return &Engine{memory: min(max(memory, minMemory), maxMemory)}
}

// Close releases PDFium; no Read may be running. It does not wait for a start
// that every caller has given up on.
func (e *Engine) Close() error {
	if e.mu.TryLock() {
		return e.releaseAndUnlock()
	}
	go func() {
		e.mu.Lock()
		_ = e.releaseAndUnlock() // nobody is left to tell
	}()
	return nil
}

func (e *Engine) releaseAndUnlock() error {
	defer e.mu.Unlock()
	var err error
	if e.pool != nil {
		err = e.pool.Close()
	}
	if e.cache != nil {
		err = errors.Join(err, e.cache.Close(context.Background()))
	}
	e.pool, e.cache, e.closed = nil, nil, true
	return err
}

// instance waits for PDFium and for a free slot. Each file gets a new instance,
// so none can affect the next.
func (e *Engine) instance(ctx context.Context) (pdfium.Pdfium, error) {
	started := make(chan error, 1)
	go func() { started <- e.start(context.WithoutCancel(ctx)) }()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-started:
		if err != nil {
			return nil, fmt.Errorf("start the PDF engine: %w", err)
		}
	}
	instance, err := e.pool.GetInstanceWithContext(ctx)
	if err != nil {
		return nil, fmt.Errorf("start a PDF reader: %w", errors.Join(ctx.Err(), err))
	}
	return instance, nil
}

// start compiles PDFium once, which takes seconds unless the cache holds the
// result. A cache that is missing, read-only or damaged only costs that time.
func (e *Engine) start(ctx context.Context) (err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return errors.New("it is closed")
	}
	if e.pool != nil {
		return nil
	}
	ctx, metered, err := fuel.Meter(ctx, module) // lets the time limit stop a page midway
	if err != nil {
		return err
	}
	ctx = experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0))
	ctx = experimental.WithMemoryAllocator(ctx, experimental.MemoryAllocatorFunc(newMemory))
	config := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(uint32(e.memory / wasmPageSize))
	if cache, err := openCache(); err == nil {
		e.pool, err = newPool(ctx, metered, config.WithCompilationCache(cache))
		if err == nil {
			e.cache = cache
			return nil
		}
		_ = cache.Close(ctx)
	}
	e.pool, err = newPool(ctx, metered, config)
	return err
}

func openCache() (wazero.CompilationCache, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	return wazero.NewCompilationCacheWithDir(filepath.Join(dir, "termflow", "pdf-engine"))
}

func newPool(ctx context.Context, wasm []byte, config wazero.RuntimeConfig) (pdfium.Pool, error) {
	return webassembly.Init(webassembly.Config{
		Context:       ctx,
		WASM:          wasm,
		MaxTotal:      runtime.GOMAXPROCS(0),
		RuntimeConfig: config,
		FSConfig:      wazero.NewFSConfig(), // left nil, the library mounts the root directory
		Stdout:        io.Discard,
		Stderr:        io.Discard,
	})
}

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
)

const (
	wasmPageSize = 64 << 10
	minMemory    = 64 << 20
	maxMemory    = 2 << 30
)

// Engine starts PDFium when the first file arrives. It is safe for concurrent use.
type Engine struct {
	memory int64

	mu     sync.Mutex
	launch *launch // nil until needed, and again after a failed start
	closed bool
}

// launch is one attempt to start; its other fields are set once done is closed.
type launch struct {
	done  chan struct{}
	pool  pdfium.Pool
	cache wazero.CompilationCache
	err   error
}

// NewEngine returns an Engine that gives each file about that many bytes of memory.
func NewEngine(memory int64) *Engine {
	return &Engine{memory: min(max(memory, minMemory), maxMemory)}
}

// Started reports whether a file has made the Engine start.
func (e *Engine) Started() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.launch != nil
}

// Close releases PDFium; no Read may be running. It does not wait for a start
// that every caller has given up on.
func (e *Engine) Close() error {
	e.mu.Lock()
	l := e.launch
	e.launch, e.closed = nil, true
	e.mu.Unlock()
	if l == nil {
		return nil
	}
	select {
	case <-l.done:
		return l.release()
	default:
		go func() {
			<-l.done
			_ = l.release() // nobody is left to tell
		}()
		return nil
	}
}

// instance waits for PDFium and for a free slot. Each file gets a new instance,
// so none can affect the next.
func (e *Engine) instance(ctx context.Context) (pdfium.Pdfium, error) {
	e.mu.Lock()
	if e.closed {
		e.mu.Unlock()
		return nil, errors.New("the PDF engine is closed")
	}
	if e.launch == nil {
		e.launch = &launch{done: make(chan struct{})}
		go e.launch.run(context.WithoutCancel(ctx), e.memory)
	}
	l := e.launch
	e.mu.Unlock()

	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-l.done:
	}
	if l.err != nil {
		e.mu.Lock()
		if e.launch == l {
			e.launch = nil
		}
		e.mu.Unlock()
		return nil, fmt.Errorf("start the PDF engine: %w", l.err)
	}
	instance, err := l.pool.GetInstanceWithContext(ctx)
	if err != nil {
		return nil, fmt.Errorf("start a PDF reader: %w", errors.Join(ctx.Err(), err))
	}
	return instance, nil
}

// run compiles PDFium, which takes seconds unless the cache holds the result.
// A cache that is missing, read-only or damaged only costs that time.
func (l *launch) run(ctx context.Context, memory int64) {
	defer close(l.done)
	ctx = experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0))
	ctx = experimental.WithMemoryAllocator(ctx, experimental.MemoryAllocatorFunc(newMemory))
	config := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(uint32(memory / wasmPageSize)).
		WithCloseOnContextDone(true) // lets the time limit stop a page midway
	if l.cache = openCache(); l.cache != nil {
		if l.pool, l.err = newPool(ctx, config.WithCompilationCache(l.cache)); l.err == nil {
			return
		}
		_ = l.cache.Close(ctx)
		l.cache = nil
	}
	l.pool, l.err = newPool(ctx, config)
}

func (l *launch) release() error {
	if l.pool == nil {
		return nil
	}
	err := l.pool.Close()
	if l.cache != nil {
		err = errors.Join(err, l.cache.Close(context.Background()))
	}
	return err
}

func openCache() wazero.CompilationCache {
	dir, err := os.UserCacheDir()
	if err != nil {
		return nil
	}
	cache, err := wazero.NewCompilationCacheWithDir(filepath.Join(dir, "termflow", "pdf-engine"))
	if err != nil {
		return nil
	}
	return cache
}

func newPool(ctx context.Context, config wazero.RuntimeConfig) (pdfium.Pool, error) {
	return webassembly.Init(webassembly.Config{
		Context:       ctx,
		MaxTotal:      runtime.GOMAXPROCS(0),
		RuntimeConfig: config,
		FSConfig:      wazero.NewFSConfig(), // left nil, the library mounts the root directory
		Stdout:        io.Discard,
		Stderr:        io.Discard,
	})
}

package web_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// browser is a tab of headless Chromium, worked by keyboard.
type browser struct {
	t   *testing.T
	ctx context.Context
}

// openBrowser also fails the test if the page throws, or asks anyone but root for anything.
func openBrowser(t *testing.T, root string) *browser {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatalf("%v; install Debian's chromium package, or link another build to that name", err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.DisableGPU, chromedp.WindowSize(1280, 800), chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // as root, Chromium starts in no other way
	)
	var mu sync.Mutex
	var faults []string
	watch := func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch event := event.(type) {
		case *runtime.EventExceptionThrown:
			details, _ := json.Marshal(event.ExceptionDetails)
			faults = append(faults, string(details))
		case *network.EventRequestWillBeSent:
			if address := event.Request.URL; !strings.HasPrefix(address, root+"/") && !strings.HasPrefix(address, "data:") {
				faults = append(faults, "a request for "+address)
			}
		}
	}
	ctx, stopBrowser := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	ctx, closeTab := chromedp.NewContext(ctx, chromedp.WithListener(watch))
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		mu.Lock()
		defer mu.Unlock()
		for _, fault := range faults {
			t.Errorf("the page caused %s", fault)
		}
	})
	b := &browser{t, ctx}
	b.do(chromedp.Navigate(root + "/"))
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, steps...))
}

func evaluate[T any](b *browser, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	must(b.t, err)
	return value
}

// find is an expression for the first element that matches and holds a text.
func find(selector, text string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].find((e) => e.textContent.includes(%q))`, selector, text)
}

func (b *browser) await(condition string) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		if evaluate[bool](b, `document.querySelector("main[aria-busy=false]") !== null && Boolean(`+condition+`)`) {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("gave up waiting for %s; the page shows:\n%s", condition, evaluate[string](b, "document.body.innerText"))
		}
	}
}

// see waits for an element that holds a text.
func (b *browser) see(selector, text string) {
	b.t.Helper()
	b.await(find(selector, text))
}

// focus waits for an element and gives it the keyboard.
func (b *browser) focus(selector, text string) {
	b.t.Helper()
	b.await(`((e) => (e?.focus(), e === document.activeElement))(` + find(selector, text) + `)`)
}

func (b *browser) follow(selector, text string) {
	b.t.Helper()
	b.focus(selector, text)
	b.do(chromedp.KeyEvent(kb.Enter))
}

// search reaches the search box by its shortcut.
func (b *browser) search(query string) {
	b.t.Helper()
	b.focus("main", "")
	// KeyEvent would type the slash too, since it ignores preventDefault.
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"})
	must(b.t, err)
	b.do(chromedp.KeyEvent(query + kb.Enter))
}

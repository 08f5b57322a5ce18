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
	t    *testing.T
	ctx  context.Context
	root string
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
		chromedp.Flag("force-prefers-reduced-motion", true), // without a GPU, an animation takes a core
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
	b := &browser{t, ctx, root}
	b.do(chromedp.Navigate(root + "/"))
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, steps...))
}

// step is a part of a visit. Steps share a tab, since a browser takes long to start.
type step struct {
	name string
	run  func(b *browser)
}

func (b *browser) take(steps ...step) {
	for _, s := range steps {
		b.t.Run(s.name, func(t *testing.T) { s.run(&browser{t, b.ctx, b.root}) })
	}
}

// open loads a view afresh, as a shared link would.
func (b *browser) open(fragment string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(b.root+"/#/"+fragment))
}

// run runs statements in the page.
func (b *browser) run(statements string) {
	b.t.Helper()
	evaluate[bool](b, "{"+statements+"}; true")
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

// await waits for a view that has all its answers and meets a condition.
func (b *browser) await(condition string) {
	b.t.Helper()
	condition = `document.querySelector("main[aria-busy=false]") && (` + condition + `)`
	for deadline := time.Now().Add(patience); !evaluate[bool](b, "Boolean("+condition+")"); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("gave up waiting for %s; %s", condition, evaluate[string](b, "`${location.hash} shows:\\n${document.body.innerText.slice(0, 3000)}`"))
		}
	}
}

// check fails unless a condition holds now.
func (b *browser) check(condition string) {
	b.t.Helper()
	if !evaluate[bool](b, "Boolean("+condition+")") {
		b.t.Errorf("at %s, it is not true that %s", evaluate[string](b, "location.hash"), condition)
	}
}

// heading waits for the view's heading to be exactly this.
func (b *browser) heading(text string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`document.querySelector("h1").textContent === %q`, text))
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

// follow works a link, a button or a fold, and waits until the page has heard of it.
func (b *browser) follow(selector, text string) {
	b.t.Helper()
	b.focus(selector, text)
	b.enter("")
}

// enter types some keys and then Enter. A change of the URL is told to the page a moment later.
func (b *browser) enter(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys + kb.Enter))
	b.await("history.state")
}

func (b *browser) tab(name string) {
	b.t.Helper()
	b.follow("header nav a", name)
}

// press sends a shortcut. KeyEvent would type it too, since it ignores preventDefault.
func (b *browser) press(key string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: key, Text: key})
	must(b.t, err)
}

// search reaches the search box by its shortcut.
func (b *browser) search(query string) {
	b.t.Helper()
	b.focus("main", "")
	b.press("/")
	b.enter(query)
}

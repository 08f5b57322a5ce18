package source

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"
)

func appendTo(t *testing.T, path, text string) {
	t.Helper()
	file := must(os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0))
	_, err := file.WriteString(text)
	check(t, errors.Join(err, file.Close()))
}

func TestAFileIsReadAsItWasWhenOpened(t *testing.T) {
	for name, c := range map[string]struct {
		during, after func(path string)
		growing       bool
	}{
		"finished":              {},
		"grows during the read": {during: func(path string) { appendTo(t, path, " and more") }, growing: true},
		"grows after the read":  {after: func(path string) { appendTo(t, path, " and more") }, growing: true},
		"replaced in one step":  {during: func(path string) { check(t, os.Rename(path+"2", path)) }},
	} {
		root := tree(t, "content", "content2")
		r, path := readerOf(root), root+"/content"
		object, content, err := r.Open(t.Context(), "file://"+path, 0)
		check(t, err)
		text := must(io.ReadAll(io.LimitReader(content, 1)))
		if c.during != nil {
			c.during(path)
		}
		text = append(text, must(io.ReadAll(content))...)
		if c.after != nil {
			c.after(path)
		}
		if growing, err := Growing(t.Context(), content, true); string(text) != "content" || growing != c.growing || err != nil {
			t.Errorf("%s: read %q; growing is %v, %v", name, text, growing, err)
		}
		if changed := c.during != nil || c.after != nil; changed == (object == described(t, object.ID)) {
			t.Errorf("%s: the fingerprint does not tell the next scan whether to read it again", name)
		}
		check(t, content.Close())
	}
}

func TestAFileThatWasJustEmptiedIsGivenTimeToBeWrittenAgain(t *testing.T) {
	root := tree(t, "rows")
	check(t, os.Truncate(root+"/rows", 0))
	emptied := changeTime(must(os.Stat(root + "/rows")))
	rows := strings.Repeat("a row\n", 1000)
	written := make(chan bool, 1)
	time.AfterFunc(5*fineTick, func() {
		written <- os.WriteFile(root+"/rows", []byte(rows), 0o644) == nil
	})
	object, content, err := readerOf(root).Open(t.Context(), "file://"+root+"/rows", int64(len(rows)))
	waited := time.Since(emptied)
	check(t, err)
	check(t, content.Close())
	// On a stalled machine the writer may come too late, but never before the wait is over.
	if !<-written || object.Size != int64(len(rows)) && waited < restPeriod {
		t.Errorf("opened %d of %d bytes after %v", object.Size, len(rows), waited)
	}
}

package source

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// classOf names the class that a caller would put err in.
func classOf(err error) string {
	switch {
	case err == nil:
		return "ok"
	case errors.Is(err, ErrNotFound):
		return "not found"
	case errors.Is(err, ErrNoSource):
		return "no source"
	case errors.Is(err, ErrNotAllowed):
		return "not allowed"
	case errors.As(err, new(*UnreadableError)):
		return "unreadable"
	default:
		return "outage"
	}
}

func wantClass(t *testing.T, err error, class, text string) {
	t.Helper()
	if classOf(err) != class || err != nil && !strings.Contains(err.Error(), text) {
		t.Errorf("got %s (%v), want %s with %q", classOf(err), err, class, text)
	}
}

func list(tb testing.TB, r *Reader, s Source, filter *Filter) ([]Object, Listing, error) {
	tb.Helper()
	var objects []Object
	listing, err := r.List(tb.Context(), s, filter, func(o Object) error {
		objects = append(objects, o)
		return nil
	})
	return objects, listing, err
}

func read(tb testing.TB, r *Reader, id string) (Object, string, error) {
	tb.Helper()
	object, content, err := r.Open(tb.Context(), id, 0)
	if err != nil {
		return object, "", err
	}
	defer content.Close()
	text, err := io.ReadAll(content)
	return object, string(text), err
}

// wantListed checks the names in a listing, and that Open describes
// each object as the listing does.
func wantListed(t *testing.T, r *Reader, s Source, filter *Filter, want ...string) Listing {
	t.Helper()
	r.Confine(s, filter)
	objects, listing, err := list(t, r, s, filter)
	if err != nil || !listing.Whole || listing.Objects != len(objects) {
		t.Fatalf("got %+v, %v", listing, err)
	}
	var names []string
	for _, listed := range objects {
		names = append(names, strings.TrimPrefix(strings.TrimPrefix(listed.ID, s.String()), "/"))
		if opened, text, err := read(t, r, listed.ID); err != nil || opened != listed || int64(len(text)) != listed.Size {
			t.Errorf("listed %+v, opened %+v with %q, %v", listed, opened, text, err)
		}
	}
	slices.Sort(names)
	if want = slices.Sorted(slices.Values(want)); !slices.Equal(names, want) {
		t.Errorf("listed %q, want %q", names, want)
	}
	return listing
}

func TestParse(t *testing.T) {
	here := t.TempDir()
	t.Chdir(here)
	for arg, want := range map[string]string{
		".":                     "file://" + here,
		"docs/../a b%20#/":      "file://" + here + "/a b%20#",
		"/":                     "file:///",
		"file:///d//x/.":        "file:///d/x",
		"file://localhost/d":    "file:///d",
		"/caf\xe9":              "file:///caf\ufffdE9",
		"s3://docs":             "s3://docs",
		"S3://docs/":            "s3://docs",
		"s3a://docs/a/":         "s3://docs/a",
		"s3://docs//a/../b+%2F": "s3://docs//a/../b+%2F",
	} {
		s, err := Parse(arg)
		if err != nil || s.String() != want || must(Parse(want)) != s {
			t.Errorf("%q: got %q, %v, want %q", arg, s, err, want)
		}
	}
	for arg, want := range map[string]string{
		"":                            "name a folder",
		"https://host/?token=hunter2": "--s3-endpoint",
		"s3://me:hunter2@docs/a":      "--s3-access-key",
		"s3://":                       "s3://BUCKET/PREFIX",
		"s3://docs//":                 "two slashes",
		"file://docs":                 "three slashes",
		"a\x00b":                      "NUL",
	} {
		if _, err := Parse(arg); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", arg, err, want)
		}
	}
	if sources, err := ParseAll([]string{"docs", "./docs/", "s3://docs"}); err != nil || len(sources) != 2 {
		t.Errorf("got %v, %v", sources, err)
	}
}

func TestContains(t *testing.T) {
	for _, c := range []struct {
		source  string
		in, out []string
	}{
		{"s3://abc/docs", []string{"s3://abc/docs", "s3://abc/docs/x", "s3://abc/docs/../x"},
			[]string{"s3://abc/docs2/x", "s3://abc/docs/", "s3://abcd/docs/x", "file:///docs/x", "s3://abc/doc"}},
		{"s3://abc", []string{"s3://abc/x", "s3://abc//x"}, []string{"s3://abc", "s3://abc/", "s3://abc/\xff", "s3://abc/\x00"}},
		{"/d", []string{"file:///d", "file:///d/x", "file:///d/\ufffdE9"},
			[]string{"file:///d2/x", "file:///d/../x", "file:///d//x", "file:///d/x/", "/d/x", "file:///d/\ufffd00", "file:///d/\ufffdC3\ufffdA9"}},
		{"/", []string{"file:///x"}, []string{"s3://abc/x", "file://x", "s3:////x"}},
	} {
		for _, id := range slices.Concat(c.in, c.out) {
			if got := must(Parse(c.source)).Contains(id); got != slices.Contains(c.in, id) {
				t.Errorf("%s contains %q: %v", c.source, id, got)
			}
		}
	}
}

func TestEscapeIsReversible(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", "/", "E9", "00", "2F", "e9", "\ufffd", "\xe9", "\xef", "\xbf", "\xbd", "\x00", "é", "%"})
	rapid.Check(t, func(t *rapid.T) {
		name := strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "")
		if text := escape(name); !utf8.ValidString(text) || strings.Contains(text, "\x00") || unescape(text) != name {
			t.Fatalf("%q became %q, then %q", name, text, unescape(text))
		}
	})
	for _, ordinary := range []string{"100% é.txt", "caf\ufffd.txt", "\ufffd2F"} {
		if got := escape(ordinary); got != ordinary {
			t.Errorf("%q became %q", ordinary, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"docs", "file:///a/\ufffdE9/..", "s3://abc/a//b/", "s3://abc/\x00", "s3://abc//a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if l, ok := parseID(text); ok && l.id() != text {
			t.Fatalf("the id %q is also %q", text, l.id())
		}
		s, err := Parse(text)
		if err != nil {
			return
		}
		if again, err := Parse(s.String()); err != nil || again != s || !utf8.ValidString(s.String()) || strings.Contains(s.String(), "\x00") {
			t.Fatalf("%q gave %q, then %q, %v", text, s, again, err)
		}
	})
}

// Folders and buckets must agree, though only folders are pruned while listing.
func TestFilter(t *testing.T) {
	visible := []string{"a.md", "b.txt", "cafe\u0301.txt", "drafts/c.md", "guides/d.md", "guides/drafts/e.md", "guides/old/drafts"}
	all := append([]string{".env", ".git/config"}, visible...)
	root, store := tree(t, all...), newStore(t, all...)
	for _, c := range []struct {
		opts FilterOptions
		want []string
	}{
		{FilterOptions{}, visible},
		{FilterOptions{Hidden: true}, all},
		{FilterOptions{Include: []string{"*.txt"}}, []string{"b.txt", "cafe\u0301.txt"}},
		{FilterOptions{Include: []string{"caf\u00e9.*"}}, []string{"cafe\u0301.txt"}},
		{FilterOptions{Include: []string{"./*.{md,rst}"}}, []string{"a.md"}},
		{FilterOptions{Include: []string{"guides/**/*.md"}}, []string{"guides/d.md", "guides/drafts/e.md"}},
		{FilterOptions{Include: []string{"guides"}, Exclude: []string{"drafts"}}, []string{"guides/d.md"}},
		{FilterOptions{Exclude: []string{"drafts/", "*.txt"}}, []string{"a.md", "guides/d.md", "guides/old/drafts"}},
		{FilterOptions{Include: []string{"**/*.md"}, Exclude: []string{"/drafts"}}, []string{"a.md", "guides/d.md", "guides/drafts/e.md"}},
		{FilterOptions{Exclude: []string{"guides/**", "drafts/*"}}, []string{"a.md", "b.txt", "cafe\u0301.txt"}},
	} {
		filter := must(NewFilter(c.opts))
		for _, s := range []Source{must(Parse(root)), must(Parse("s3://docs"))} {
			wantListed(t, store.reader, s, filter, c.want...)
			for _, name := range all {
				id := s.String() + "/" + name
				_, _, err := read(t, store.reader, id)
				if want := slices.Contains(c.want, name); store.reader.Allows(id) != want || errors.Is(err, ErrNotAllowed) == want {
					t.Errorf("%+v: %s should be allowed: %v; Open gave %v", c.opts, id, want, err)
				}
			}
		}
	}
	for _, pattern := range []string{"[a", "{a", "/", "s3://docs/*"} {
		if _, err := NewFilter(FilterOptions{Exclude: []string{pattern}}); err == nil || !strings.Contains(err.Error(), "--exclude") {
			t.Errorf("%q: got %v", pattern, err)
		}
	}
}

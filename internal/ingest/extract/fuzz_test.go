package extract

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"
)

// checkPromises holds for any bytes under any name.
func checkPromises(t *testing.T, opts Options, name, data string) {
	t.Helper()
	if strings.HasPrefix(data, "%PDF-") {
		return // that parser is not ours, and is slow to start
	}
	opts.MaxExpandedSize = 1 << 20
	docs, err := extractAll(t, opts, name, data)
	if failed, ok := errors.AsType[*Failed](err); ok {
		if strings.Contains(failed.Cause, "parser crashed") || failed.Partial != (len(docs) > 0) {
			t.Fatalf("%s: %v, with %d documents", name, err, len(docs))
		}
	} else if _, skipped := errors.AsType[*Skipped](err); err != nil && (!skipped || len(docs) > 0) {
		t.Fatalf("%s: %v, with %d documents", name, err, len(docs))
	}
	rows := map[string]bool{}
	for _, doc := range docs {
		if !utf8.Valid(doc.Text) || bytes.ContainsAny(doc.Text, "\r\x00"+utf8BOM) || !utf8.ValidString(doc.Title) || strings.Contains(doc.Title, "\n") {
			t.Fatalf("%s: unclean title %q or text %q", name, doc.Title, doc.Text)
		}
		if rows[doc.Row] || doc.Row != "" && keyFault(doc.Row) != "" {
			t.Fatalf("%s: bad row key %q", name, doc.Row)
		}
		rows[doc.Row] = true
	}
}

func FuzzMarkup(f *testing.F) {
	f.Add(`<title>a</title><nav><ul><li hidden>b<li>c</nav><pre>&#13;</pre><h1>d<main>`)
	f.Add(`<?xml version="1.0"?><!DOCTYPE a [%p; <!ENTITY e "x&f;">]><a b="c"><title>&e;</title><content><![CDATA[<p>]]></content></a>`)
	f.Add("---\ntitle: a\n---\n# b\n[c](d) `e` <b>f</b> &amp; \\[ <!-- g -->\n```h\n```\n[i]: j\nk\n===\n")
	f.Add("a\n===\n.. note:: b\n   :c: d\n\n:e:`~f <g>` h::\n\n  i\n.. |j| replace:: k\n..\n")
	f.Fuzz(func(t *testing.T, data string) {
		for _, name := range []string{"a.html", "a.xml", "a.md", "a.rst"} {
			checkPromises(t, Options{}, name, data)
		}
	})
}

func FuzzRows(f *testing.F) {
	f.Add("sep=;\ntitle\nid;text;at\n1;\"a\"\"\\\"b\";01/02/2024 3:04 pm\n;;kg\nTotal;;\n")
	f.Add(`{"id":1.0,"text":["a\ud800"],"at":1706693400}` + "\n// c\n{}")
	f.Add("[\n{\"id\":\"a\",\"text\":null},\n1]")
	f.Fuzz(func(t *testing.T, data string) {
		for _, name := range []string{"a.csv", "a.jsonl", "a"} {
			checkPromises(t, Options{TextFields: []string{"text"}, IDField: "id", TimeField: "at"}, name, data)
		}
		checkPromises(t, Options{}, "a.json", data)
	})
}

func FuzzEncodingsAndContainers(f *testing.F) {
	for _, seed := range []string{
		"caf\xe9\r\n\x1b[1m", "\xff\xfea\x00\x00\xd8", "\xef\xf0\xe8\xe2\xe5\xf2", gzipped(f, "a"), zstded(f, "a"), epub(f),
		"From a\n" + envelope + multipart("mixed", "Content-Type: text/html\n\n<p>a", attachment("a.md", "# b")),
		`<w:p><w:pStyle w:val="Title"/><w:t>a</w:t></w:p>`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data string) {
		checkPromises(t, Options{}, "a", data)
		checkPromises(t, Options{}, "a.eml", data)
		if strings.HasPrefix(data, "<") { // a checksum would keep mutations out of a zip
			checkPromises(t, Options{}, "a", docx(t, data))
		}
	})
}

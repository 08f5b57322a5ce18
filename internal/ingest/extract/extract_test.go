package extract

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/termflow/termflow/internal/ingest/extract/ole/oletest"
	"github.com/termflow/termflow/internal/platform/config"
)

func discard(Document) error { return nil }

func noise(n int) string {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(data)
	return string(data)
}

func TestFormatIsChosenByContentThenName(t *testing.T) {
	const page = "<!DOCTYPE html><title>Cache</title><p>page<p>table"
	for _, c := range []struct{ name, data, title, text string }{
		{"a.txt", "<b>stays</b> [as](it) is", "", "<b>stays</b> [as](it) is"},
		{"no-extension", "plain", "", "plain"},
		{"empty.txt", "", "", ""},
		{"page.txt", page, "Cache", "Cache page table"},
		{"page.pdf", page, "Cache", "Cache page table"},
		{"wide.txt", "\xff\xfe" + encoded(t, "utf-16le", page), "Cache", "Cache page table"},
		{"FRAGMENT.HTM", "<p>one<p>two", "", "one two"},
		{"feed", "<?xml version='1.0'?><a><title>T</title><b2>x</b2></a>", "T", "T x"},
		{"README.MD", "<p align=\"center\">Hi</p>\n\n# Tool\n", "Tool", "Hi Tool"},
		{"a.rst.txt", "Tool\n====\n\nSee :func:`run`.\n", "Tool", "Tool See `run`."},
		{"a.json", `{"key": ["caf\u00e9\nau", 1], "b": {"c": "lait"}}`, "", "café au lait"},
		{"a.csv", "id,text\n1,whale\n", "", "id,text 1,whale"},
		{"about-pdf.txt", "Files start with %PDF-1.4", "", "Files start with %PDF-1.4"},
		{"about-exe.txt", "MZ starts a program", "", "MZ starts a program"},
		{"parts.csv", "AC1015,bolt\n", "", "AC1015,bolt"},
		{"pasted.csv", "id,text\n1,one\vtwo\n2,and three\n\x1a", "", "id,text 1,one two 2,and three \x1a"},
		{"figure.xml", `<?xml version="1.0"?><a><svg/>caption</a>`, "", "caption"},
		{"slides", zipOf(t, "[Content_Types].xml", "<Types/>", "docProps/thumbnail.jpeg", noise(9000), "ppt/presentation.xml", "<p/>", "ppt/slides/slide1.xml", "<t>one</t>"), "", "one"},
		{"like-a-jar", zipOf(t, "META-INF/", "", "word/document.xml", "<w:t>word</w:t>"), "", "word"},
		{"misnamed.pptx", docx(t, "<w:t>word</w:t>"), "", "word"},
		{"about-svg.txt", "<svg/> draws nothing", "", "<svg/> draws nothing"},
		{"cars.txt", "BMW and ID3", "", "BMW and ID3"},
		{"a.md.gz", gzipped(t, "# Tool"), "Tool", "Tool"},
		{"a.MD.ZST", zstded(t, "# Tool"), "Tool", "Tool"},
		{"a.bin", gzipped(t, zstded(t, page)), "Cache", "Cache page table"},
		{"members.gz", gzipped(t, "one ") + gzipped(t, "two"), "", "one two"},
		{"empty.gz", gzipped(t, ""), "", ""},
		{"unpacked-on-the-way.md.gz", "plain", "", "plain"},
		{"word.dat.gz", gzipped(t, docx(t, "<w:p><w:t>inside</w:t></w:p>")), "", "inside"},
		{"meta.html", encoded(t, "iso-8859-15", `<meta http-equiv="Content-Type" content="text/html; charset=ISO-8859-15">5 €`), "", "5 €"},
		{"prolog.xml", encoded(t, "windows-1250", `<?xml version="1.0" encoding="windows-1250"?><a>č</a>`), "", "č"},
		{"seven-bits.html", encoded(t, "iso-2022-jp", `<meta charset="iso-2022-jp">日本語`), "", "日本語"},
		{"resaved.html", `<meta charset="windows-1252">café`, "", "café"},
	} {
		if doc := extractOne(t, c.name, c.data); doc.Title != c.title || words(doc.Text) != c.text {
			t.Errorf("%s: got %q, %q; want %q, %q", c.name, doc.Title, words(doc.Text), c.title, c.text)
		}
	}
}

func TestEncodingOptionOverridesTheGuessOnly(t *testing.T) {
	for data, want := range map[string]string{"\xe8as": "čas", "èas": "èas", "<html><meta charset=latin1>\xe8as": "èas"} {
		docs, err := extractAll(t, Options{Encoding: "cp1250"}, "a", data)
		if must(t, err); string(docs[0].Text) != want {
			t.Errorf("%q: got %q, want %q", data, docs[0].Text, want)
		}
	}
}

func TestAGuessedEncodingIsNamed(t *testing.T) {
	for _, c := range []struct {
		name, data string
		opts       Options
		want       string
	}{
		{"a.txt", "caf\xe9", Options{}, "ISO-8859-1"},
		{"a.txt.gz", gzipped(t, "caf\xe9"), Options{}, "ISO-8859-1"},
		{"a.csv", "id,text\n1,caf\xe9\n", byID, "ISO-8859-1"},
		{"a.eml", envelope + multipart("mixed", attachment("a.txt", "caf\xe9")), Options{}, "ISO-8859-1"},
		{"named.txt", "caf\xe9", Options{Encoding: "latin1"}, ""},
		{"declared.html", "<meta charset=latin1>caf\xe9", Options{}, ""},
		{"utf-8.txt", "café", Options{}, ""},
		{"utf-16.txt", encoded(t, "utf-16le", "\uFEFFcafé"), Options{}, ""},
	} {
		docs, err := extractAll(t, c.opts, c.name, c.data)
		if must(t, err); words(docs[0].Text) != "café" || docs[0].GuessedEncoding != c.want {
			t.Errorf("%s: got %q, guessed as %q; want café, guessed as %q", c.name, docs[0].Text, docs[0].GuessedEncoding, c.want)
		}
	}
}

func TestAnEncodingThatCannotBeGuessedFailsUntilItIsNamed(t *testing.T) {
	const data = "\x83\xe6\xce\xfa\xcc\xbc\x83\xe5"
	_, err := extractAll(t, Options{}, "a.txt", data)
	_ = wantFailed(t, err, "cannot be guessed", "--encoding")
	_, err = extractAll(t, Options{Encoding: "cp437"}, "a.txt", data)
	must(t, err)
}

func TestBinariesAreSkippedFromTheirFirstBytes(t *testing.T) {
	filler := noise(300_000)
	for _, c := range []struct{ name, head, reason, fileType string }{
		{"photo.txt", png, reasonImage, "png"},
		{"photo.pdf", "\xff\xd8\xff\xe0", reasonImage, "jpg"},
		{"logo", `<?xml version="1.0"?><!-- drawn --><svg>`, reasonImage, "svg"},
		{"film.mp4", "\x00\x00\x00\x18ftypmp42", reasonMedia, "mp4"},
		{"junk.DAT", "", reasonBinary, "dat"},
		{"junk.of a kind", "", reasonBinary, "other"},
		{"lib.jar", zipOf(t, "META-INF/MANIFEST.MF", "Manifest-Version: 1.0"), reasonBinary, "jar"},
		{"print", "%!PS-Adobe-3.0\n", reasonFormat, "ps"},
		{"letter.pages", zipOf(t, "Index/Document.iwa", "\x00"), reasonFormat, "pages"},
		{"src.7z", "7z\xbc\xaf\x27\x1c", reasonArchive, "7z"},
		{"photo.zst", zstded(t, png+filler), reasonImage, "png"},
	} {
		r := io.MultiReader(strings.NewReader(c.head+filler), iotest.ErrReader(errors.New("read too far")))
		err := newExtractor(t, Options{}).Read(t.Context(), Input{Name: c.name, Content: r, Size: 5 << 30}, func(Document) error { return errors.New("emitted") })
		if skipped, ok := errors.AsType[*Skipped](err); !ok || *skipped != (Skipped{c.reason, c.fileType}) {
			t.Errorf("%s: got %v (%#v), want %s skipped as %s", c.name, err, skipped, c.fileType, c.reason)
		}
	}
}

func TestDamagedObjectsFailWithTheirCause(t *testing.T) {
	whole, word := gzipped(t, strings.Repeat("some text ", 5000)), docx(t, "<w:t>text</w:t>")
	for _, c := range []struct{ name, data, cause string }{
		{"cut.gz", whole[:len(whole)-9], "corrupt compressed data"},
		{"cut.zst", zstded(t, "some text")[:12], "corrupt compressed data"},
		{"cut.docx", word[:len(word)/2], "corrupt DOCX"},
		{"other.docx", zipOf(t, "a.txt", "text"), "without a document"},
		{"locked.docx", string(oletest.File(map[string][]byte{"EncryptedPackage": []byte(noise(600))})), "the DOCX is encrypted"},
		{"looping.doc", string(oletest.Looping(map[string][]byte{"WordDocument": []byte(noise(9000))})), "corrupt DOC"},
		{"junk.xls", oleMagic + noise(600), "corrupt XLS"},
		{"cut.zip", zipOf(t, "a.txt", "text")[:50], "corrupt zip"},
		{"locked.parquet", "PARE" + noise(600) + "PARE", "encrypted"},
		{"empty.pdf", "", "it is empty"},
		{"junk.pdf", noise(600), "corrupt PDF"},
	} {
		t.Run(c.name, func(t *testing.T) {
			docs, err := extractAll(t, Options{}, c.name, c.data)
			if wantFailed(t, err, c.cause).Partial || len(docs) > 0 {
				t.Errorf("emitted %d documents", len(docs))
			}
		})
	}
}

func TestOutagesAreNeverFailures(t *testing.T) {
	e := newExtractor(t, Options{TextFields: []string{"text"}})
	check := func(what string, err, want error) {
		t.Helper()
		_, failed := errors.AsType[*Failed](err)
		if _, skipped := errors.AsType[*Skipped](err); failed || skipped || !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v passed through", what, err, want)
		}
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	outage := errors.New("broker away")
	for name, data := range map[string]string{
		"a.txt": strings.Repeat("text ", 50_000), "a.gz": gzipped(t, "text"), "a.docx": docx(t, ""),
		"a.jsonl": "bad\n{\"text\":\"a\"}\n", "a.eml": "From: a@example.org\n\nhello",
	} {
		for _, cut := range []error{io.ErrUnexpectedEOF, fmt.Errorf("get: %w", io.EOF)} {
			r := io.MultiReader(strings.NewReader(data[:len(data)/2]), iotest.ErrReader(cut))
			check(name+" cut off", e.Read(t.Context(), Input{Name: name, Content: r, Size: int64(len(data))}, discard), cut)
		}
		check(name+" emit", e.Read(t.Context(), Input{Name: name, Content: strings.NewReader(data), Size: -1}, func(Document) error { return outage }), outage)
		check(name+" cancelled", e.Read(cancelled, Input{Name: name, Content: strings.NewReader(data), Size: -1}, discard), context.Canceled)
	}
}

// panickyContext stands in for a parser's bug, since parsers consult the context.
type panickyContext struct{ context.Context }

func (panickyContext) Err() error { panic("index out of range") }

func TestAParsersPanicIsAFailureButTheCallersIsNot(t *testing.T) {
	j := job{Extractor: newExtractor(t, Options{}), ctx: panickyContext{}}
	_ = wantFailed(t, j.run(object{}.holding([]byte(docx(t, ""))), discard), "crashed", "index out of range")

	defer func() {
		if p := recover(); p != "mine" {
			t.Errorf("recovered %v, want the panic of emit", p)
		}
	}()
	_ = j.Read(t.Context(), Input{Name: "a.txt", Content: strings.NewReader("text"), Size: 4}, func(Document) error { panic("mine") })
}

func TestResultIgnoresSizeHintAndChunkingAndOtherCallers(t *testing.T) {
	cache := t.TempDir() // where the PDF engine would keep its compiled form
	t.Setenv("XDG_CACHE_HOME", cache)
	t.Setenv("HOME", cache)
	e, text := newExtractor(t, Options{}), strings.Repeat("naïve café\n", 2000)
	var wg sync.WaitGroup
	for _, data := range []string{text, zstded(t, text), encoded(t, "latin1", text)} {
		for _, size := range []int64{-1, 0, 10, int64(len(data)), 1 << 20} {
			wg.Go(func() {
				var got string
				r := iotest.DataErrReader(iotest.HalfReader(strings.NewReader(data)))
				err := e.Read(t.Context(), Input{Name: "a", Content: r, Size: size}, func(doc Document) error { got = string(doc.Text); return nil })
				if err != nil || got != text {
					t.Errorf("size %d: got %d bytes and %v, want %d", size, len(got), err, len(text))
				}
			})
		}
	}
	wg.Wait()
	if written, err := os.ReadDir(cache); err != nil || len(written) > 0 {
		t.Error("the PDF engine started without a PDF")
	}
}

func TestDigestFollowsEveryOption(t *testing.T) {
	seen := map[string]string{Options{}.Digest(): "the defaults"}
	for field := range reflect.TypeFor[Options]().Fields() {
		var opts Options
		if value := reflect.ValueOf(&opts).Elem().FieldByIndex(field.Index); value.CanInt() {
			value.SetInt(7)
		} else if value.Kind() == reflect.Slice {
			value.Set(reflect.ValueOf([]string{"x"}))
		} else {
			value.SetString("x")
		}
		if other, clash := seen[opts.Digest()]; clash {
			t.Errorf("%s has the digest of %s", field.Name, other)
		}
		seen[opts.Digest()] = field.Name
	}
}

func TestZeroLimitsAreTheDeclaredDefaults(t *testing.T) {
	defaults := reflect.ValueOf(Options{}.withDefaults())
	for field, value := range defaults.Fields() {
		if want := field.Tag.Get("default"); strings.Trim(strings.TrimSuffix(fmt.Sprint(value), "0s"), "[]") != want {
			t.Errorf("%s defaults to %v, but its tag says %q", field.Name, value, want)
		}
	}
}

func TestBadOptionsNameTheirFlag(t *testing.T) {
	for flag, opts := range map[string]Options{
		"--text-field": {IDField: "id"}, "--encoding": {Encoding: "klingon"}, "--max-object-size": {MaxObjectSize: config.Bytes(-1)},
	} {
		if _, err := New(opts); err == nil || !strings.Contains(err.Error(), flag) {
			t.Errorf("got %v, want an error naming %s", err, flag)
		}
	}
}

func BenchmarkExtract(b *testing.B) {
	const prose = "The page cache keeps the contents of files in memory, so that reading them again is cheap.\n"
	for _, c := range []struct{ name, unit string }{
		{"a.txt", prose},
		{"a.rst", "Title\n=====\n\n" + prose + "See :func:`read`.\n"},
		{"a.md", "# Title\n\n" + prose + "See [read](read.md).\n"},
		{"a.html", "<div class=x><p>" + prose + "<a href=read.html>read</a></p></div>"},
		{"a.xml", `<w:p><w:r><w:rPr><w:sz w:val="24"/></w:rPr><w:t>` + prose + "</w:t></w:r></w:p>"},
		{"a.csv", "text,n\n\"" + strings.TrimSpace(prose) + "\",1\n"},
		{"a.json", `{"a":"` + strings.TrimSpace(prose) + `","b":[1.5,2.5]}` + "\n"},
		{"latin1.txt", "Caf\xe9. " + prose},
		{"a.jsonl", `{"text":"` + strings.TrimSpace(prose) + "\"}\n"},
	} {
		b.Run(c.name, func(b *testing.B) {
			e, data := newExtractor(b, Options{TextFields: []string{"text"}}), strings.Repeat(c.unit, 10_000/len(c.unit))
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				must(b, e.Read(b.Context(), Input{Name: c.name, Content: strings.NewReader(data), Size: int64(len(data))}, discard))
			}
		})
	}
}

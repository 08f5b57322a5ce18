package extract

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/ingest/convert"
)

func converting(t *testing.T, name string, flags ...string) Input {
	t.Helper()
	set, err := convert.Options{Converters: flags}.Parse()
	must(t, err)
	return Input{Name: name, Converters: set}
}

func TestAConverterTakesItsTypeWhereverThatIs(t *testing.T) {
	const ocr = "image=echo plums"
	for _, c := range []struct{ name, data, flag, want, fileType string }{
		{"scan.png", png, ocr, "=plums", "png"},
		{"misnamed.txt", png, ocr, "=plums", "png"},
		{"scan.png.gz", gzipped(t, png), ocr, "=plums", "png"},
		{"a.zip", zipOf(t, "scan.png", png), ocr, "scan.png=plums", "png"},
		{"a.eml", envelope + multipart("mixed", "\nbody", attachment("scan.png", png)), ocr, "=body plums", "eml"},
		{"a.TEX", "figs", "tex=tr f p", "=pigs", "tex"},
		{"a.txt", "figs", "txt=sed s/^/x/", "=xfigs", "txt"},
		{"a.odd", "\x01\x02\x03", "odd=echo <html><p>rich</p>", "=rich", "odd"},
		{"a.tar.xz", "\xfd7zXZ\x00" + tarred(t, "a.txt", "figs"), "xz=tail -c +7", "a.txt=figs", "txt"},
	} {
		docs, _, err := readInput(t, Options{}, converting(t, c.name, c.flag), c.data)
		if err != nil || summary(docs) != c.want || docs[0].Type != c.fileType {
			t.Errorf("%s: got %+v, %v; want %s of type %s", c.name, docs, err, c.want, c.fileType)
		}
	}
}

func TestFormFeedsFromAConverterArePages(t *testing.T) {
	docs, _, err := readInput(t, Options{}, converting(t, "a.png", `png=printf 'one\n\f\ftwo\n\f'`), png)
	if must(t, err); string(docs[0].Text) != "one\n\ntwo" || !slices.Equal(docs[0].Pages, []int{0, 5, 5}) {
		t.Errorf("got %q with pages at %v", docs[0].Text, docs[0].Pages)
	}
}

func TestAConvertersFaultsAreNamed(t *testing.T) {
	for flag, want := range map[string]string{
		"png=sh -c 'echo bad picture >&2; exit 1'": "the converter for png (sh) ended with exit status 1: bad picture",
		"png=yes": "the converter for png (yes) prints more than",
		"png=cat": "printed no text, but image",
	} {
		docs, _, err := readInput(t, Options{MaxObjectSize: 1e6}, converting(t, "a.png", flag), png)
		if _ = wantFailed(t, err, want); len(docs) > 0 {
			t.Errorf("%s: emitted %d documents", flag, len(docs))
		}
	}
	_, _, err := readInput(t, Options{}, converting(t, "a.png", "png=true"), png)
	if skipped, ok := errors.AsType[*Skipped](err); !ok || *skipped != (Skipped{reasonNoText, "png"}) {
		t.Errorf("a picture without text gave %v", err)
	}
}

func TestAConverterThatHangsIsStoppedByName(t *testing.T) {
	_, _, err := readInput(t, Options{MaxExtractTime: 100 * time.Millisecond}, converting(t, "a.png", "png=sleep 3600"), png)
	if !errors.Is(err, ErrTooSlow) || !strings.Contains(err.Error(), "the converter for png (sleep) was stopped") {
		t.Errorf("got %v", err)
	}
}

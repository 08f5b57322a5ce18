package extract

import (
	"errors"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func TestWhatAnObjectUnpacksToIsReservedBeforeItIsAllocated(t *testing.T) {
	const size = 20_000_000
	text := strings.Repeat("word ", size/5)
	var longWindow strings.Builder
	w, err := zstd.NewWriter(&longWindow, zstd.WithWindowSize(32<<20), zstd.WithEncoderConcurrency(1))
	must(t, err)
	_, err = w.Write([]byte(text[:500_000]))
	must(t, errors.Join(err, w.Close()))
	mail := func(name, data string) string { return envelope + multipart("mixed", attachment(name, data)) }

	for name, data := range map[string]string{
		"a.txt":      text,
		"a.gz":       gzipped(t, text),
		"a.zst":      zstded(t, text),
		"window.zst": longWindow.String(),
		"a.docx":     docx(t, "<w:t>"+text+"</w:t>"),
		"a.epub":     epub(t, "OPS/one.xhtml", text),
		"a.odt":      zipOf(t, "mimetype", "application/vnd.oasis.opendocument.text", "content.xml", "<p>"+text+"</p>"),
		"a.pdf":      "%PDF-1.4",
		"gz.eml":     mail("a.gz", gzipped(t, text)),
		"docx.eml":   mail("a.docx", docx(t, "<w:t>"+text+"</w:t>")),
	} {
		for _, stated := range []int64{int64(len(data)), -1} {
			full, e := errors.New("the budget is full"), newExtractor(t, Options{})
			in := Input{Name: name, Content: strings.NewReader(data), Size: stated, Reserve: func(total int64) error {
				if total > size/4 {
					return full
				}
				return nil
			}}
			allocated := allocatedBy(func() { err = e.Read(t.Context(), in, discard) })
			if !errors.Is(err, full) || allocated > size*3/4 {
				t.Errorf("%s of size %d: got %v after allocating %d MB", name, stated, err, allocated/1e6)
			}
		}
	}
}

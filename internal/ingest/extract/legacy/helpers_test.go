package legacy_test

import (
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/content/contenttest"
	"github.com/termflow/termflow/internal/ingest/extract/legacy"
	"github.com/termflow/termflow/internal/ingest/extract/ole/oletest"
)

var le = binary.LittleEndian

type (
	streams = map[string][]byte
	reader  = func([]byte, content.Host) (content.Content, error)

	u8   uint8
	u32  uint32
	wide string // in UTF-16
)

// pack writes fields in a row. A plain int takes two bytes.
func pack(fields ...any) []byte {
	var data []byte
	for _, field := range fields {
		switch f := field.(type) {
		case u8:
			data = append(data, byte(f))
		case int:
			data = le.AppendUint16(data, uint16(f))
		case u32:
			data = le.AppendUint32(data, uint32(f))
		case float64:
			data = le.AppendUint64(data, math.Float64bits(f))
		case string:
			data = append(data, f...)
		case wide:
			data = append(data, oletest.UTF16(string(f))...)
		case []byte:
			data = append(data, f...)
		default:
			panic(field)
		}
	}
	return data
}

func zeros(n int) []byte { return make([]byte, n) }

// with adds more streams, each below the given path.
func with(s streams, path string, more streams) streams {
	s = maps.Clone(s)
	for name, data := range more {
		s[path+name] = data
	}
	return s
}

func readXLS(data []byte, host content.Host) (content.Content, error) {
	book, err := legacy.XLS(data, host)
	if err != nil {
		return content.Content{}, err
	}
	return book.Content(host.Spend)
}

// wantText also checks which parts are reported as lost.
func wantText(t *testing.T, read reader, s streams, want string, lost ...string) content.Content {
	t.Helper()
	host := &contenttest.Host{}
	c, err := read(oletest.File(s), host)
	if got := contenttest.Marked(t, c); err != nil || got != want || !slices.Equal(host.Lost, lost) {
		t.Errorf("got %q, %v, lost %q\nwant %q, lost %q", got, err, host.Lost, want, lost)
	}
	return c
}

func wantError(t *testing.T, read reader, s streams, want error) {
	t.Helper()
	if _, err := read(oletest.File(s), &contenttest.Host{}); !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func wantDamage(t *testing.T, read reader, s streams, want string) {
	t.Helper()
	_, err := read(oletest.File(s), &contenttest.Host{})
	if _, ok := errors.AsType[*content.DamageError](err); !ok || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want damage: %s", err, want)
	}
}

// fuzz changes the named streams and not the container, whose damage would hide theirs.
func fuzz(f *testing.F, read reader, names [3]string, seeds ...streams) {
	f.Helper()
	for _, s := range seeds {
		f.Add(s[names[0]], s[names[1]], s[names[2]])
	}
	f.Fuzz(func(t *testing.T, a, b, c []byte) {
		got, err := read(oletest.File(streams{names[0]: a, names[1]: b, names[2]: c}), &contenttest.Host{})
		if errors.Is(err, contenttest.ErrTooSlow) {
			t.Fatal(err)
		}
		contenttest.Marked(t, got)
	})
}

// node is a record of a drawing or a presentation.
func node(kind, instance int, fields ...any) []byte {
	body := pack(fields...)
	return pack(instance<<4, kind, u32(len(body)), body)
}

// wordArt is a shape made of text, with another long property before that.
func wordArt(text string) []byte {
	chars := pack(wide(text), 0)
	return node(0xF004, 0, node(0xF00B, 2, 0x8085, u32(2), 0xC0C0, u32(len(chars)), 7, chars))
}

func drawing(shapes ...any) []byte { return node(0xF002, 0, node(0xF003, 0, shapes...)) }

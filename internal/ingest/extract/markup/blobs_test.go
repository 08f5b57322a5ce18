package markup

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func randomBytes(seed byte, n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func base64Of(n int) string { return base64.StdEncoding.EncodeToString(randomBytes(1, n)) }

func hexOf(n int) string { return hex.EncodeToString(randomBytes(1, n)) }

func wrapped(text string, width int, lineBreak string) string {
	return string(bytes.Join(slices.Collect(slices.Chunk([]byte(text), width)), []byte(lineBreak)))
}

func uuencode(data []byte, zero string) string {
	var alphabet []byte
	for c := range byte(64) {
		alphabet = append(alphabet, ' '+c)
	}
	var out strings.Builder
	for line := range slices.Chunk(data, 45) {
		out.WriteByte(' ' + byte(len(line)))
		whole := slices.Concat(line, make([]byte, (3-len(line)%3)%3))
		out.WriteString(strings.ReplaceAll(base64.NewEncoding(string(alphabet)).WithPadding(base64.NoPadding).EncodeToString(whole), " ", zero) + "\n")
	}
	return out.String()
}

func blobExamples() map[string]struct{ text, want string } {
	sparse := make([]byte, 900)
	for i := 0; i < len(sparse); i += 16 {
		sparse[i] = byte(i * 7 / 16)
	}
	prose := []byte(strings.Repeat("The plums ripen late in the orchard. ", 9))
	return map[string]struct{ text, want string }{
		"one run":          {"key " + base64Of(300) + " ends", "key ends"},
		"two":              {"a " + base64Of(100) + " b " + base64Of(200) + " c", "a b c"},
		"assigned":         {"KEY=" + base64Of(100) + ";", "KEY= ;"},
		"for URLs":         {"a " + base64.RawURLEncoding.EncodeToString(randomBytes(2, 200)) + " b", "a b"},
		"of prose":         {"a " + base64.StdEncoding.EncodeToString(prose) + " b", "a b"},
		"of zeros":         {"a\n" + wrapped(base64.StdEncoding.EncodeToString(sparse), 76, "\n") + "\n\nb", "a b"},
		"between Chinese":  {"图片" + base64Of(100) + "结束", "图片 结束"},
		"data URI":         {"url(data:image/gif;base64,R0lGODlhAQABAAAAACw=) b", "url( ) b"},
		"after a URL":      {`{"a":"http://x/y","b":"` + base64Of(99) + `"}`, `{"a":"http://x/y","b":" "}`},
		"PEM":              {"-----BEGIN X-----\n" + wrapped(base64Of(500), 64, "\n") + "\n-----END X-----", "-----BEGIN X----- -----END X-----"},
		"PEM in a string":  {`"BEGIN\n` + wrapped(base64Of(500), 64, `\n`) + `\nEND"`, `"BEGIN\n \nEND"`},
		"PGP":              {"a\n\n" + wrapped(base64Of(501), 64, "\n") + "\n=njUN\nb", "a b"},
		"MIME":             {"a\r\n\r\n" + wrapped(base64Of(1000), 76, "\r\n") + "\r\nb", "a b"},
		"quoted":           {"> " + wrapped(base64Of(400), 76, "\n> ") + "\n> b", "> > b"},
		"lines run on":     {"a " + wrapped(base64Of(400), 76, " ") + " b", "a b"},
		"a word after":     {wrapped(base64Of(57*3), 76, "\n") + "\nBest\nAnn", "Best Ann"},
		"hex":              {"a 0x" + hexOf(100) + " b", "a b"},
		"wrapped hex":      {"a\n" + wrapped(hexOf(200), 60, "\n") + "\nb", "a b"},
		"uuencode":         {"begin 644 a.bin\n" + uuencode(randomBytes(3, 400), "`") + "`\nend", "begin 644 a.bin ` end"},
		"uuencode, pasted": {"a\n" + strings.ReplaceAll(uuencode(randomBytes(3, 400), "`"), "\n", "  \r\n") + "b", "a b"},
		"uuencode, spaces": {"begin 644 a.bin\n" + uuencode(randomBytes(4, 900), " ") + " \nend", "begin 644 a.bin end"},
	}
}

func TestDropBlobs(t *testing.T) {
	for name, e := range blobExamples() {
		if got := strings.Join(strings.Fields(string(DropBlobs([]byte(e.text)))), " "); got != e.want {
			t.Errorf("%s: got %.200q, want %q", name, got, e.want)
		}
	}
}

func TestWrappedBase64OfAnyLengthLeavesAtMostAWord(t *testing.T) {
	for size := 120; size < 400; size++ {
		blob := wrapped(base64.StdEncoding.EncodeToString(randomBytes(byte(size), size)), 76, "\n")
		if left := bytes.TrimSpace(DropBlobs([]byte(blob))); len(left) > 16 {
			t.Errorf("%d bytes leave %q", size, left)
		}
	}
}

var notBlobs = []string{
	strings.Repeat("The plums ripen late in the orchard. ", 20),
	strings.Repeat("李子在果园里成熟得很晚", 20),
	strings.Repeat("พลัมสุกช้าในสวน", 20),
	"Donaudampfschifffahrtselektrizitaetenhauptbetriebswerkbauunterbeamtengesellschaft",
	"https://example.org/d/1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs74OgvE2upms/edit?token=" + base64Of(90),
	"/home/ann/Drive/1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs74OgvE2upms1BxiMVs0XRA5nFMdKvBdBZ/a.pdf",
	"/sys/devices/pci0000/0000/usb1/1-1/i2c-7/PNP0A08/LNXSYBUS/INT33C3/iio/device0/in_accel_x_raw",
	"/var/lib/docker/overlay2/" + hexOf(32) + "/merged",
	"InternalFrameInternalFrameTitlePaneInternalFrameTitlePaneMaximizeButtonWindowNotFocusedState2",
	"_ZNSt3__1plIcNS_11char_traitsIcEENS_9allocatorIcEEEENS_12basic_stringIT_T0_T1_EERKS9_SB_",
	"TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256_AND_AES_256_GCM_SHA384_V2_X25519",
	"data:李子在果园里;base64,abcdefghijklmnopqrstuvwxyzabcdefgh",
	"sha512 " + hexOf(64),
	wrapped(hexOf(32*5), 64, "\n"),
	wrapped(hexOf(20*9), 40, "\n"),
	">chr1\n" + wrapped(strings.Repeat("GATTACAAAAAAAAAcgtaCCGNNa", 40), 60, "\n"),
	strings.Repeat("MKTAYIAKQRQISFVKSHFSRQLEERLGLIEVQAPILSRVGDGTQDNLSGAEKAVQVKVKA\n", 4),
	strings.Repeat("plum\nquince\nMedlar2\n", 50),
	"3." + strings.Repeat("14159265358979323846", 20),
	strings.Repeat("-", 200) + "\n" + strings.Repeat("+----", 40),
}

func TestDropBlobsKeepsWhatIsNoBlob(t *testing.T) {
	for _, text := range notBlobs {
		data := []byte(text)
		var got []byte
		if allocations := testing.AllocsPerRun(1, func() { got = DropBlobs(data) }); string(got) != text || allocations > 0 {
			t.Errorf("%.100q became %.100q, with %v allocations", text, got, allocations)
		}
	}
}

func FuzzDropBlobs(f *testing.F) {
	for _, e := range blobExamples() {
		f.Add(e.text)
	}
	for _, text := range notBlobs {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := DropBlobs([]byte(text))
		if len(got) > len(text) || utf8.ValidString(text) && !utf8.Valid(got) {
			t.Fatalf("got %q", got)
		}
		// But for spaces, the result is the text with some ASCII left out.
		rest := got
		for _, c := range []byte(text) {
			rest = bytes.TrimLeft(rest, " ")
			if len(rest) > 0 && rest[0] == c {
				rest = rest[1:]
			} else if c >= utf8.RuneSelf {
				t.Fatalf("%q lacks a character", got)
			}
		}
		if len(bytes.TrimLeft(rest, " ")) > 0 {
			t.Fatalf("%q is new", rest)
		}
	})
}

func BenchmarkDropBlobs(b *testing.B) {
	words := strings.Fields("the page cache keeps contents of files in memory, so that reading them again is cheap. implementation")
	var text []byte
	for _, n := range randomBytes(1, 200_000) {
		text = append(append(text, words[int(n)%len(words)]...), ' ')
	}
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		DropBlobs(text)
	}
}

package charset

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestUndeclaredEncodingsAreRecognised(t *testing.T) {
	for text, encodings := range map[string]string{
		"café": "windows-1252 utf-16le utf-16be",
		"It’s “fine” – £5, 3 × 4 ± ½ ÷ ¼ …":  "windows-1252",
		"Zoë met Søren for crème and piñata": "latin1",
		"Er sagte „groß“ und aß Äpfel":       "windows-1252",
		"¿Qué pasó, señor? ¡Añádelo!":        "latin1",
		"Não há informações à mão":           "latin1",
		"Það er þægilegt að lesa nýja bók":   "latin1",
		"Съешь ещё этих мягких булок":        "windows-1251 koi8-r ibm866 iso-8859-5 utf-16le utf-16be",
		"ОТЧЕТ О ПРОДАЖАХ ЗА СЕНТЯБРЬ":       "windows-1251 koi8-r",
		"Київ є столицею України":            "windows-1251 koi8-u",
		"Zażółć gęślą jaźń, proszę państwa":  "windows-1250 iso-8859-2",
		"Příliš žluťoučký kůň úpěl ďábelské": "windows-1250 iso-8859-2",
		"Işığı açtığında çalışmaya başladı":  "windows-1254",
		"Το βιβλίο είναι πάνω στο τραπέζι":   "windows-1253",
		"הספר נמצא על השולחן ליד החלון":      "windows-1255",
		"الكتاب على الطاولة في الغرفة":       "windows-1256",
		"今日は天気がいいので、散歩に行きます。\n明日も。\n":        "shift_jis euc-jp iso-2022-jp utf-16le",
		"我们今天在这里学习新的方法。":                     "gbk",
		"我們今天在這裡學習新的方法。":                     "big5",
		"오늘은 날씨가 좋아서 산책을 합니다":                "euc-kr utf-16be",
	} {
		for name := range strings.FieldsSeq(encodings) {
			data, err := Lookup(name).NewEncoder().Bytes([]byte(text))
			if err != nil {
				t.Fatal(name, err)
			}
			if !IsText(data) {
				t.Errorf("%q in %s is not taken for text", text, name)
			}
			if got := string(Decode(data, "", nil)); got != text {
				t.Errorf("%s: got %q, want %q", name, got, text)
			}
		}
	}
}

func TestDecode(t *testing.T) {
	for _, c := range []struct{ name, data, declared, want string }{
		{"line ends", "a\r\nb\rc\r\r\nd\r", "", "a\nb\nc\nd\n"},
		{"joined files", "\uFEFFa\n\uFEFFb", "", "a\nb"},
		{"colours and padding", "\x1b[1;31mred\x1b[0m\x00x", "", "red x"},
		{"UTF-16 mark", "\xfe\xff\x4e\x2d", "", "中"},
		{"UTF-32 mark", "\xff\xfe\x00\x00a\x00\x00\x00", "", "a"},
		{"one stray byte", "Привет \x97 мир", "", "Привет — мир"},
		{"two sources", "café\ncaf\xe9\nna\xefve", "", "café\ncafé\nnaïve"},
		{"late accent", strings.Repeat("plain ", 5000) + "caf\xe9", "", strings.Repeat("plain ", 5000) + "café"},
		{"declared", "\xe8", "Latin-2", "č"},
		{"wrongly declared UTF-8", "caf\xe9", "utf-8", "café"},
		{"wrongly declared UTF-16", "caf\xe9", "utf-16", "café"},
		{"wrongly declared Latin-1", "café", "iso-8859-1", "café"},
	} {
		if got := string(Decode([]byte(c.data), c.declared, nil)); got != c.want {
			t.Errorf("%s: got %.60q, want %.60q", c.name, got, c.want)
		}
	}
}

func TestIsText(t *testing.T) {
	for data, want := range map[string]bool{
		"": true, "a line with a stray NUL\x00\n": true, "padded\n" + strings.Repeat("\x00", 500): true, "b\bbo\bo\f": true,
		"\x00\x00\x00\x00": false, "\x00\x01\x02abc": false, "\x00\x00\x01\x00" + strings.Repeat("d\x00\x93\x01", 500): false,
		"\x01\x00\x00\x00\x02\x00\x00\x00": false,
	} {
		if IsText([]byte(data)) != want {
			t.Errorf("IsText(%.40q) = %v", data, !want)
		}
	}
	random, data := rand.NewChaCha8([32]byte{}), make([]byte, 256)
	for range 1000 {
		if _, _ = random.Read(data); IsText(data) {
			t.Fatalf("random bytes %q are taken for text", data)
		}
	}
}

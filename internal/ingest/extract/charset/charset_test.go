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
		"Съешь ещё этих мягких булок":        "koi8-r ibm866 iso-8859-5",
		"Київ є столицею України":            "windows-1251",
		"Το βιβλίο είναι πάνω στο τραπέζι":   "windows-1253",
		"הספר נמצא על השולחן ליד החלון":      "windows-1255",
		"今日は天気がいいので、散歩に行きます。\n明日も。\n":        "shift_jis euc-jp",
		"我们今天在这里学习新的方法。":                     "gbk",
		"我們今天在這裡學習新的方法。":                     "big5",
		"오늘은 날씨가 좋아서 산책을 합니다":                "euc-kr",
	} {
		for name := range strings.FieldsSeq(encodings) {
			data := encoded(t, name, text)
			if !IsText(data) {
				t.Errorf("%q in %s is not taken for text", text, name)
			}
			got, guessed, err := Decode(data, "", "")
			if isUnicode := strings.HasPrefix(name, "utf-"); err != nil || string(got) != text || isUnicode != (guessed == "") {
				t.Errorf("%s: got %q, guessed as %q, %v; want %q", name, got, guessed, err, text)
			}
		}
	}
}

func encoded(t *testing.T, name, text string) []byte {
	t.Helper()
	data, err := Lookup(name).NewEncoder().Bytes([]byte(text))
	if err != nil {
		t.Fatal(name, err)
	}
	return data
}

func TestWhatTheDetectorMisreadsIsCalledAGuessAndCanBeNamed(t *testing.T) {
	for text, encodings := range map[string]string{
		"Съешь ещё этих мягких булок":        "windows-1251",
		"ОТЧЕТ О ПРОДАЖАХ ЗА СЕНТЯБРЬ":       "windows-1251 koi8-r",
		"Київ є столицею України":            "koi8-u",
		"Zażółć gęślą jaźń, proszę państwa":  "windows-1250 iso-8859-2",
		"Příliš žluťoučký kůň úpěl ďábelské": "windows-1250 iso-8859-2",
		"Işığı açtığında çalışmaya başladı":  "windows-1254",
		"الكتاب على الطاولة في الغرفة":       "windows-1256",
	} {
		for name := range strings.FieldsSeq(encodings) {
			if got, guessed, err := Decode(encoded(t, name, text), "", ""); guessed == "" && err == nil {
				t.Errorf("%s: got %q without a word of the guess", name, got)
			}
			if got, guessed, err := Decode(encoded(t, name, text), "", name); string(got) != text || guessed != "" || err != nil {
				t.Errorf("%s by name: got %q, guessed as %q, %v", name, got, guessed, err)
			}
		}
	}
}

func TestDecode(t *testing.T) {
	plain := strings.Repeat("plain ", 50_000)
	for _, c := range []struct {
		name, data, declared, chosen, want string
		guess                              bool
	}{
		{name: "line ends", data: "a\r\nb\rc\r\r\nd\r", want: "a\nb\nc\nd\n"},
		{name: "joined files", data: "\uFEFFa\n\uFEFFb", want: "a\nb"},
		{name: "colours and padding", data: "\x1b[1;31mred\x1b[0m\x00x", want: "red x"},
		{name: "UTF-16 mark", data: "\xfe\xff\x4e\x2d", chosen: "koi8-r", want: "中"},
		{name: "UTF-32 mark", data: "\xff\xfe\x00\x00a\x00\x00\x00", want: "a"},
		{name: "a stray byte in UTF-8", data: "Привет \x97 мир", chosen: "utf-8", want: "Привет \uFFFD мир"},
		{name: "late accent", data: plain + "caf\xe9", want: plain + "café", guess: true},
		{name: "declared", data: "\xe8", declared: "Latin-2", chosen: "koi8-r", want: "č"},
		{name: "declared by an alias", data: "\xdf\xed\xe2\xe0\xf0\xfc", declared: "MacCyrillic", want: "январь"},
		{name: "seven bits, declared", data: "\x1b$BF|K\\\x1b(B", declared: "iso-2022-jp", want: "日本"},
		{name: "seven bits, chosen", data: "\x1b$BF|K\\\x1b(B", chosen: "iso-2022-jp", want: "日本"},
		{name: "wrongly declared seven bits", data: "日本", declared: "iso-2022-jp", want: "日本"},
		{name: "wrongly declared UTF-8", data: "caf\xe9", declared: "utf-8", want: "café", guess: true},
		{name: "wrongly declared UTF-16", data: "caf\xe9", declared: "utf-16", want: "café", guess: true},
		{name: "wrongly declared Latin-1", data: "café", declared: "iso-8859-1", want: "café"},
	} {
		got, guessed, err := Decode([]byte(c.data), c.declared, c.chosen)
		if err != nil || string(got) != c.want || c.guess != (guessed != "") {
			t.Errorf("%s: got %.60q, guessed as %q, %v; want %.60q", c.name, got, guessed, err, c.want)
		}
	}
}

func TestValidUTF8StaysAsItIs(t *testing.T) {
	pieces := []string{"a", " ", "\n", "é", "Ã©", "ß“", "я", "中", "~{", "$B", "\uFFFD", "👩"}
	random := rand.New(rand.NewPCG(1, 0))
	for range 2000 {
		var text strings.Builder
		for range random.IntN(12) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		if got, guessed, err := Decode([]byte(text.String()), "shift_jis", "utf-16le"); string(got) != text.String() || guessed != "" || err != nil {
			t.Fatalf("%q: got %q, guessed as %q, %v", text.String(), got, guessed, err)
		}
	}
}

func TestLookupKnowsTheNamesOfWindowsAndPython(t *testing.T) {
	for name := range strings.FieldsSeq("cp1250 cp437 cp932 cp936 cp949 cp950 latin_1 ISO_8859-2 mac_roman euc_jp utf-16-le utf_8") {
		if Lookup(name) == nil {
			t.Errorf("%s is unknown", name)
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

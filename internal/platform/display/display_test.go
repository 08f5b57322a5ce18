package display

import (
	"strings"
	"testing"
)

func TestVisible(t *testing.T) {
	for text, want := range map[string]string{
		"plain \\ \"é\" 👩\u200d💻 \ufffd": "plain \\ \"é\" 👩\u200d💻 \ufffd",
		"a\nb\r\t\x00\x7f":               `a\nb\r\t\x00\x7f`,
		"\u009b31m\u202egpj.exe\u2066":   `\u009b31m\u202egpj.exe\u2066`,
		"caf\xe9":                        `caf\xe9`,
	} {
		if got := Visible(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNumbersForPeople(t *testing.T) {
	got := strings.Join([]string{Bytes(0), Bytes(35_400_000), Bytes(-2000), Count(1234567), Plural(1, "file"), Plural(1200, "file")}, "|")
	if want := "0 B|35 MB|-2.0 kB|1,234,567|1 file|1,200 files"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

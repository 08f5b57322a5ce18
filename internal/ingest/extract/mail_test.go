package extract

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"
)

const envelope = "From: a@example.org\nDate: Tue, 2 Jan 2024 10:00:00 +0100\n"

func multipart(kind string, parts ...string) string {
	return "Content-Type: multipart/" + kind + "; boundary=" + kind + "\n\nThis is a multi-part message in MIME format.\n--" + kind + "\n" +
		strings.Join(parts, "\n--"+kind+"\n") + "\n--" + kind + "--\n"
}

func attachment(name, data string) string {
	return "Content-Type: application/octet-stream\nContent-Disposition: attachment; filename=" + name +
		"\nContent-Transfer-Encoding: base64\n\n" + base64.StdEncoding.EncodeToString([]byte(data))
}

func TestMail(t *testing.T) {
	const html = "Content-Type: text/html\n\n<p>rich</p>"
	for name, c := range map[string]struct{ rest, title, text string }{
		"plain": {"Subject: Hello\n world\n\nbody", "Hello world", "Hello world body"},
		"encoded": {
			"Subject: =?koi8-r?B?8NLJ18XU?=\nContent-Type: text/plain; charset=iso-8859-2\nContent-Transfer-Encoding: quoted-printable\n\n=E8a=\ns",
			"Привет", "Привет čas",
		},
		"japanese":        {"Content-Type: text/plain; charset=iso-2022-jp\n\n" + encoded(t, "iso-2022-jp", "日本語"), "", "日本語"},
		"unknown charset": {"Content-Type: text/plain; charset=unknown-8bit\n\ncaf\xe9", "", "café"},
		"alternatives":    {multipart("alternative", "\nplain", html), "", "plain"},
		"blank first":     {multipart("alternative", "\n ", html), "", "rich"},
		"attachments": {
			multipart("mixed", multipart("alternative", html), attachment("a.png", png), attachment("a.docx", docx(t, "<w:t>attached</w:t>")),
				"Content-Type: application/pgp-signature\n\nsignature"),
			"", "rich attached",
		},
	} {
		for _, data := range []string{envelope + c.rest, strings.ReplaceAll(envelope+c.rest, "\n", "\r\n")} {
			doc := extractOne(t, "1704186000.M1P2", data)
			if doc.Title != c.title || words(doc.Text) != c.text || !doc.Time.Equal(time.Date(2024, 1, 2, 9, 0, 0, 0, time.UTC)) {
				t.Errorf("%s: got %q, %q, %v; want %q, %q", name, doc.Title, words(doc.Text), doc.Time, c.title, c.text)
			}
		}
	}
}

func TestMailIsRecognisedByHeadersLongerThanTheHead(t *testing.T) {
	data := envelope + strings.Repeat("Received: from one relay\n\tby the next\n", 500) + "Subject: Hello\n\nbody"
	if got := words(extractOne(t, "message", data).Text); got != "Hello body" {
		t.Errorf("got %.60q", got)
	}
}

func TestAMemoIsNotMail(t *testing.T) {
	const memo = "From: the kitchen\nSubject: soup\n\nIt is ready.\n"
	if got := extractOne(t, "memo.txt", memo).Text; string(got) != memo {
		t.Errorf("got %q", got)
	}
}

func TestMailCountsWithoutItsBadAttachment(t *testing.T) {
	docs, err := extractAll(t, Options{}, "a.eml", envelope+multipart("mixed", attachment("cut.docx", docx(t, "")[:80]), "\nbody"))
	if !wantFailed(t, err, `attachment "cut.docx": corrupt DOCX`).Partial || len(docs) != 1 || words(docs[0].Text) != "body" {
		t.Errorf("got %v, want the body and a partial failure", docs)
	}
}

func TestMailWithoutItsClosingBoundaryIsRead(t *testing.T) {
	if doc := extractOne(t, "a.eml", strings.TrimSuffix(envelope+multipart("mixed", "\nbody"), "--mixed--\n")); words(doc.Text) != "body" {
		t.Errorf("got %q", doc.Text)
	}
}

func TestMailboxIsACollection(t *testing.T) {
	const start = "From a@example.org Tue Jan  2 10:00:00 2024\n" + envelope
	docs, err := extractAll(t, Options{}, "inbox", start+"Message-ID: <1@example.org>\n\none\n\nFrom here on\nit rains\n\n"+
		start+"Message-ID: <1@example.org>\n\ntwo\n\n"+start+"Content-Type: application/pgp-encrypted\n\nx\n\n"+start+"\nfour\n")
	if got, want := summary(docs), "1@example.org=one From here on it rains|2=two|4=four"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	_ = wantFailed(t, err, "message 3", "encrypted")
}

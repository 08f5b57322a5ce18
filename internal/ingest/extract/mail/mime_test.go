package mail_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/content/contenttest"
	"github.com/termflow/termflow/internal/ingest/extract/mail"
)

const (
	sender   = "From: ann@example.org\n"
	html     = "Content-Type: text/html\n\n"
	inBase64 = "Content-Transfer-Encoding: base64\n\n"
	inQP     = "Content-Transfer-Encoding: quoted-printable\n\n"
	mixed    = "Content-Type: multipart/mixed; boundary=b\n\n"
	lostBody = "part of the body: its base64 is damaged or cut off"
)

func multipart(kind string, parts ...string) string {
	return "Content-Type: multipart/" + kind + "; boundary=" + kind + "\n\nThis is a multi-part message in MIME format.\n--" + kind + "\n" +
		strings.Join(parts, "\n--"+kind+"\n") + "\n--" + kind + "--\n"
}

func b64(data string) string { return base64.StdEncoding.EncodeToString([]byte(data)) }

func attachment(parameters, data string) string {
	return "Content-Type: application/octet-stream\nContent-Disposition: attachment; " + parameters + "\n" + inBase64 + b64(data)
}

func read(t *testing.T, message string) (content.Content, *contenttest.Host) {
	t.Helper()
	host := &contenttest.Host{}
	doc, err := mail.MIME([]byte(message), host)
	if err != nil {
		t.Fatalf("%v in %q", err, message)
	}
	return doc, host
}

// words returns a text with its marks, and single spaces.
func words(t *testing.T, doc content.Content) string {
	t.Helper()
	return strings.Join(strings.Fields(contenttest.Marked(t, doc)), " ")
}

// signedData wraps a part as S/MIME does, with open lengths and in two pieces.
func signedData(part string) string {
	const pkcs7 = "\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07"
	return "\x30\x80" + pkcs7 + "\x02\xa0\x80\x30\x80\x02\x01\x01\x31\x00\x30\x80" + pkcs7 + "\x01\xa0\x80\x24\x80" +
		"\x04\x03" + part[:3] + "\x04\x82\x00" + string([]byte{byte(len(part) - 3)}) + part[3:] + "\x00\x00\x00\x00\x04\x03sig"
}

func winmail(attributes ...string) string {
	return attachment("filename=winmail.dat", "\x78\x9F\x3E\x22\x01\x00"+strings.Join(attributes, ""))
}

func sized(data string) string { return string(le.AppendUint32(nil, uint32(len(data)))) + data }

func attribute(id, value string) string { return "\x01" + id + "\x06\x00" + sized(value) + "\x00\x00" }

var (
	fullLine = b64(strings.Repeat("plums ", 9) + "and")

	messages = map[string]struct{ source, want, lost string }{
		"no closing boundary":   {source: mixed + "--b\n\nplum\n--b\n\npear\n", want: "plum pear"},
		"wrong boundary":        {source: mixed + "--x\n\nplum\n--x\n\npear\n--x--\n", want: "plum pear"},
		"wrong and unclosed":    {source: mixed + "-----\n--x\n" + html + "<b>plum", want: "plum"},
		"no boundary named":     {source: "Content-Type: multipart/mixed\n\n--x\n\nplum\n--x--\n", want: "plum"},
		"no type named":         {source: "\n--x\n" + html + "<b>plum\n--x--\n", want: "plum"},
		"no parts":              {source: mixed + "plum\n", want: "plum"},
		"unquoted boundary":     {source: "Content-Type: multipart/mixed; boundary=--=_a/b\n\n----=_a/b \n\nplum", want: "plum"},
		"inner part unclosed":   {source: mixed + "--b\nContent-Type: multipart/mixed; boundary=bb\n\n--bb\n\nplum\n--b\n\npear\n--b--\n", want: "plum pear"},
		"one boundary for both": {source: mixed + "--b\n" + mixed + "--b\n\nplum\n--b--\n--b\n\npear\n--b--\nepilogue", want: "plum pear"},
		"text as preamble":      {source: mixed + "plum\n--b\n" + attachment("filename=a.pdf", "x"), want: "plum [a.pdf]"},
		"part without header":   {source: mixed + "--b\nNote: plum\n--b\n\npear\n--b--\n", want: "Note: plum pear"},
		"stray header line":     {source: "oops here\n" + html + "<b>plum", want: "plum"},
		"unfolded subject":      {source: "Subject: ripe\nplum\nTo: bo@example.org\n\npear", want: "ripe plum pear"},
		"unfolded parameter":    {source: "Content-Type: text/plain;\ncharset=koi8-r\n\n\xc4\xc1", want: "да"},
		"no blank line":         {source: "Subject: plum\nand pear\n\ntoo", want: "plum and pear too"},
		"repeated parameter":    {source: "Content-Type: text/plain; charset=koi8-r; charset=x; =\n\n\xc4\xc1", want: "да"},

		"base64 without padding": {source: inBase64 + "cGx1bSBhbmQgcGVhcg", want: "plum and pear"},
		"base64 padded by line":  {source: inBase64 + "cGx1bQ==\nIHBlYXI=\n", want: "plum pear"},
		"base64 with a footer":   {source: inBase64 + b64("plum") + "\n-- \nBest\nlist\n", want: "plum «-- Best list»"},
		"base64 that is not":     {source: inBase64 + "Hello\nplum and pear.\n", want: "Hello plum and pear."},
		"base64 with an insert":  {source: inBase64 + fullLine[:9] + "! " + fullLine[9:], want: strings.Repeat("plums ", 9) + "and"},
		"base64 with a bad line": {source: inBase64 + b64("plums ") + "\n[lost here]\n" + b64("and ripe pears"), want: "plums and ripe pears", lost: lostBody},
		"base64 with a bad byte": {source: inBase64 + fullLine[:75] + "*\n" + b64(" pear"), want: strings.Repeat("plums ", 9) + "an` pear", lost: lostBody},
		"base64 cut off":         {source: mixed + "--b\n" + inBase64 + "cGx1bSBhbmQgcGVhcn", want: "plum and pear", lost: lostBody},
		"broken image":           {source: multipart("mixed", "\nplum", "Content-Type: image/jpeg\n"+inBase64+fullLine+"A\n[removed]"), want: "plum"},
		"broken attachment": {
			source: multipart("mixed", "\nplum", attachment("filename=a.txt", "a ripe pear!")+"A"), want: "plum [a.txt]",
			lost: `part of attachment "a.txt": its base64 is damaged or cut off`,
		},
		"bad quoted-printable": {source: inQP + "a=ZZ = b\x01 pl= \num caf=c3=a9=", want: "a=ZZ = b\x01 plum café"},
		"unknown charset":      {source: "Content-Type: text/plain; charset=x-what\n\ncaf\xe9", want: "café"},
		"cut inside a letter":  {source: "Content-Type: text/plain; charset=UTF-8\n\ncafé th\xc3", want: "café th\uFFFD"},
		"charset in the HTML":  {source: html + "<meta charset=koi8-r>\xc4\xc1", want: "да"},

		"equal alternatives": {source: multipart("alternative", "\nplum", html+"pear"), want: "plum"},
		"blank alternative":  {source: multipart("alternative", "\n ", html+"pear"), want: "pear"},
		"empty HTML":         {source: multipart("alternative", "\nplum and pear", html+"<img>Logo"), want: "plum and pear"},
		"stub":               {source: multipart("alternative", "\nPlease view this message in an\nHTML capable reader.", html+"Plums."), want: "Plums."},
		"longer by links":    {source: multipart("alternative", "\nplum<https://example.org/a/long/way>", html+"plum pear"), want: "plum pear"},
		"longer by pictures": {source: multipart("alternative", "\n[image: Our logo] plum <https://example.org/>", html+"<img>plum"), want: "plum"},
		"other alternatives": {source: multipart("alternative", "\nplum", "Content-Type: text/enriched\n\n<bold>plum</bold>"), want: "plum"},
		"broken alternative": {source: multipart("alternative", "\nplum and pears", "Content-Type: text/html\n"+inBase64+"cGx1bSBhbmQgcGVhc"), want: "plum and pears"},
		"loser's attachment": {
			source: multipart("alternative", "\nplum pear", multipart("mixed", html+"plum", attachment("filename=a.pdf", "x"))), want: "plum pear [a.pdf]",
		},

		"attachment first": {source: multipart("mixed", attachment("filename=a.pdf", "x"), "\nplum"), want: "plum [a.pdf]"},
		"names": {
			source: multipart("mixed", attachment("filename*0*=iso-8859-2'cs'%E8a; filename*1=\"s.pdf\"", "x"),
				attachment(`filename="=?utf-8?q?caf=C3=A9?=.pdf"`, "x"), attachment("filename=my (new) file.pdf", "x"), attachment(`filename="a;\"b\".pdf"`, "x")),
			want: `[čas.pdf] [café.pdf] [my (new) file.pdf] [a;"b".pdf]`,
		},
		"attached message": {source: multipart("mixed", "Content-Type: message/rfc822\n\n"+sender), want: "[message.eml]"},
		"digest":           {source: multipart("digest", "\n"+sender), want: "[message.eml]"},
		"invitation":       {source: multipart("mixed", "\nplum", "Content-Type: text/calendar\n\nBEGIN:VCALENDAR"), want: "plum"},
		"winmail.dat": {
			source: multipart("mixed", "\nplum", winmail(attribute("\x03\x90", "\x01\x00\x00\x00\x02\x01\x09\x10\x01\x00\x00\x00"+sized(storedRTF("plum pear"))),
				attribute("\x10\x80", "a.pdf\x00"), attribute("\x0f\x80", "x"))),
			want: "plum pear [a.pdf]",
		},
		"winmail.dat cut short": {
			source: multipart("mixed", "\nplum", winmail(attribute("\x0f\x80", "a long file")[:12])), want: "plum",
			lost: `part of attachment "winmail.dat": it is cut short`,
		},

		"signed":        {source: multipart("signed", "\nplum", "Content-Type: application/pkcs7-signature\n\nx"), want: "plum"},
		"signed inside": {source: "Content-Type: application/x-pkcs7-mime\n" + inBase64 + b64(signedData(html+"<b>plum")), want: "plum"},
		"signed inline": {
			source: "\n-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n- -plum\n-----BEGIN PGP SIGNATURE-----\n\niQEz\n-----END PGP SIGNATURE-----\n", want: "-plum",
		},
		"partly encrypted": {source: multipart("mixed", "\nplum", multipart("encrypted", "\nx")), want: "plum", lost: "an encrypted part: needs a password"},
	}
)

func TestMessagesAsTheyAreSent(t *testing.T) {
	for name, c := range messages {
		for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
			doc, host := read(t, strings.ReplaceAll(sender+c.source, "\n", lineEnd))
			if got, lost := words(t, doc), strings.Join(host.Lost, "|"); got != c.want || lost != c.lost {
				t.Errorf("%s, %q: got %q, lost %q; want %q, lost %q", name, lineEnd, got, lost, c.want, c.lost)
			}
		}
	}
}

func TestAttachmentsReachTheHostUnchanged(t *testing.T) {
	const file = "\x00\xff\r\n--\n"
	_, host := read(t, sender+multipart("mixed", attachment("filename=a", file), "Content-Type: application/pdf; name=b\n\n"+file))
	if string(host.Embedded["a"]) != file || string(host.Embedded["b"]) != file {
		t.Errorf("got %q", host.Embedded)
	}
}

func TestFlowedText(t *testing.T) {
	for _, c := range []struct{ parameters, text, want string }{
		{"format=flowed; delsp=yes", "Donaudampf \nschifffahrt ist  \nda\nneu", "Donaudampfschifffahrt ist da\nneu"},
		{`Format="Flowed"`, "ripe \nplums\n From here \n >on\n >no quote", "ripe plums\nFrom here >on\n >no quote"},
		{"format=flowed; delsp=yes", "yes\n> Donau \n> dampf \n>> deep \nmine", "yes\n«> Donaudampf\n>> deep»\nmine"},
		{"format=flowed", "plums \n-- \nAnn", "plums \n«-- \nAnn»"},
		{"delsp=yes", "not \nflowed", "not \nflowed"},
	} {
		doc, _ := read(t, "Content-Type: text/plain; "+c.parameters+"\n\n"+c.text)
		if got := contenttest.Marked(t, doc); got != c.want {
			t.Errorf("%q: got %q, want %q", c.text, got, c.want)
		}
	}
}

func TestSubject(t *testing.T) {
	for subject, want := range map[string]string{
		"Hello\n\tworld":                                "Hello world",
		"Re: =?koi8-r?B?8NLJ18XU?= all":                 "Re: Привет all",
		"=?utf-8?Q?caf=C3?=\n =?UTF-8?B?qQ?=":           "café",
		"=?iso-8859-2*cs?q?=E8as_?= =?utf-8?q?=C3=A9?=": "čas é",
		"=?x-what?q?caf=E9?=":                           "café",
		"\xc4\xc1":                                      "да",

		"=?iso-2022-jp?B?GyRCRnwbKEI=?= =?iso-2022-jp?B?GyRCS1wbKEI=?=": "日本",
	} {
		doc, _ := read(t, "Subject: "+subject+"\nContent-Type: text/plain; charset=koi8-r\n\nbody")
		if doc.Title != want || string(doc.Text) != want+"\n\nbody" {
			t.Errorf("%q: got %q and %q, want %q", subject, doc.Title, doc.Text, want)
		}
	}
}

func TestSender(t *testing.T) {
	for from, want := range map[string]string{
		`"Marlowe, Ann \"A\"" <Ann@Example.ORG>`:  `Marlowe, Ann "A"|ann@example.org`,
		"=?utf-8?q?Ren=C3=A9e?= <r@example.org>":  "Renée|r@example.org",
		"ann@example.org (Ann)":                   "Ann|ann@example.org",
		"ann@example.org":                         "|ann@example.org",
		"Ann Marlowe":                             "Ann Marlowe|",
		`"bo@example.org" <ann@example.org>`:      "bo@example.org|ann@example.org",
		"=?utf-8?q?Ann_=3Cann=40example.org=3E?=": "Ann|ann@example.org",
	} {
		if doc, _ := read(t, "From: "+from+"\n\nbody"); doc.Author+"|"+doc.From != want {
			t.Errorf("%s: got %q and %q, want %q", from, doc.Author, doc.From, want)
		}
	}
}

func TestRecipients(t *testing.T) {
	for list, want := range map[string]string{
		`"Lee, Bo" <Bo@x.org>, cy@x.org (Cy, at c@y.org)`: "bo@x.org cy@x.org",
		"Lee, Bo <bo@x.org>; 'cy@x.org';; bo@x.org":       "bo@x.org cy@x.org",
		"<bo@x.org> <cy@x.org> o'neil@x.org di@x.org":     "bo@x.org cy@x.org o'neil@x.org di@x.org",
		`"Bo <bo@x.org, Cy <cy@x.org>`:                    "bo@x.org cy@x.org",
		"team: bo@x.org, cy@x.org;":                       "bo@x.org cy@x.org",
		"undisclosed-recipients:;":                        "",
	} {
		doc, _ := read(t, "To: "+list+"\nCC: "+list+"\n\nbody")
		if got := strings.Join(doc.To, " "); got != want || !slices.Equal(doc.To, doc.Cc) {
			t.Errorf("%s: got %q and %q, want %q", list, doc.To, doc.Cc, want)
		}
	}
}

func TestTime(t *testing.T) {
	for _, header := range []string{
		"Date: Wed, 6 Mar 2024 04:00:00 +0100",
		"Date: Tue, 05 Mar 2024 22:00:00 EST",
		"Date: Tue, 5 Mar 2024 19:00:00 -0800 (PST)",
		"Date: soon\nReceived: by a; Wed, 6 Mar 2024 03:00:00 +0000\nReceived: by b; Tue, 5 Mar 2024 03:00:00 +0000",
	} {
		if doc, _ := read(t, header+"\n\nbody"); !doc.Time.Equal(time.Date(2024, 3, 6, 3, 0, 0, 0, time.UTC)) {
			t.Errorf("%s: got %v", header, doc.Time)
		}
	}
}

func TestMessageID(t *testing.T) {
	for message, want := range map[string]string{
		"From ann Tue Jan  2 10:00:00 2024\nMessage-ID:\n <1@example.org> (added)\n\n": "1@example.org",
		"Message-Id: 2@example.org\n":     "2@example.org",
		sender + "\nMessage-ID: <3@body>": "",
	} {
		if got := mail.MessageID([]byte(message)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSavedPageIsNoMail(t *testing.T) {
	doc, host := read(t, "From: <Saved by Blink>\n"+multipart("related",
		html+"<title>Plums</title><p>ripe<p>&gt; 5 kg", "Content-Type: text/css\n\np{}", "Content-Type: text/xml\n\n<files/>"))
	if got := words(t, doc); !strings.HasSuffix(got, "ripe > 5 kg") || doc.Title != "Plums" || doc.Author != "" || host.Embedded != nil {
		t.Errorf("got %q, %+v, embedded %q", got, doc.Properties, host.Embedded)
	}
}

func TestEncryptedMail(t *testing.T) {
	for _, source := range []string{
		multipart("encrypted", "Content-Type: application/pgp-encrypted\n\nVersion: 1", "\nx"),
		multipart("mixed", multipart("encrypted", "\nx"), "\n______\nplums mailing list\nplums@example.org"),
		"Content-Type: application/pkcs7-mime; smime-type=enveloped-data\n" + inBase64 + "MIAG",
		"\n-----BEGIN PGP MESSAGE-----\n\nhQEM\n-----END PGP MESSAGE-----\n",
	} {
		if _, err := mail.MIME([]byte(sender+"Subject: Secret\n"+source), &contenttest.Host{}); !errors.Is(err, content.ErrEncrypted) {
			t.Errorf("got %v for %q", err, source)
		}
	}
}

func TestAttachmentsWithoutText(t *testing.T) {
	for hostErr, want := range map[error]error{nil: content.ErrNoText, contenttest.ErrTooLarge: contenttest.ErrTooLarge} {
		host := contenttest.Host{Read: func(string, []byte) (content.Content, error) { return content.Content{}, hostErr }}
		if _, err := mail.MIME([]byte(sender+attachment("filename=a.png", "x")), &host); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestDeepPartsAreLostAlone(t *testing.T) {
	deep := "\npear"
	for i := range 40 {
		deep = multipart(fmt.Sprint("level", i), deep)
	}
	doc, host := read(t, sender+multipart("mixed", "\nplum", deep))
	if string(doc.Text) != "plum" || !slices.Equal(host.Lost, []string{"part of the body: it is nested over 32 deep"}) {
		t.Errorf("got %q, lost %q", doc.Text, host.Lost)
	}
}

func wellFormed(t *testing.T, doc content.Content) {
	t.Helper()
	contenttest.Marked(t, doc)
	if fields := slices.Concat([]string{doc.Title, doc.Author, doc.From}, doc.To, doc.Cc); !utf8.ValidString(strings.Join(fields, " ")) {
		t.Errorf("not UTF-8: %q", fields)
	}
}

func FuzzMIME(f *testing.F) {
	for _, c := range messages {
		f.Add([]byte(sender + c.source))
	}
	for _, marked := range bodies {
		f.Add([]byte("Subject: Fwd: =?utf-8?q?a?=\nTo: Bo <bo@example.org>\n\n" + unmarked(marked)))
	}
	for _, c := range htmlBodies {
		f.Add([]byte(html + c.source))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		doc, _ := mail.MIME(slices.Clone(data), &contenttest.Host{})
		wellFormed(t, doc)
	})
}

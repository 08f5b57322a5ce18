package mail_test

import (
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/ingest/extract/content/contenttest"
)

const (
	outlookBlock = "From: Bo <bo@example.org>\nSent: Monday, March 4, 2024 10:00 AM\nTo: Ann\nSubject: Boiler"
	gmailLine    = "On Mon, Mar 4, 2024 at 10:00 AM Bo <bo@example.org> wrote:"
	disclaimer   = "This e-mail is confidential. If you are not the intended\nrecipient, please delete it."
)

// bodies have their asides marked.
var bodies = map[string]string{
	"quote":              "Friday.\n\n«" + gmailLine + "\n> When?\n>\n>> Soon.»",
	"inline replies":     "«Bo wrote:\n> When?»\nFriday.\n«> Who?»\n\nThe plumber.",
	"wrapped":            "Friday.\n«On Mon, Mar 4, 2024 at 10:00 AM Bo <\nbo@example.org>\nwrote:\n\n> When?»",
	"own line before it": "On Friday at 5 he comes\n«" + gmailLine + "\n> When?»",
	"German":             "Freitag.\n«Am 04.03.2024 um 10:00 schrieb Bo\n<bo@example.org>:\n> Wann?»",
	"French":             "Vendredi.\n«Le lun. 4 mars 2024 à 10:00, Bo a\nécrit :\n> Quand ?»",
	"Russian":            "Да.\n«пн, 4 мар. 2024 г. в 10:00, Bo <bo@example.org>:\n> Когда?»",
	"Chinese":            "好。\n«Bo 于2024年3月4日写道：\n> 何时»",
	"no quote marks":     "Friday.\n\n«" + gmailLine + "\n\nWhen?»",
	"original message":   "Friday.\n\n«-----Original Message-----\n" + outlookBlock + "\n\nWhen?»",
	"original, quoted":   "«-----Original Message-----\n" + outlookBlock + "\n\n> When?»\nFriday.",
	"header block":       "Friday.\n\n«________________\n" + outlookBlock + "\n\nWhen?»",
	"German block":       "Freitag.\n«*Von:* Bo\n*Gesendet:* Montag\n*An:* Ann;\nCy\n*Betreff:* Kessel\n\nWann?»",
	"French block":       "Oui.\n«De\u00a0: Bo\nEnvoyé\u00a0: lundi\nÀ\u00a0: Ann\nObjet\u00a0: Eau\nQuand ?»",
	"Japanese block":     "はい\n«差出人：Bo\n送信日時：月曜日\n件名：湯\nいつ»",

	"signature":          "Friday.\n«-- \nAnn\nPlumbing Ltd\n\n> When?»\nBring tools.",
	"device":             "Friday.\n\n«Sent from my iPhone»\n\nOr Monday.",
	"German device":      "Freitag.\n«Von meinem iPad gesendet»",
	"Outlook's":          "Friday.\n«Get Outlook for iOS<https://example.org/x>»",
	"list footer":        "Friday.\n«_______________\nplums mailing list\nplums@example.org»",
	"group footer":       "Friday.\n\n«You received this message because you are subscribed to Plums.»",
	"disclaimer":         "Friday.\n\n«" + disclaimer + "»\n\nOr Monday.",
	"only signature":     "«-- \nAnn»",
	"forward":            "FYI\n\n«---------- Forwarded message ---------\n" + outlookBlock + "»\n\nThe boiler leaks.\n«-- \nBo»",
	"quoted forward":     "«Begin forwarded message:\n\n> From: Bo\n> Subject: Boiler\n> Date: Monday»\n>\n> The boiler leaks.",
	"all of it quoted":   "FYI\n«> Begin forwarded message:\n>\n> From: Bo\n> Subject: Boiler\n> Date: Monday»\n>\n> The boiler leaks.",
	"reply to a forward": "Thanks.\n«Bo wrote:\n> Begin forwarded message:\n> The boiler leaks.»",
	"nothing but":        "«" + gmailLine + "»\n> The boiler leaks.",
	"forward's quote":    "«Begin forwarded message:»\n" + strings.Repeat("The boiler leaks. ", 20) + "\n«> When?»",
	"long comment":       strings.Repeat("The boiler leaks. ", 20) + "\n«Begin forwarded message:\n\nWhen?»",

	"journey":        "From: Berlin\nTo: Paris\nDate: 3 May\n\nBook it.",
	"reported words": "In 1905 Einstein wrote:\nLight is quick.",
	"a parcel":       "Sent from my office on Monday.",
	"sections":       "One\n--\n" + strings.Repeat("Two\n", 12) + "-----\nThree",
	"a secret":       "This message is confidential, so tell nobody.",
	"escaped From":   "It rains.\n>From here on, too.",
}

func unmarked(text string) string { return strings.NewReplacer("«", "", "»", "").Replace(text) }

func TestAsides(t *testing.T) {
	for name, want := range bodies {
		doc, _ := read(t, sender+"\n"+unmarked(want))
		if got := contenttest.Marked(t, doc); got != want {
			t.Errorf("%s:\n got %q\nwant %q", name, got, want)
		}
	}
}

func TestTheSubjectTellsAForwardFromAReply(t *testing.T) {
	for subject, want := range map[string]string{
		"FW: Boiler":         "See below.\n«" + outlookBlock + "»\n\nIt leaks.",
		"[plums] WG: Boiler": "See below.\n«" + outlookBlock + "»\n\nIt leaks.",
		"RE: FW: Boiler":     "See below.\n«" + outlookBlock + "\n\nIt leaks.»",
	} {
		doc, _ := read(t, "Subject: "+subject+"\n\n"+unmarked(want))
		if got := contenttest.Marked(t, doc); got != "«"+strings.Replace(subject, " Boiler", "» Boiler", 1)+"\n\n"+want {
			t.Errorf("%s: got %q", subject, got)
		}
	}
}

var htmlBodies = map[string]struct{ source, want string }{
	"inline replies": {
		`<div>On 4 Mar 2024, at 10:00, Bo wrote:</div><blockquote type=cite>When?</blockquote>Friday.<blockquote type=cite>Who?</blockquote>Cy.`,
		"«On 4 Mar 2024, at 10:00, Bo wrote: When?» Friday. «Who?» Cy.",
	},
	"Gmail": {
		`Friday.<div class=gmail_signature>Ann</div><div class=gmail_quote>On Mon, Mar 4, 2024 at 10:00 AM Bo wrote:<blockquote>When?</blockquote></div>Bye.`,
		"Friday. «Ann On Mon, Mar 4, 2024 at 10:00 AM Bo wrote: When?» Bye.",
	},
	"Outlook": {
		`<p>Friday.<hr><p><b>From:</b> Bo<br><b>Sent:</b> Monday<br><b>Subject:</b> Boiler<p>When?`,
		"Friday. «From: Bo Sent: Monday Subject: Boiler When?»",
	},
	"forward": {
		`FYI<div class=gmail_signature>Ann</div><div class=gmail_quote>---------- Forwarded message ---------<br>From: Bo<br>Date: Monday<br>Subject: Boiler<br>To: Ann<br><br>It leaks.</div>`,
		"FYI «Ann ---------- Forwarded message --------- From: Bo Date: Monday Subject: Boiler To: Ann» It leaks.",
	},
	"inside a line":     {`Friday. <span class=moz-signature>Ann</span> Bye.`, "Friday. «Ann» Bye."},
	"after a signature": {`Friday.<div class=gmail_signature>--<br>Ann</div>`, "Friday. «-- Ann»"},
}

func TestAsidesInHTML(t *testing.T) {
	for name, c := range htmlBodies {
		doc, _ := read(t, sender+html+c.source)
		if got := words(t, doc); got != c.want {
			t.Errorf("%s:\n got %q\nwant %q", name, got, c.want)
		}
	}
}

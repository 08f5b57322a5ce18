package extract

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/markup"
)

// finish does for every document what no reader should have to: it drops blobs and
// placeholders, and turns the file's properties into fields.
func (j *job) finish(obj object, doc *Document) {
	hadContent := obj.format != &plainText || len(bytes.TrimSpace(doc.Text)) > 0
	doc.Edit(markup.DropBlobs)
	doc.Type, doc.GuessedEncoding, doc.Title = obj.format.fileType, j.guessed, cleanLine(doc.Title)
	if len(doc.Asides) > 0 && !slices.ContainsFunc(doc.Body(), hasWords) {
		doc.Asides = nil // a wrong guess, or a file with nothing else to say
	}
	if obj.format.templated && doc.Row == "" {
		dropPlaceholders(&doc.Properties)
	}
	doc.Time = doc.Time.UTC()
	if doc.Metadata == "" {
		doc.Metadata = fieldsOf(&doc.Properties)
	}
	if doc.Row == "" && !obj.attached && hadContent && len(obj.data) > 0 && len(bytes.TrimSpace(doc.Text)) == 0 {
		j.warn(obj, "no text was found in it")
	}
}

func hasWords(text []byte) bool { return bytes.ContainsFunc(text, unicode.IsLetter) }

// placeholderTitle matches what programs and templates put where nobody typed a title:
// their own defaults in the common languages, and the name of some file.
var placeholderTitle = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:` + strings.Join([]string{
		`[(<\[]?(?:untitled|no title|unknown|unbenannt|ohne titel|sans titre|sin título|senza titolo|без названия|無題|无标题)(?: document| page)?[)>\]]?[ -]?\d*`,
		`(?:slide|folie|diapositive|diapositiva|dia|slajd|snímek|слайд|スライド|幻灯片|슬라이드|sheet|tabelle|feuil|hoja|new page) ?\d+`,
		`(?:document|dokument|documento|pr[eéä]sentation|presentación|book|mappe|classeur|title|titel|titre|normal)\d*`,
		`powerpoint[ -](?:presentation|präsentation|presentatie|演示文稿|プレゼンテーション)`,
		`(?:présentation|presentación de|presentazione (?:standard )?di|apresentação do|prezentacja programu|презентация) powerpoint`,
		`word document|no slide title|microsoft (?:word|powerpoint|excel) - .*`,
		`\S*\.(?:do[ct][xm]?|p[op]t[xm]?|xl[st][xm]?|rtf|od[tps]|pdf|dvi|tex|e?ps|indd|qx[dp]|cdr|tmp|tiff?)`,
	}, "|") + `)$`)
})

// libraries name themselves as the author of what they write.
var libraries = []string{"python-docx", "openpyxl", "Apache POI", "Unknown", "anonymous", "(anonymous)"}

func dropPlaceholders(p *content.Properties) {
	if p.Title != "" && placeholderTitle().MatchString(p.Title) {
		p.Title = ""
	}
	if slices.Contains(libraries, p.Author) {
		p.Author = ""
	}
	// Programs write the start of their own calendar where they have no time.
	if year := p.Time.Year(); year <= 1601 || year > 9999 || p.Time.Unix() == 0 {
		p.Time = time.Time{}
	}
}

// fieldsOf returns a file's properties as metadata, or "" if it has none.
func fieldsOf(p *content.Properties) string {
	if p.Author == "" && p.From == "" && len(p.To)+len(p.Cc) == 0 {
		return ""
	}
	var fields strings.Builder
	encoder := json.NewEncoder(&fields)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(struct { // strings always encode
		Author string   `json:"author,omitempty"`
		From   string   `json:"from,omitempty"`
		To     []string `json:"to,omitempty"`
		Cc     []string `json:"cc,omitempty"`
	}{cleanLine(p.Author), cleanLine(p.From), firstAddresses(p.To), firstAddresses(p.Cc)})
	return strings.TrimPrefix(strings.TrimSpace(fields.String()), "{}")
}

// firstAddresses bounds a list of recipients, which every later record of the mail carries.
func firstAddresses(addresses []string) []string {
	left := 16 << 10
	for i, address := range addresses {
		left -= len(address) + len(`"",`)
		if left < 0 {
			return addresses[:i]
		}
	}
	return addresses
}

// maxTitleLen, in bytes, stops an unclosed tag from making a page its own title.
const maxTitleLen = 1024

// cleanLine makes a title or a name one short line.
func cleanLine(line string) string {
	words := strings.FieldsFunc(shorten(strings.TrimSpace(line), maxTitleLen), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || r == '\uFEFF'
	})
	// The copy frees the line from the buffer of a large collection.
	return strings.Clone(strings.ToValidUTF8(strings.Join(words, " "), "\uFFFD"))
}

func shorten(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n] + "…"
}

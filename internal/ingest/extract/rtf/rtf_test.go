package rtf_test

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/content/contenttest"
	"github.com/termflow/termflow/internal/ingest/extract/rtf"
)

const fonts = `{\fonttbl{\f0\fcharset0 Arial;}{\f1\fcharset204{\*\panose 0202}Arial Cyr;}{\f2\fcharset128 \'82\'6c;}` +
	`{\f3\fcharset2 Symbol;}{\f4\fcharset134 SimSun;}{\f5\fcharset1 Default;}{\f6\cpg1253 Greek;}}`

var texts = map[string]struct{ source, want string }{
	"formatting inside a word": {`pl{\b u}\i m\i0  tree\par next\line line`, "plum tree\n\nnext\nline"},
	"line ends mean nothing":   {"pl\r\num\\\ntree", "plum\n\ntree"},
	"symbols":                  {`a\{b\}\\ e\_mail hy\-phen\~x \ldblquote y\rdblquote`, `a{b}\ e-mail hyphen x “y”`},
	"Western by default":       {`caf\'e9 \'80`, "café €"},
	"document's code page":     {`\ansicpg1250 \'e8as`, "čas"},
	"Macintosh":                {`\mac caf\'8e`, "café"},
	"fonts' code pages":        {`\ansicpg1250` + fonts + `\f0\'e8 {\f1\'e4\'e0} \'e8 \f5\'e8 \f6\'e1`, "è да è č α"},
	"default font":             {`\deff1` + fonts + `\'e4\'e0 \f0\'e9 \plain\'e4\'e0`, "да é да"},
	"fonts without groups":     {`{\fonttbl\f0\fcharset204 A;\f1\fcharset161 B;}\f0\'e4\f1\'e1`, "дα"},
	"two bytes":                {fonts + "\\f2\\'93\r\n\\'fa\\'96\\{\\'95\\\\\\'83A", "日本表ア"},
	"bytes that look as UTF-8": {fonts + `\f4\'c4\'a3`, "模"},
	"symbol font":              {fonts + `a{\f3\'b7}b\u-3913?c`, "a b c"},
	"Unicode":                  {`\u269?as \u1076\'e4\u1072\'e0`, "čas да"},
	"fallback's length":        {`{\uc2\u26085\'93\'fa}\u233ex{\uc0\u233 x}`, "日éxéx"},
	"missing fallback":         {`{\u233}a\u233\u233\par b`, "éaéé\n\nb"},
	"surrogates":               {`\u-10240?\u-8398? \u55357?\u56832? \u56832?`, "𐌲 😀 \uFFFD"},
	"binary":                   {`a{\*\blob\bin3 }}{}b\bin2 {\c`, "abc"},
	"unknown destinations":     {`a{\*\new x{y}\}}b{\colortbl;\red0;}{\stylesheet{\s1 Normal;}}`, "ab"},
	"star inside a group":      {`{\b\*\cs7 bold}`, "bold"},
	"both versions":            {`{\upr{??}{\*\ud{\u1076?\u1072?}}}`, "да"},
	"field":                    {`see {\field{\*\fldinst HYPERLINK "x"}{\fldrslt here}}{\field{\fldinst PAGE}}`, "see here"},
	"table":                    {`\trowd a\cell b\cell\row c\cell d\cell\row`, "a\tb\n\nc\td"},
	"list":                     {`{\listtext o\tab}item`, "item"},
	"footnote":                 {`treaty{\super\chftn}{\footnote{\super\chftn}Signed.} of Lisbon`, "treaty of Lisbon\n\nSigned."},
	"own note marks":           {`treaty{\super 1}{\*\footnote{\super 1}Signed.}, 1{\super st} H{\sub 2}O`, "treaty 1, 1st H2O\n\n1 Signed."},
	"letter as a mark":         {`treaty{\super a{\*\footnote a\tab Signed.}} of`, "treaty a of\n\na\tSigned."},
	"comment":                  {`pl{\*\atnid A}{\*\atnauthor Ann}\chatn{\*\annotation{\*\atnref 1}Why?}um`, "plum\n\nWhy?"},
	"text box": {
		`a{\shp{\*\shpinst{\sp{\sn fFlipH}{\sv 0}}{\shptxt box}}{\shprslt{\*\do{\dptxbxtext box}}}}b{\*\do{\dptxbxtext old}}`,
		"ab\n\nbox\n\nold",
	},
	"WordArt":           {`{\shp{\*\shpinst{\sp{\sn gtextUNICODE}{\sv Sale}}}}`, "Sale"},
	"header and footer": {`{\header top{\shp{\*\shpinst{\shptxt Draft}}}}{\footerf foot}body`, "body\n\n«top\n\nDraft\n\nfoot»"},
	"tracked changes":   {`a {\deleted old{\footnote\plain gone}}{\revised new} \deleted x\deleted0 y`, "a new y"},
	"picture":           {`a{\*\shppict{\pict\pngblip 8950}}{\nonshppict{\pict 0100}}b`, "a b"},
	"stray brace":       {`a} b\par`, "a b"},
	"padding":           {"a}\x00junk{", "a"},
	"empty":             {`\par`, ""},
	"plain mail":        {`\fromtext a\par b\par\par c`, "a\nb\n\nc"},
	"encapsulated HTML": {
		`\fromhtml1{\*\htmltag1 <style>p\{\}</style><b>}\htmlrtf{\b only\htmlrtf0 caf\'e9 {\*\htmltag84 &amp;}\htmlrtf &}\htmlrtf0` +
			`{\*\mhtmltag1 <a>x}{\*\htmltag1 </b><span class="moz-signature">}Ann`,
		"café & «Ann»",
	},
}

func document(source string) []byte { return []byte(`{\rtf1\ansi ` + source + "}") }

func TestText(t *testing.T) {
	for name, c := range texts {
		var host contenttest.Host
		doc, err := rtf.Read(document(c.source), &host)
		if got := contenttest.Marked(t, doc); err != nil || got != c.want || host.Lost != nil {
			t.Errorf("%s: got %q, %v, lost %q; want %q", name, got, err, host.Lost, c.want)
		}
	}
}

func TestProperties(t *testing.T) {
	const created = `{\creatim\yr2020\mo1\dy2}`
	for times, want := range map[string]time.Time{
		created + `{\revtim\yr2024\mo3\dy5\hr9\min30}`: time.Date(2024, 3, 5, 9, 30, 0, 0, time.UTC),
		created + `{\revtim\yr0\mo0\dy0}`:              time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC),
		"":                                             {},
	} {
		doc, err := rtf.Read(document(`\ansicpg1251\deff0`+fonts+
			`{\info{\upr{\title ?as}{\*\ud{\title \u269?as}}}{\author \'df\'ed}{\operator Bo}`+times+`}body`), &contenttest.Host{})
		if err != nil || doc.Title != "čas" || doc.Author != "Ян" || !doc.Time.Equal(want) || string(doc.Text) != "body" {
			t.Errorf("%s: got %+v, %q, %v", times, doc.Properties, doc.Text, err)
		}
	}
}

func sized(data string) string {
	return string(binary.LittleEndian.AppendUint32(nil, uint32(len(data)))) + data
}

func object(class, native string) string {
	return "\x01\x05\x00\x00\x02\x00\x00\x00" + sized(class+"\x00") + sized("") + sized("") + sized(native)
}

func inHex(data string) string {
	digits := hex.EncodeToString([]byte(data))
	return `{\object{\*\objdata ` + digits[:7] + "\r\n " + digits[7:] + `}{\result shown}}`
}

var packaged = object("Package", "\x02\x00a.txt\x00C:\\a.txt\x00\x00\x00\x03\x00"+sized("tmp\x00")+sized("file"))

func TestObjects(t *testing.T) {
	sheet := object("Excel.Sheet.8", "file")
	for name, c := range map[string]struct{ source, want, embedded, lost string }{
		"document":  {source: inHex(sheet), want: "[Excel.Sheet.8]", embedded: "Excel.Sheet.8"},
		"binary":    {source: fmt.Sprintf(`{\object{\*\objdata\bin%d %s}}`, len(sheet), sheet), want: "[Excel.Sheet.8]", embedded: "Excel.Sheet.8"},
		"package":   {source: inHex(packaged), want: "[a.txt]", embedded: "a.txt"},
		"link":      {source: inHex("\x01\x05\x00\x00\x01\x00\x00\x00"), want: "shown"},
		"deleted":   {source: `\deleted` + inHex(sheet)},
		"cut short": {source: inHex(sheet[:len(sheet)-1]), want: "shown", lost: `object "Excel.Sheet.8": it is cut short`},
	} {
		var host contenttest.Host
		doc, err := rtf.Read(document(c.source), &host)
		if err != nil || string(doc.Text) != c.want || strings.Join(host.Lost, "") != c.lost {
			t.Errorf("%s: got %q, %v, lost %q", name, doc.Text, err, host.Lost)
		}
		if c.embedded != "" && string(host.Embedded[c.embedded]) != "file" {
			t.Errorf("%s: embedded %q", name, host.Embedded)
		}
	}
}

func TestCutOffFileKeepsItsText(t *testing.T) {
	var host contenttest.Host
	doc, err := rtf.Read([]byte(`{\rtf1 {\b plums and pe`), &host)
	if err != nil || string(doc.Text) != "plums and pe" || len(host.Lost) != 1 {
		t.Errorf("got %q, %v, lost %q", doc.Text, err, host.Lost)
	}
}

func TestVerdicts(t *testing.T) {
	read := func(data []byte) error {
		_, err := rtf.Read(data, &contenttest.Host{})
		return err
	}
	for _, picture := range []string{`{\pict 00}\par`, `{\shp{\*\shpinst{\sp{\sn pib}{\sv{\pict 00}}}}}`} {
		if err := read(document(picture)); !errors.Is(err, content.ErrNoText) {
			t.Errorf("%s: got %v", picture, err)
		}
	}
	if err := read([]byte("plain")); !errors.As(err, new(*content.DamageError)) {
		t.Errorf("no RTF: got %v", err)
	}
	if err := read(document(strings.Repeat("{", 20_000))); !errors.As(err, new(*content.LimitError)) {
		t.Errorf("deep groups: got %v", err)
	}
	if err := read(document(`{\*\x` + strings.Repeat("{}", 6_000_000))); !errors.Is(err, contenttest.ErrTooSlow) {
		t.Errorf("the host's limit: got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range texts {
		f.Add(document(c.source))
	}
	f.Add(document(inHex(packaged) + `{\info{\title a}{\revtim\yr2024}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		host := contenttest.Host{Read: func(string, []byte) (content.Content, error) { return content.Content{Text: []byte("file")}, nil }}
		doc, _ := rtf.Read(data, &host)
		contenttest.Marked(t, doc)
	})
}

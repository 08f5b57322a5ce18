package markup

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

// pieceSize is how much Markdown is parsed at once. The parser cannot be
// interrupted, its tree is many times the source, and on some input its time is quadratic.
const pieceSize = 32 << 10

var (
	commonMark = goldmark.DefaultParser()
	// An embedded image can be longer than a piece.
	embeddedData = regexp.MustCompile(`;base64,[A-Za-z0-9+/=]+`)
)

// Markdown reads CommonMark, without link targets, HTML tags, comments, template
// syntax and the front matter that is not prose. Code is kept as it is.
func Markdown(source []byte, check content.Check) (content.Content, error) {
	var m markdown
	return m.read(source, check)
}

func (m *markdown) read(source []byte, check content.Check) (content.Content, error) {
	front, rest := cutFrontMatter(source)
	m.out = append(make([]byte, 0, len(source)), front.prose...)
	m.title, m.blockStart = front.Title, len(m.out)
	if len(rest) > pieceSize && embeddedData.Match(rest) {
		rest = embeddedData.ReplaceAll(rest, nil)
	}
	rest, err := withoutMarkdownTemplates(rest, check)
	if err != nil {
		return content.Content{}, err
	}
	err = parsePieces(rest, check, func(tree ast.Node, offset int) error {
		m.source = rest[offset:]
		return ast.Walk(tree, m.visit)
	})
	if err != nil {
		return content.Content{}, err
	}
	front.Title = m.title
	return content.Content{Properties: front.Properties, Text: bytes.TrimRight(m.out, "\n")}, nil
}

// parsePieces calls visit with the tree of each piece, and the piece's offset.
func parsePieces(source []byte, check content.Check, visit func(ast.Node, int) error) error {
	for offset := 0; offset < len(source); {
		if err := check(); err != nil {
			return err
		}
		piece := firstPiece(source[offset:])
		tree, size := commonMark.Parse(text.NewReader(piece)), len(piece)
		// The last block may go on, so the next piece starts with it.
		if last := tree.LastChild(); offset+size < len(source) && tree.ChildCount() > 1 && last.Pos() > 0 && last.Pos() < size {
			size = last.Pos()
			tree.RemoveChild(tree, last)
		}
		if err := visit(tree, offset); err != nil {
			return err
		}
		offset += size
	}
	return nil
}

// withoutMarkdownTemplates parses the source once more, to learn where its code is.
func withoutMarkdownTemplates(source []byte, check content.Check) ([]byte, error) {
	if !hasTemplates(source, markdownTemplates) {
		return source, nil
	}
	var code []content.Span
	err := parsePieces(source, check, func(tree ast.Node, offset int) error {
		return ast.Walk(tree, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
			if first, last, ok := codeSegments(node); ok && entering {
				code = append(code, content.Span{Start: offset + first.Start, End: offset + last.Stop})
			}
			return ast.WalkContinue, nil
		})
	})
	if err != nil {
		return nil, err
	}
	return withoutTemplates(source, markdownTemplates, code, check)
}

func codeSegments(node ast.Node) (first, last text.Segment, ok bool) {
	switch node := node.(type) {
	case *ast.Text:
		return node.Segment, node.Segment, node.Parent().Kind() == ast.KindCodeSpan
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		if lines := node.Lines(); lines.Len() > 0 {
			return lines.At(0), lines.At(lines.Len() - 1), true
		}
	}
	return first, last, false
}

// firstPiece ends after a line, or else a word, or else a character.
func firstPiece(source []byte) []byte {
	if len(source) <= pieceSize {
		return source
	}
	end := pieceSize
	for !utf8.RuneStart(source[end]) {
		end--
	}
	piece := source[:end]
	return piece[:cmp.Or(bytes.LastIndexByte(piece, '\n')+1, bytes.LastIndexByte(piece, ' ')+1, end)]
}

type markdown struct {
	source, out []byte
	title       string
	heading     string // the first, of any level
	blockStart  int    // in out
	badgesStart int    // of the block's first linked image, which is no part of a title
	hasProse    bool   // before the current block
	afterMark   bool   // markup stands between out and what is written next
}

func (m *markdown) visit(node ast.Node, entering bool) (ast.WalkStatus, error) {
	if node.Kind() != ast.KindText {
		m.afterMark = true
	}
	if !entering {
		if node.Type() == ast.TypeBlock {
			m.endBlock(node)
		}
		return ast.WalkContinue, nil
	}
	switch node := node.(type) {
	case *ast.Text:
		if value := node.Value(m.source); node.IsRaw() {
			m.write(value)
		} else {
			m.write(unescape(util.UnescapePunctuations(value)))
		}
		if node.SoftLineBreak() || node.HardLineBreak() {
			m.out = append(m.out, '\n')
		}
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		m.write(node.Lines().Value(m.source))
	case *ast.AutoLink: // <std::vector> is one too
		if label := node.Label(m.source); !bytes.Contains(label, []byte("://")) {
			m.write(label)
		}
	case *ast.LinkReferenceDefinition: // so is a footnote of one word
		if hasPrefix(node.Label, "^") {
			m.write(slices.Concat(node.Destination, []byte(" "), node.Title))
		}
	case *ast.RawHTML:
		m.writeHTML(node.Segments.Value(m.source))
	case *ast.HTMLBlock:
		block := node.Lines().Value(m.source)
		if node.HasClosure() {
			block = slices.Concat(block, node.ClosureLine.Value(m.source))
		}
		m.writeHTML(block)
	case *ast.Image:
		if node.Parent().Kind() == ast.KindLink && m.badgesStart <= m.blockStart {
			m.badgesStart = len(m.out)
		}
	}
	return ast.WalkContinue, nil
}

// endBlock writes a blank line, which no phrase crosses.
func (m *markdown) endBlock(node ast.Node) {
	block := bytes.TrimRight(m.out[m.blockStart:], " \n")
	heading, isHeading := node.(*ast.Heading)
	if isHeading && m.title == "" {
		title := m.out[m.blockStart:]
		if m.badgesStart > m.blockStart {
			title = m.out[m.blockStart:m.badgesStart]
		}
		title, _, _ = bytes.Cut(title, []byte("{#")) // its anchor
		name := string(bytes.TrimSpace(title))
		m.heading = cmp.Or(m.heading, name)
		if heading.Level == 1 || heading.Level == 2 && !m.hasProse {
			m.title = name
		}
	}
	m.out = m.out[:m.blockStart+len(block)]
	if len(block) > 0 {
		m.out, m.hasProse = append(m.out, "\n\n"...), true
	}
	m.blockStart, m.badgesStart = len(m.out), 0
}

// write keeps apart the words that only markup separates, as in a*b*c.
func (m *markdown) write(text []byte) {
	if m.afterMark && len(text) > 0 {
		before, _ := utf8.DecodeLastRune(m.out)
		next, _ := utf8.DecodeRune(text)
		if unicode.In(before, unicode.Letter, unicode.Digit) && unicode.In(next, unicode.Letter, unicode.Digit) {
			m.out = append(m.out, ' ')
		}
		m.afterMark = false
	}
	m.out = append(m.out, text...)
}

// writeHTML drops real tags, scripts and closed comments, and keeps all else.
func (m *markdown) writeHTML(source []byte) {
	z, inScript := html.NewTokenizer(bytes.NewReader(source)), false
	for kind := html.TextToken; kind != html.ErrorToken; {
		kind = z.Next()
		switch raw := z.Raw(); {
		case kind == html.TextToken && inScript:
		case kind == html.TextToken:
			m.write(z.Text())
		case kind == html.CommentToken && bytes.HasSuffix(raw, []byte("-->")), kind == html.DoctypeToken:
		case kind == html.ErrorToken, tagName(raw) == 0:
			m.write(raw)
		default:
			m.out = append(m.out, ' ')
			inScript = kind == html.StartTagToken && (tagName(raw) == atom.Script || tagName(raw) == atom.Style)
		}
	}
}

// tagName returns 0 for what only CommonMark takes for a tag: a placeholder
// such as <file>, or the comparison a<b then c=1 and d>e, whose "attributes"
// are bare words without a quoted value among them.
func tagName(tag []byte) atom.Atom {
	words := bytes.Fields(bytes.Trim(tag, "</>"))
	if len(words) == 0 || len(words) > 2 && bytes.Count(tag, []byte("=")) < len(words)-1 && !bytes.Contains(tag, []byte(`="`)) && !bytes.Contains(tag, []byte("='")) {
		return 0
	}
	return atom.Lookup(bytes.ToLower(words[0]))
}

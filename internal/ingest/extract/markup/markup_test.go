package markup

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/content/contenttest"
)

// example's words have their asides between « and ».
type example struct{ source, title, words string }

func carryOn() error { return nil }

func check(t *testing.T, read func([]byte, content.Check) (content.Content, error), examples []example) {
	t.Helper()
	for _, e := range examples {
		page, err := read([]byte(e.source), carryOn)
		words := strings.Join(strings.Fields(contenttest.Marked(t, page)), " ")
		if err != nil || page.Title != e.title || words != e.words {
			t.Errorf("%.100q:\n got %q, %q, %v\nwant %q, %q", e.source, page.Title, words, err, e.title, e.words)
		}
	}
}

func TestXML(t *testing.T) {
	check(t, XML, []example{
		{`<book a="x>y"><dc:title>T</dc:title><p>a</p><p><emphasis>b</emphasis>c<![CDATA[ <d> ]]></p><!-- no --><?pi no?></book>`, "T", "T a bc <d>"},
		{"<книга><глава>один</глава>два</книга>", "", "один два"},
		{`<!DOCTYPE a SYSTEM "a.dtd" [<!-- it's --><!ENTITY n "Deb"> <!ENTITY m '&n;ian'> %more;]><a>&m; &lt; &eacute;</a>`, "", "Debian < é"},
		{`<!DOCTYPE a [<!ENTITY other SYSTEM "other.xml">]><a>x&other;</a>`, "", "x"},
		{"<item><description>&lt;p class=x&gt;feed&lt;/p&gt;</description></item>", "", "feed"},
		{"<item><description>&lt;p&gt;feed&lt;nav&gt;Home</description></item>", "", "feed «Home»"},
		{"<a>1 < 2 & AT&T<style>no</style>end", "", "1 < 2 & AT&T end"},
		{"<a>before<b2 c='open><p>after</p>", "", "before<b2 c='open><p>after"},
		{"<?xml version='1.1' encoding='latin1'?><a>é\v&amp;<p>next</p></a><a>cut <![CDATA[off", "", "é & next cut off"},
	})
}

func TestMarkdown(t *testing.T) {
	check(t, Markdown, []example{
		{"# The `C#` *tool* #\n", "The C# tool", "The C# tool"},
		{"# Tool [![build](a.svg)](b) [![docs](c.svg)](d)\n", "Tool", "Tool build docs"},
		{"text\n\n## Part\n\n# Whole {#top}", "Whole", "text Part Whole {#top}"},
		{"Tool\n====\ntext", "Tool", "Tool text"},
		{"---\nlayout: post\ntitle: \"Whales\"\ntags:\n  - sea\n---\n# Other", "Whales", "Whales - sea Other"},
		{"+++\ntitle = 'Whales'\ndraft = true\n+++\ntext", "Whales", "Whales text"},
		{"---\nJust prose: really\n---\n", "Just prose: really", "Just prose: really"},
		{"[a](http://x/y_(z)) ![b](c.png) [d][e] <https://x>\n\n[e]: http://x 'f'", "", "a b d"},
		{"```python\n# a[i](x) <b>\n```\n`<div>` b", "", "# a[i](x) <b> <div> b"},
		{"<img\n src=\"a.png\">a<br>b<!-- no\nno --> <file> &amp; x <b and y> z", "", "a b <file> & x <b and y> z"},
		{"<script>\nno()\n</script>\n\n<details open>\n<summary>More &lt; <file></summary>\n\n*text*", "", "More < <file> text"},
		{"a <!-- never closed\nb ](c", "", "a <!-- never closed b ](c"},
		{"<!-- never closed\n\nb", "", "<!-- never closed b"},
		{"2*3*4 [one](a)[two](b) snake\\_case", "", "2 3 4 one two snake_case"},
		{"<std::vector> said[^1]\n\n[^1]: Melville", "", "std::vector said^1 Melville"},
	})
}

func TestMarkdownKeepsWhatOnlyLooksLikeMarkup(t *testing.T) {
	for _, prose := range []string{"matrix[row][zebrafish]", "a<b then giraffe=1 and c>d", "List<String> names", "x <y"} {
		check(t, Markdown, []example{{prose, "", prose}, {"<div>\n" + prose, "", prose}})
	}
}

func TestLongMarkdownReadsAsItsPartsDo(t *testing.T) {
	const part, want = "## Head\n\nSee [a\nlink](target).\n\n```go\nx[i](y)\n\n# code\n```\n\n- one\n- two\n\n", "Head See a link. x[i](y) # code one two "
	n := 5 * pieceSize / len(part)
	check(t, Markdown, []example{
		{strings.Repeat(part, n), "Head", strings.TrimSpace(strings.Repeat(want, n))},
		{strings.Repeat("café ", pieceSize), "", strings.TrimSpace(strings.Repeat("café ", pieceSize))},
		{"a ![b](data:image/png;base64," + strings.Repeat("AAAA", pieceSize) + ") c", "", "a b c"},
	})
}

// hostileMarkdown makes parsers of CommonMark recurse, or search the rest of their input over and over.
var hostileMarkdown = []string{">", "- ", "[", "[a](", "[a](<", "*a_ ", "*a **a ", "`a``", "<!--", "<a ", "[a]: b\n", "<br>\n\n", "中"}

func TestMarkdownCanBeStoppedAfterEveryPiece(t *testing.T) {
	for _, unit := range hostileMarkdown {
		checks, stop := 0, errors.New("stop")
		_, err := Markdown([]byte("a\n\n"+strings.Repeat(unit, 3*pieceSize/len(unit))), func() error {
			if checks++; checks == 3 {
				return stop
			}
			return nil
		})
		if !errors.Is(err, stop) {
			t.Errorf("%q: got %v after %d checks", unit, err, checks)
		}
	}
}

// BenchmarkHostileMarkdown gives the same speed at both sizes.
func BenchmarkHostileMarkdown(b *testing.B) {
	for _, unit := range hostileMarkdown {
		for _, pieces := range []int{1, 4} {
			source := []byte(strings.Repeat(unit, pieces*pieceSize/len(unit)))
			b.Run(fmt.Sprintf("%q/%d", unit, pieces), func(b *testing.B) {
				b.SetBytes(int64(len(source)))
				for b.Loop() {
					if _, err := Markdown(source, carryOn); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func TestRST(t *testing.T) {
	check(t, RST, []example{
		{".. SPDX-License-Identifier: MIT\n\n.. _top:\n\n=====\n:mod:`os` API\n=====\n\nNext\n----\n", "os API", "`os` API Next"},
		{"See :c:func:`~open`, :ref:`this <label>` and `that <http://x>`_: ``a <b>``.", "", "See `open`, `this` and `that`_: ``a <b>``."},
		{".. note:: Mind\n   :class: wide\n\n   the gap\n\n.. [1] A footnote", "", "Mind the gap [1] A footnote"},
		{".. code-block:: c\n   :linenos:\n\n   .. kept :a:`b`\n\nend", "", ".. kept :a:`b` end"},
		{".. toctree::\n   :maxdepth: 2\n\n   intro\n\n.. a comment\n   goes on\n\nend", "", "end"},
		{"Like this::\n\n   .. kept\n\nend", "", "Like this:: .. kept end"},
	})
}

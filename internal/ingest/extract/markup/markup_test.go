package markup

import (
	"strings"
	"testing"
)

type example struct{ source, title, words string }

func check(t *testing.T, read func([]byte, Check) (Page, error), examples []example) {
	t.Helper()
	for _, e := range examples {
		page, err := read([]byte(e.source), func() error { return nil })
		words := strings.Join(strings.Fields(string(page.Text)), " ")
		if err != nil || page.Title != e.title || words != e.words {
			t.Errorf("%.100q:\n got %q, %q, %v\nwant %q, %q", e.source, page.Title, words, err, e.title, e.words)
		}
	}
}

func TestHTML(t *testing.T) {
	check(t, HTML, []example{
		{"<title>A &amp; B</title><style>p{}</style><h1>Head</h1><script>if(a<b)x()</script>", "A & B", "A & B Head"},
		{"<svg><title>icon</title></svg><h1>The <em>head</em><a class=headerlink>¶</a></h1>", "The head", "The head"},
		{"<td>a<td>b<br>c<li>d</li><my-box>e</my-box>f", "", "a b c d e f"},
		{"<b>fresh</b>ly caf&eacute; &#x4E2D;<wbr>文<!-- no -->", "", "freshly café 中文"},
		{"<nav>Home<div>About</div></nav><div role=navigation><div>Up</div>Next</div>text", "", "text"},
		{`<div class="navheader">Prev</div><section id="navigation">Sailing</section>`, "", "Sailing"},
		{"<div><nav>never closed</div>text", "", "text"},
		{"<nav>never closed<main>text", "", "text"},
		{"<p hidden>no<p>yes<ul><li class=nav>no<li>too</ul>", "", "yes too"},
		{`word<a epub:type="noteref">1</a> x<sup>2</sup>`, "", "word x 2"},
		{"<body class=nav>text", "", "text"},
		{`<script src="a.js"/><p>XHTML`, "", "XHTML"},
		{"<ruby>漢<rt>kan</rt>字<rt>ji</rt></ruby>", "", "漢字"},
		{strings.Repeat("<div>", 5000) + "<script>no</script>deep", "", "deep"},
	})
}

func TestXML(t *testing.T) {
	check(t, XML, []example{
		{`<book a="x>y"><dc:title>T</dc:title><p>a</p><p><emphasis>b</emphasis>c<![CDATA[ <d> ]]></p><!-- no --><?pi no?></book>`, "T", "T a bc <d>"},
		{"<книга><глава>один</глава>два</книга>", "", "один два"},
		{`<!DOCTYPE a SYSTEM "a.dtd" [<!-- it's --><!ENTITY n "Deb"> <!ENTITY m '&n;ian'> %more;]><a>&m; &lt; &eacute;</a>`, "", "Debian < é"},
		{`<!DOCTYPE a [<!ENTITY other SYSTEM "other.xml">]><a>x&other;</a>`, "", "x"},
		{"<item><description>&lt;p class=x&gt;feed&lt;/p&gt;</description></item>", "", "feed"},
		{"<a>1 < 2 & AT&T<b2 c='open><style>no</style>end", "", "1 < 2 & AT&T end"},
	})
}

func TestMarkdown(t *testing.T) {
	check(t, Markdown, []example{
		{"# The `C#` *tool* #\n", "The C# tool", "# The `C#` *tool* #"},
		{"Tool\n====\ntext", "Tool", "Tool text"},
		{"---\nlayout: post\ntitle: \"Whales\"\ntags:\n  - sea\n---\n# Other", "Whales", "Whales - sea # Other"},
		{"---\nJust prose: really\n---\n", "Just prose: really", "Just prose: really"},
		{"[a](http://x/y_(z)) ![b](c.png) [d][e] <https://x>\n\n[e]: http://x 'f'", "", "[a] ![b] [d]"},
		{"```python\n# a[i](x) <b>\n```\n`<div>` b", "", "# a[i](x) <b> `<div>` b"},
		{"<img\n src=\"a.png\">a<br>b<!-- no\nno --> <file> &amp; x <b and y> z", "", "a b <file> & x <b and y> z"},
		{"a <!-- never closed\nb ](c", "", "a <!-- never closed b ](c"},
	})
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

package markup

import (
	"strings"
	"testing"
)

var pages = []example{
	{"<title>A &amp; B</title><style>p{}</style><h1>Head</h1><script>if(a<b)x()</script>", "A & B", "A & B Head"},
	{"<svg><title>icon</title></svg><h1>The <em>head</em><a class=headerlink>¶</a></h1>", "The head", "The head"},
	{"<nav><h1>Menu</h1></nav><h1>Head</h1>", "Head", "«Menu» Head"},
	{"<td>a<td>b<br>c<li>d</li><my-box>e</my-box>f", "", "a b c d e f"},
	{"<b>fresh</b>ly caf&eacute; &#x4E2D;<wbr>文<!-- no -->", "", "freshly café 中文"},
	{`<script src="a.js"/><p>XHTML`, "", "XHTML"},
	{"<ruby>漢<rt>kan</rt>字<rt>ji</rt></ruby>", "", "漢字"},
	{"---\nlayout: page\ntitle: Plums\n---\n<p>text", "Plums", "Plums text"},
	{strings.Repeat("<div>", 5000) + "<script>no</script>deep", "", "deep"},
}

func TestHTML(t *testing.T) { check(t, HTML, pages) }

func TestNeighboursDoNotRunTogether(t *testing.T) {
	check(t, HTML, []example{
		{`<title>x</title><a href=1>gardening</a><a href=2>compost</a><a href=3><i></i><b>worms</b></a>`, "x", "x gardening compost worms"},
		{`<a href=#>up</a><a href=#>down</a>`, "", "up down"},
		{`<button>save</button><button>close</button><label>name</label><span role=button>go</span>on`, "", "save close name go on"},
		{`<span class=tag>soil</span><span class="badge big">peat</span><div class=post-tags><span>clay</span><span>loam</span></div>`, "", "soil peat clay loam"},
		{`<div style="display:flex"><span>soil</span><span>peat</span></div>`, "", "soil peat"},
		{`<a href=/>Home</a>Welcome <span>Price</span><span>Total</span> by Ann<time>today</time>`, "", "Home Welcome Price Total by Ann today"},
		{`<del>old</del><ins>new</ins>`, "", "old new"},
		{`word<a epub:type="noteref">1</a> x<sup>2</sup> treaty<a href="#n">1</a> lisbon<a href="#n">b</a>`, "", "word x 2 treaty 1 lisbon b"},
		{`treaty<span class=footnote-ref>1</span> lisbon<span style="vertical-align: super">2</span>`, "", "treaty 1 lisbon 2"},
	})
}

func TestMarkupInsideAWordDoesNotSplitIt(t *testing.T) {
	check(t, HTML, []example{
		{`<span class=dropcap>O</span>nce <span>T</span><span>HE</span> <b>un</b>able <b>Java</b>Script H<sub>2</sub>O`, "", "Once THE unable JavaScript H2O"},
		{`<a href=p>plum</a>s <a href=q.html>quin</a><a href=q.html>ce</a> <span class=c1>gar</span><span class=c1>den</span> an<a name=x></a>chor`, "", "plums quince garden anchor"},
		{`<pre><span class=tag>get</span><span class=label>Name</span></pre><code><a href=x>utf</a><a>8</a></code>`, "", "getName utf8"},
	})
}

func TestNoPhraseRunsAcrossCellsRowsOrHeadings(t *testing.T) {
	page, err := HTML([]byte("<h2>Stock</h2><table><tr><th>fruit<th>colour</tr>\n<tr><td>plum</td> <td>blue</td></table>"), carryOn)
	if want := "Stock\n\nfruit\tcolour\n\nplum\tblue"; err != nil || string(page.Text) != want {
		t.Errorf("got %q, %v; want %q", page.Text, err, want)
	}
}

func TestFilledFieldsAreText(t *testing.T) {
	check(t, HTML, []example{
		{`<form>Name<input value="Ann"><input type=email value=a@b.org><textarea>keeps bees</textarea></form>`, "", "Name Ann a@b.org keeps bees"},
		{`<select><option>no<optgroup><option selected>Kent<option>no</select>end`, "", "Kent end"},
		{`<input type=hidden value=no><input type=PASSWORD value=no><input type=submit value=no><input placeholder=no>end`, "", "end"},
	})
}

const story = "Plums ripen late in the orchard."

// Each of these, with «it» for its text, is an aside before and after a story.
var furnitureExamples = []string{
	`<nav>it</nav>`, `<div role=navigation>it</div>`, `<div class=navheader>it</div>`, `<ol class=breadcrumbs><li>it</ol>`,
	`<header>it</header>`, `<div id=header>it</div>`, `<div class=siteHeader>it</div>`, `<footer>it</footer>`, `<div class="x site-footer">it</div>`,
	`<aside>it</aside>`, `<div id=sidebar>it</div>`, `<div class=related-posts>it</div>`, `<div class=share-buttons>it</div>`,
	`<div role=dialog>it</div>`, `<dialog>it</dialog>`, `<div id=cookie-banner>it</div>`, `<div class=acme-consent-notice>it</div>`,
	`<div class="ad">it</div>`, `<ins class=adsbygoogle>it</ins>`, `<form id=commentform>it</form>`, `<div class=comment-form>it</div>`,
	`<form>it<input type=search></form>`, `<noscript><p>it</p></noscript>`,
	`<p hidden>it`, `<div style="color:red; DISPLAY: none !important">it</div>`, `<span style="visibility:hidden">it</span>`, `<span class=sr-only>it</span>`,
	`<style>p{x:y} .a, .offer { display:none }</style><p class=offer>it</p>`,
	`<blockquote type=cite>it</blockquote>`, `<div class=gmail_quote>it</div>`, `<div class=gmail_signature>it</div>`,
	`<pre class=moz-signature>it</pre>`, `<div class=moz-cite-prefix>it</div>`, `<div class=yahoo_quoted>it</div>`,
}

func TestFurnitureIsAnAside(t *testing.T) {
	for _, piece := range furnitureExamples {
		check(t, HTML, []example{{piece + "<p>" + story + "</p>" + piece, "", "«it» " + story + " «it»"}})
	}
	long := strings.TrimSpace(strings.Repeat("We value your privacy. ", 100))
	check(t, HTML, []example{
		{"<title>Plums</title><div>Northwind</div><main>" + story + "</main><p>Call us", "Plums", "Plums «Northwind» " + story + " «Call us»"},
		{"<div>Northwind</div><article>" + story + "</article>", "", "«Northwind» " + story},
		{"<title>Plums</title><header><h1>Northwind</h1></header>" + story, "Plums", "Plums «Northwind» " + story},
		{"<article>" + story + "</article><div class=cookie-notice>" + long + "</div>", "", story + " «" + long + "»"},
		{story + "<footer>" + long + "</footer>", "", story + " «" + long + "»"},
		{"<a href=1>Home</a> | <a href=2>News</a> | <a href=3>Shop</a><hr>" + story + "<p>Copyright 1999 Northwind", "", "«Home | News | Shop» " + story + " «Copyright 1999 Northwind»"},
		{"<table><td><a href=1>Home</a><br><a href=2>News</a><br><a href=3>Shop</a><td>" + story, "", "«Home News Shop» " + story},
		{story + "<h2>See also</h2><ul><li><a href=1>Pears</a><li><a href=2>Figs</a><li><a href=3>Nuts</a></ul>", "", story + " «See also Pears Figs Nuts»"},
		{"<div><nav>never closed</div>text", "", "«never closed» text"},
		{"<nav>never closed<main>text", "", "«never closed» text"},
		{"ok<div class=gmail_quote>" + long + "</div>", "", "ok «" + long + "»"},
	})
}

func TestWhatOnlyLooksLikeFurnitureIsBody(t *testing.T) {
	for _, piece := range []string{
		`<section><header>it</header></section>`, `<blockquote><footer>it</footer></blockquote>`, `<blockquote>it</blockquote>`,
		`<aside class="footnote-list"><aside class=footnote role=note>it</aside></aside>`, `<aside epub:type=footnote>it</aside>`, `<aside class=warning>it</aside>`,
		`<div class=has-sidebar>it</div>`, `<div class=sidebar-layout>it</div>`, `<div class="post tag-advertising category-ads">it</div>`, `<form id=aspnetForm>it</form>`,
		`<section id=navigation>it</section>`, `<div class=section id=cookies>it</div>`, `<h2 id=related>it</h2>`, `<div class=cookie-recipe>it</div>`,
		`<div class=menu>it</div>`, `<table><tr class=header><th>it</table>`, `<div class="hidden md:block">it</div>`, `<div hidden=until-found>it</div>`,
		`<style>@media print { .a { display:none } .b { display:none } }</style><p class="a b">it</p>`,
	} {
		check(t, HTML, []example{{piece + "<p>" + story, "", "it " + story}})
	}
	long := strings.TrimSpace(strings.Repeat(story+" ", 40))
	check(t, HTML, []example{
		{"<article><header><h1>Plums</h1>by Ann</header>" + story + "</article>", "Plums", "Plums by Ann " + story},
		{"<title>Plums - Northwind</title><header><h1>Plums</h1>by Ann</header>" + story, "Plums - Northwind", "Plums - Northwind Plums by Ann " + story},
		{"<main>" + story + "</main><footer><ol class=footnotes><li>Or early</ol>Northwind</footer>", "", story + " Or early «Northwind»"},
		{story + "<div class=sidebar-right>" + long + "<div class=sidebar>it</div></div>", "", story + " " + long + " «it»"},
		{story + "<div style=display:none><h1>Plums</h1>" + long + "</div>", "Plums", story + " Plums " + long},
		{story + "<header>" + long, "", story + " " + long},
		{"<p>Northwind, since 1999<form><input type=search>" + story + "</form>", "", "Northwind, since 1999 " + story},
		{"<body class=nav hidden>text", "", "text"},
		{"<p>See <a href=1>pears</a>, <a href=2>figs</a> and <a href=3>nuts</a> as well. " + story, "", "See pears, figs and nuts as well. " + story},
	})
}

func TestAGuessThatLeavesNoBodyIsTakenBack(t *testing.T) {
	long := strings.TrimSpace(strings.Repeat(story+" ", 10))
	check(t, HTML, []example{
		{"<title>Plums in the orchard</title><aside>" + story + "</aside>", "Plums in the orchard", "Plums in the orchard " + story},
		{"<div class=content-sidebar-wrap>" + story + "<div class=sidebar>it</div></div>", "", story + " «it»"},
		{"<nav>Home</nav><main>Loading</main><div>" + long, "", "«Home» Loading " + long},
		{"<nav>Home</nav><h1>Index</h1>" + strings.Repeat("<li><a href=x>Plums</a>", 20), "Index", "«Home» Index" + strings.Repeat(" Plums", 20)},
	})
}

package markup

import (
	"fmt"
	"strings"
	"testing"
)

// templateExamples read the same as HTML and as Markdown.
var templateExamples = []example{
	{`{% extends "base.html" %}{% if a < b and c > d -%}Plums {{ user.name|title }} ripen{# late #}{% endif %}`, "", "Plums ripen"},
	{"{% comment %}no {{ x }}{% endcomment %}a {% comment_count %} b {% comment %}no{% endcomment %}", "", "a b"},
	{`{{< figure src="a.png" >}}{{% note %}}Plums{{% /note %}}{{/* it's } */}}`, "", "Plums"},
	{"{{#each trees}}Plums{{{raw}}}{{/each}}{{!-- {{no}} --}}{{> partial}}ripen", "", "Plums ripen"},
	{"<% if a > b %>Plums <%= link_to 'x' %><% end %>", "", "Plums"},
	{`<%@ page import="java.util.*" %><%-- <% no %> --%>Plums ${tree.name}`, "", "Plums"},
	{"<?php if ($a->b > 1) {\n\n echo '<p>'; ?>Plums<?= $c->d ?><?php } ?>", "", "Plums"},
	{`<a href="{% url "a>b" %}">Plums</a>`, "", "Plums"},
	{"<code>{{ a }}</code> <pre>{% if b %}</pre> {{ no }}", "", "{{ a }} {% if b %}"},
	{"{% raw %}Write {{ name }}{% endraw %} {{ no }}", "", "Write {{ name }}"},
	{"{% highlight html %}{{ name }}{% endhighlight %}{{< highlight go >}} {{ .Name }}{{< /highlight >}}", "", "{{ name }} {{ .Name }}"},
	{"Type {{ to open. Plums {{ no }} ripen", "", "Type {{ to open. Plums ripen"},
	{"Type {{ to open.\n\nPlums close with }}", "", "Type {{ to open. Plums close with }}"},
	{"<p>Type {{ to open</p><p>and }} to close</p>", "", "Type {{ to open and }} to close"},
	{"Sets {{1,2},{3,4}} cost ${price} and {% of it", "", "Sets {{1,2},{3,4}} cost ${price} and {% of it"},
}

func TestTemplateSyntaxIsNoText(t *testing.T) {
	check(t, HTML, templateExamples)
	check(t, Markdown, templateExamples)
	check(t, HTML, []example{
		{"<title>{% block title %}Plums{% endblock %}</title>", "Plums", "Plums"},
		{"<p>Plums</p>\n<?php $page->footer();", "", "Plums"},
		{"&lt;%= shown %&gt; &#123;&#123; too }}", "", "<%= shown %> {{ too }}"},
	})
	check(t, Markdown, []example{
		{"`{{ a }}` {{ no }}\n\n```\n{% b %}\n```\n\n    <% c %>\n\n{% no %}", "", "{{ a }} {% b %} <% c %>"},
		{`[Plums]({{< ref "a.md" >}}) [ripen]({{ site.url }}/b)`, "", "Plums ripen"},
		{"text {#a}\n\nPlums in C#}", "", "text {#a} Plums in C#}"},
		{strings.Repeat("`{{a}}` {{no}}\n\n", 9000), "", strings.TrimSpace(strings.Repeat("{{a}} ", 9000))},
	})
}

var mdxExamples = []example{
	{"import Tabs from '@theme/Tabs';\nimport {\n  A,\n  B,\n} from \"x\"\nimport './a.css'\n\n# Plums", "Plums", "Plums"},
	{"export const meta = {\n  a: 1,\n\n  b: 2,\n}\n\nPlums {meta.a} ripen\n\nexport default Layout", "", "Plums ripen"},
	{"<Tabs>\n<TabItem value=\"a\" on={() => b > 1} default>\n\nPlums\n\n</TabItem>\n</Tabs>\n\n<Chart />{/* no */}", "", "Plums"},
	{"```js\nimport a from 'b'\n<Chart />\n```", "", "import a from 'b' <Chart />"},
	{"import duties from 'abroad' rose\nexport default rates fell\nexport PATH=bin {a}", "", "import duties from 'abroad' rose export default rates fell export PATH=bin {a}"},
}

func TestMDX(t *testing.T) { check(t, Markdown, mdxExamples) }

// BenchmarkHostileTemplates gives the same speed at both sizes.
func BenchmarkHostileTemplates(b *testing.B) {
	for _, unit := range []string{"{{", "{{{ ", "{% raw %}", "{{!--", "<?php ", "<%", "<code>{#", "<Ab c={", "<Ab c=\"", "<Ab ", "{/*", "export {\n", "import a\n", "{{ '"} {
		for _, size := range []int{1 << 18, 1 << 20} {
			source := []byte(strings.Repeat(unit, size/len(unit)))
			b.Run(fmt.Sprintf("%q/%d", unit, size), func(b *testing.B) {
				b.SetBytes(int64(len(source)))
				for b.Loop() {
					if _, err := withoutTemplates(source, markdownTemplates, nil, carryOn); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

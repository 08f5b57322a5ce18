package markup

import (
	"errors"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/ingest/extract/content"
)

func withOutputs(outputs string) string {
	return `{"cells":[{"cell_type":"code","outputs":[` + outputs + `],"source":"f()"}]}`
}

var notebooks = []example{
	{`{"cells":[{"cell_type":"markdown","source":["### Rain\n","[falls](x.html)"],"attachments":{"a.png":{"image/png":"AAAA"}}},
		{"cell_type":"code","metadata":{"tags":["no"]},"source":["# a *b*\n","{{ c }}"],"outputs":null}],
		"metadata":{"kernelspec":{"name":"python3"},"widgets":{"state":{}},"authors":"free"},"nbformat":4}`, "Rain", "Rain falls # a *b* {{ c }}"},
	{`{"metadata":{"title":"Own"},"cells":[{"source":"# Head","cell_type":"markdown"}]}`, "Own", "Head"},
	{`{"cells":[{"cell_type":"raw","source":"---\ntitle: Rain\nformat: html\n---"}]}`, "Rain", "Rain"},
	{`{"worksheets":[{"cells":[{"cell_type":"heading","level":1,"source":["Old"]},
		{"cell_type":"code","input":["f()"],"outputs":[{"png":"AAAA","text":["dry"]}]}]}],"nbformat":3}`, "Old", "Old f() «dry»"},
	{withOutputs(`{"output_type":"stream","text":["\u001b[31mwet\u001b[0m\n","day\n"]}`), "", "f() «wet day»"},
	{withOutputs(`{"data":{"image/png":"AAAA","image/svg+xml":["<svg/>"],"text/plain":["<Figure size 640x480 with 1 Axes>"]}}`), "", "f()"},
	{withOutputs(`{"data":{"text/html":"<td>once","text/plain":"once"}}`), "", "f() «once»"},
	{withOutputs(`{"data":{"text/html":"<p>rich<script>no</script>","text/plain":"<IPython.core.display.HTML object>"}}`), "", "f() «rich»"},
	{withOutputs(`{"data":{"application/vnd.jupyter.widget-view+json":{},"text/plain":"IntSlider(value=0)"}}`), "", "f()"},
	{withOutputs(`{"ename":"KeyError","evalue":"'rain'","traceback":["no"]}`), "", "f() «KeyError: 'rain'»"},
	{`{"cells":[]}`, "", ""},
	{"", "", ""},
}

func TestNotebook(t *testing.T) { check(t, Notebook, notebooks) }

func TestADamagedNotebookSaysWhy(t *testing.T) {
	for source, cause := range map[string]string{
		`{"cells":[{"source":"a`:       "cut short",
		`{"cells":[]`:                  "cut short",
		"{\"cells\":[\n<<<<<<< HEAD":   "line 2",
		`{"cells":{}}`:                 "has [ here",
		`{"cells":[]}{"cells":[]}`:     "more text",
		`{"name":"something else"}`:    "no list of cells",
		`{"cells":[{"source":[1,2]}]}`: "invalid JSON",
	} {
		_, err := Notebook([]byte(source), carryOn)
		if _, ok := errors.AsType[*content.DamageError](err); !ok || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", source, err, cause)
		}
	}
}

func TestANotebookCanBeStopped(t *testing.T) {
	stop := errors.New("stop")
	_, err := Notebook([]byte(notebooks[0].source), func() error { return stop })
	if _, damaged := errors.AsType[*content.DamageError](err); damaged || !errors.Is(err, stop) {
		t.Errorf("got %v", err)
	}
}

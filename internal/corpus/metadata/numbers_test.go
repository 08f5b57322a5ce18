package metadata_test

import (
	"slices"
	"testing"

	"github.com/termflow/termflow/internal/corpus/metadata"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

func TestNumbersMatchAsTheyWereWritten(t *testing.T) {
	t.Parallel()
	const (
		header = "a,b,c,d,e"
		cells  = "1.50,007,1e3,12345678901234567890,1000000"
		fields = `"a":1.50,"b":"007","c":1e3,"d":12345678901234567890,"e":1000000`
	)
	fixture := clitest.New(t)
	collections := map[string]string{
		"rows.csv":   "text," + header + "\nship," + cells + "\n",
		"rows.tsv":   "text\ta\tb\tc\td\te\nship\t1.50\t007\t1e3\t12345678901234567890\t1000000\n",
		"rows.jsonl": `{"text":"ship",` + fields + "}\n",
		"lax.jsonl":  `{"text":"ship","gap":NaN,` + fields + ",}\n",
		"rows.json":  "[\n{\"text\":\"ship\",\n" + fields + "}\n]",
		"joined.csv": "text," + header + "\nship," + cells + "\n",
	}
	imports := map[string]string{
		"csv.txt":   "id," + header + "\ncsv.txt," + cells + "\n",
		"jsonl.txt": `{"id":"jsonl.txt",` + fields + "}\n",
		"json.txt":  "[\n{\"id\":\"json.txt\",\n" + fields + "}\n]",
		"lists.txt": "id," + header + "\nlists.txt,\"[1.50, 2]\",007;8,[1e3],[12345678901234567890],1000000|2\n",
	}
	var want []string
	for name, content := range collections {
		fixture.Write(name, content)
		want = append(want, fixture.ID(name)+"#row=1")
	}
	for name := range imports {
		fixture.Write(name, "ship")
		want = append(want, fixture.ID(name))
	}
	slices.Sort(want)
	fixture.Do("run", fixture.Docs, "--text-field", "text", "--metadata-field", "*")
	fixture.Do("metadata", "import", writeTable(t, "id,other\njoined.csv#row=1,x\n"))
	for name, table := range imports {
		command := []string{"metadata", "import", writeTable(t, table)}
		if name == "lists.txt" {
			command = append(command, "--list-field", header)
		}
		fixture.Do(command...)
	}

	for _, filter := range []string{"a=1.50", "b=007", "c=1e3", "d=12345678901234567890", "e=1000000"} {
		var got []string
		for _, hit := range clitest.Lines[metadata.Entry](t, fixture.Do("search", "ship", "--metadata", filter, "--limit", "100", "--format", "jsonl").Stdout) {
			got = append(got, hit.ID)
		}
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Errorf("%s finds %q, want %q", filter, got, want)
		}
	}
}

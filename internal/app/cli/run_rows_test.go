package cli_test

import (
	"fmt"
	"testing"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/testkit/clitest"
	"github.com/termflow/termflow/internal/testkit/naive"
)

func TestRowsComeAndGoAndABadOneSpoilsNoOthers(t *testing.T) {
	t.Parallel()
	fixture := clitest.New(t)
	run := exactRun(fixture, "--text-field", "body", "--id-field", "id")
	wantRows := func(result clitest.Result, rows map[string]string) {
		t.Helper()
		texts := map[string]string{}
		for key, text := range rows {
			texts[fixture.ID("rows.csv")+"#row="+key] = text
		}
		if err := naive.New(texts).Check(clitest.Keywords(t, result.Stdout), 0, 0); err != nil {
			t.Fatal(err)
		}
	}
	fixture.Write("rows.csv", "id,body\na,foo bar\nb,bar baz\nc,qux\n")
	wantRows(fixture.Do(run...), map[string]string{"a": "foo bar", "b": "bar baz", "c": "qux"})

	const repeatedID = "id,body\nb,bar baz\nc,foo foo\nb,again\n"
	fixture.Write("rows.csv", repeatedID)
	result := fixture.Expect(command.SomeFailed, run...)
	wantRows(result, map[string]string{"b": "bar baz", "c": "foo foo"})
	wantMentions(t, result.Stderr, `line 4: id "b" is already used`, fmt.Sprintf("2 documents, %d B,", len(repeatedID)))
}

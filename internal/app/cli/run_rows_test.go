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

func TestRowsTakeSeveralFieldsAndKeepTheirTextWithoutADate(t *testing.T) {
	t.Parallel()
	fixture := clitest.New(t)
	fixture.Write("rows.csv", "id,subject,\"body, long\",answer,opened,team,size\na,foo,bar,baz,soon,red,1\nb,qux,qux bar,,31 Jan 2024,blue,2\n")
	result := fixture.Do(exactRun(fixture, "--text-field", "body, long", "--text-field", "answer", "--id-field", "id",
		"--title-field", "subject", "--time-field", "opened", "--metadata-field", "team")...)
	id := fixture.ID("rows.csv") + "#row="
	if err := naive.New(map[string]string{id + "a": "foo bar baz", id + "b": "qux bar"}).Check(clitest.Keywords(t, result.Stdout), 0, 0); err != nil {
		t.Fatal(err)
	}
	wantMentions(t, result.Stderr, `line 2: "soon" is not a date`, `Columns not used: "size".`)
	wantMentions(t, fixture.Expect(command.WrongUsage, exactRun(fixture, "--metadata-field", "team")...).Stderr, "add --text-field or --input-topic")
}

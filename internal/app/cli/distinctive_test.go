package cli_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

// ticketFixture has four tickets a day in March. Billing writes of invoices and
// support of passwords, and on the 11th and 12th support writes of an outage.
func ticketFixture(t *testing.T) *clitest.Fixture {
	t.Helper()
	rows := bytes.NewBufferString("at,team,text\n")
	for n := range 4 * 31 {
		at := time.Date(2024, 3, 1, 3, 0, 0, 0, time.UTC).Add(time.Duration(n) * 6 * time.Hour)
		team, text := "Billing", "invoices"
		if n%4 > 0 {
			team, text = "=Support", "passwords"
		}
		if n%4 > 0 && (at.Day() == 11 || at.Day() == 12) {
			text += " and the outage"
		}
		fmt.Fprintf(rows, "%s,%s,On %s the customer asked about %s\n", at.Format(time.RFC3339), team, at.Weekday(), text)
	}
	fixture := clitest.New(t)
	fixture.Write("tickets.csv", rows.String())
	fixture.Do("run", fixture.Docs, "--text-field", "text", "--time-field", "at", "--metadata-field", "team", "--language", "en")
	fixture.Start("Serving on", "serve", "--listen", "127.0.0.1:0")
	return fixture
}

func TestWhatStandsOut(t *testing.T) {
	t.Parallel()
	fixture := ticketFixture(t)
	for line, want := range map[string][]string{
		"distinctive --metadata team=billing":       {"invoices  invoic         31      31", "31 of 124 documents, with --metadata team=billing."},
		"distinctive outage -n 1 --format jsonl":    {`{"group":"","term":"outag","word":"outage","documents":6,"corpus":6,"score":`},
		"distinctive --by Team -n 1":                {"=Support         93  passwords\nBilling          31  invoices\n", "2 values in 124 documents."},
		"distinctive --by team -n 1 --format csv":   {"group,word,term,documents,corpus,score\n'=Support,passwords,password,93,93,"},
		"distinctive --by team --format jsonl":      {`{"group":"Billing","term":"invoic","word":"invoices",`},
		"distinctive customer":                      {"Every document is selected"},
		"distinctive --by type":                     {"the same value"},
		"distinctive --type pdf":                    {"No document is selected.", "the corpus has csv"},
		"distinctive --metadata teams=billing":      {"the fields are team"},
		"trending --spikes":                         {"2024-03-11 through 2024-03-12          8  outage\n", "1 spike in 124 dated documents."},
		"trending --spikes --format jsonl":          {`{"since":"2024-03-11T00:00:00Z","until":"2024-03-13T00:00:00Z","term":"outag","word":"outage",`},
		"trending --spikes --format csv":            {"since,until,word,term,documents,corpus,score\n2024-03-11T00:00:00Z,2024-03-13T00:00:00Z,outage,"},
		"trending --spikes --metadata team=billing": {"more than chance"},
		"trending":                    {"2024-03-25 through 2024-03-31: 28 of 124 documents.\nNo term is commoner"},
		"trending outage --window 1d": {"2024-03-12: 3 of 6 documents."},
		"trending --window 6h":        {"2024-03-31T15:00:01Z until 2024-03-31T21:00:01Z: 1 of 124"},

		"trending --since 2024-03-11 --through 2024-03-12 passwords --format csv": {"score\noutage,outag,6,6,", "2024-03-11 through 2024-03-12: 6 of 93 documents.\n"},
		"trending --since 2024-03-11 --until 2024-03-11 --type csv":               {"2024-03-11: 4 of 124 documents, with --type csv.\n"},
	} {
		result := fixture.Do(strings.Fields(line)...)
		for _, text := range want {
			if !strings.Contains(result.Stdout+result.Stderr, text) {
				t.Errorf("%s does not print %q:\n%s%s", line, text, result.Stdout, result.Stderr)
			}
		}
		if strings.HasPrefix(line, "trending") && strings.Contains(result.Stdout, "day") {
			t.Errorf("%s lists a weekday:\n%s", line, result.Stdout)
		}
	}
	expectAdvice(t, fixture, command.WrongUsage, "give a query, a filter, or a field", "distinctive")
	expectAdvice(t, fixture, command.WrongUsage, "the fields are", "distinctive", "--by", "teams")
	expectAdvice(t, fixture, command.WrongUsage, "windows of their own", "trending", "--spikes", "--window", "1d")
}

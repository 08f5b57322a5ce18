package extract

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/rows"
)

var byID = Options{TextFields: []string{"text"}, IDField: "id"}

func summary(docs []Document) string {
	lines := make([]string, len(docs))
	for i, doc := range docs {
		lines[i] = doc.Row + "=" + words(doc.Text)
	}
	return strings.Join(lines, "|")
}

// bare keeps of each document what its own row says.
func bare(docs []Document) []Document {
	kept := make([]Document, len(docs))
	for i, doc := range docs {
		kept[i] = Document{Row: doc.Row, Content: doc.Content, Metadata: doc.Metadata}
	}
	return kept
}

func TestCollectionsReadAlikeHoweverSaved(t *testing.T) {
	const (
		want  = `1=café, "au" lait|2=whale`
		table = "id,text,size\n1,\"café, \"\"au\"\" lait\",3\n2,whale,4\n"
		one   = `{"id":1,"text":"caf\u00e9, \"au\" lait"}`
		two   = `{"text":"whale","id":2}`
	)
	for name, data := range map[string]string{
		"clean.csv":       table,
		"by-content.txt":  table,
		"packed.CSV.gz":   gzipped(t, table),
		"windows.csv":     encoded(t, "windows-1252", strings.ReplaceAll(table, "\n", "\r\n")),
		"excel.csv":       "\xff\xfe" + encoded(t, "utf-16le", table),
		"old-mac.csv":     utf8BOM + strings.ReplaceAll(table, "\n", "\r"),
		"titled.csv":      "Text\nExported: 1 May, 2024\n,,\n" + table,
		"fenced.csv":      "```csv\n" + table + "```\n",
		"gaps.csv":        strings.ReplaceAll(table, "\n", "\n\n,,\n  \n"),
		"totals.csv":      strings.Replace(table, "\n", "\n,,kg\n", 1) + "Total,,7\n",
		"joined.csv":      strings.Replace(table, "2,", "id,text,size\n2,", 1),
		"semicolons.csv":  "Text ; ID;\ncafé, \"au\" lait;1;\nwhale;2;\n",
		"hinted.csv":      "sep=^\nid^text\n1^café, \"au\" lait\n2^whale",
		"pipes.csv":       "id|text\n1|café, \"au\" lait\n2|whale",
		"spaced.csv":      "id, text\n1, \"café,\n\"\"au\"\" lait\"\n2, whale",
		"padded.csv":      "text ,id\n\"café, \"\"au\"\" lait\" ,1\n\"whale\" ,\"2\" \n",
		"backslashes.csv": "id,text\n1,\"café, \\\"au\\\" lait\"\n2,whale",
		"tabs.tsv":        "id\ttext\tnote\n1\tcafé, \"au\" lait\t\"open\n2\twhale\t\"so\" it is\n",
		"clean.jsonl":     one + "\n" + two + "\n",
		"by-content":      one + "\n" + two,
		"loose.ndjson":    "// export\r\n" + one + ",\r\n\r\n  " + two,
		"python.jsonl":    `{"a":NaN,"b":[Infinity,-Infinity,],` + one[1:] + "\n" + `{"text":"whale","id":2, }`,
		"python.json":     `[{"a":"\"NaN,}","b":NaN,` + one[1:] + ",\n" + two + "]",
		"array.json":      "[" + one + "," + two + "]",
		"indented.json":   "[\n " + one + ",\n {\n  \"id\": 2.0,\n  \"text\": [\"whale\"]\n }\n]\n",
		"spread.jsonl":    "{\n" + one[1:] + "\n{\n\"ID\": \"2\", \"Text\": \"whale\"}",
	} {
		if docs, err := extractAll(t, byID, name, data); err != nil || summary(docs) != want {
			t.Errorf("%s: got %q, %v", name, summary(docs), err)
		}
	}
}

func TestRowsWithoutAnIDAreNumbered(t *testing.T) {
	for name, c := range map[string][2]string{
		"list.csv":    {"text\none, two\n\n\"three\"\nplain, text\nend", "1=one, two|2=three|3=plain, text|4=end"},
		"empty.jsonl": {`{"text":""}` + "\n\n" + `{"text":null}`, "1=|2="},
		"empty.csv":   {"n,text\n1,\n2,b", "1=|2=b"},
		"header.csv":  {"id,text\n", ""},
		"nothing.csv": {"", ""},
		"none.jsonl":  {"[]", ""},
		// Other files in the bucket stay single documents.
		"notes.txt":    {"Read the title, text, and notes\nof each page.", "=Read the title, text, and notes of each page."},
		"package.json": {`{"name":"tool"}`, "=tool"},
	} {
		if docs, err := extractAll(t, Options{TextFields: []string{"text"}}, name, c[0]); err != nil || summary(docs) != c[1] {
			t.Errorf("%s: got %q, %v; want %q", name, summary(docs), err, c[1])
		}
	}
}

func TestNestedFieldsAndTitles(t *testing.T) {
	docs, err := extractAll(t, Options{TextFields: []string{"post.body"}, IDField: "a.b", TitleField: "post.title"}, "a.jsonl",
		`{"a.b":12345678901234567890,"post":{"title":" Two\nlines ","body":"one\r\ntwo"}}`)
	want := []Document{{Row: "12345678901234567890", Content: content.Content{Properties: content.Properties{Title: "Two lines"}, Text: []byte("Two lines\n\none\ntwo")}}}
	if err != nil || !reflect.DeepEqual(bare(docs), want) {
		t.Errorf("got %+v, %v", docs, err)
	}
}

func TestBadRowsAreNamedAndGoodRowsCount(t *testing.T) {
	jsonl := func(bad string) string { return `{"id":1,"text":"a"}` + "\n\n" + bad + "\n" + `{"id":2,"text":"b"}` }
	table := func(bad string) string { return "id,text\n1,\"a\n\"\n" + bad + "\n2,\"b\"\n" }
	for _, c := range []struct{ name, data, message string }{
		{"a.jsonl", jsonl(`{"id":3,"text":`), "line 3: invalid JSON"},
		{"a.jsonl", jsonl(`{"id":3,"text":"c",} {"id":4}`), "line 3: invalid JSON"},
		{"a.jsonl", jsonl(`"text"`), "line 3: not a JSON object"},
		{"a.jsonl", jsonl(`{"id":3,"body":"c"}`), `line 3: no field "text" (found "id", "body")`},
		{"a.jsonl", jsonl(`{"text":"c"}`), `line 3: no field "id"`},
		{"a.jsonl", jsonl(`{"id":"1","text":"c"}`), `line 3: id "1" is already used on line 1`},
		{"a.jsonl", jsonl(`{"id":"\u001b[2J","text":"c"}`), `line 3: id "\x1b[2J" holds a control character`},
		{"a.jsonl", jsonl(`{"id":3,"text":{"a":"b"}}`), `line 3: field "text" holds objects`},
		{"a.jsonl", jsonl(strings.Repeat(`{"a":`, 100_000)), "line 3: invalid JSON"},
		{"a.jsonl", "oops\n" + jsonl(""), "line 1: invalid JSON"},
		{"a.jsonl", jsonl(strings.Repeat("x\n", 7)), "and 2 more"},
		{"a.json", "[" + jsonl(",") + ",\n{\"id\":", "line 5: invalid JSON (unexpected EOF), so nothing after it was read"},
		{"a.csv", table("3,c,d"), "line 4: 3 values under 2 columns"},
		{"a.csv", table(`3,"c`), "line 4: a quote is never closed"},
		{"a.csv", table(`3,"so" it is`), "line 4: a quote is never closed, or not at the end of its value"},
		{"a.csv", table(`3",  "c`), "line 4: a quote is never closed"},
		{"a.csv", table("3"), `line 4: no field "text"`},
		{"a.csv", table(",c"), `line 4: id "" is empty`},
		{"a.csv", table(strings.Repeat("k", 513) + ",c"), "longer than 512 bytes"},
	} {
		t.Run(c.message, func(t *testing.T) {
			docs, err := extractAll(t, byID, c.name, c.data)
			if !wantFailed(t, err, c.message).Partial || summary(docs) != "1=a|2=b" {
				t.Errorf("got %q, want both good rows and a partial failure", summary(docs))
			}
		})
	}
}

func TestAMissingColumnFailsTheWholeFile(t *testing.T) {
	for flag, data := range map[string]string{"--text-field": "id;body\n1;a\n", "--id-field": "body;text\n1;a\n"} {
		docs, err := extractAll(t, byID, "a.csv", data)
		if wantFailed(t, err, "no column is named", `"body"`, flag).Partial || len(docs) > 0 {
			t.Errorf("%s: emitted %q", flag, summary(docs))
		}
	}
}

func TestReadRows(t *testing.T) {
	read := func(data string) (got []rows.Row, err error) {
		err = ReadRows([]byte(data), "", "", func(row rows.Row) error { got = append(got, row); return nil })
		return got, err
	}
	got, err := read("Authors\r\n\r\nid;name;team\r\na;Zo\xeb;x\r\nb;1;2;3\r\nc;;y\r\n")
	want := []rows.Row{
		{Line: 4, GuessedEncoding: "ISO-8859-1", Fields: []rows.Field{{Name: "id", Value: "a"}, {Name: "name", Value: "Zoë"}, {Name: "team", Value: "x"}}},
		{Line: 6, GuessedEncoding: "ISO-8859-1", Fields: []rows.Field{{Name: "id", Value: "c"}, {Name: "name"}, {Name: "team", Value: "y"}}},
	}
	if _ = wantFailed(t, err, "line 5"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	got, err = read("\n" + `{"id":"a","tags":["x"],"n":null}`)
	want = []rows.Row{{Line: 2, Fields: []rows.Field{{Name: "id", Value: "a", JSON: `"a"`}, {Name: "tags", Value: `["x"]`, JSON: `["x"]`}, {Name: "n", JSON: "null"}}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	stop := errors.New("stop")
	if err := ReadRows([]byte("id\na"), "", "", func(rows.Row) error { return stop }); !errors.Is(err, stop) {
		t.Errorf("got %v, want the error of yield", err)
	}
}

func TestWhateverEncodingCSVWritesIsReadBack(t *testing.T) {
	pieces := []string{"a", "é", ",", ";", "\t", "|", `"`, `\`, "\n", " ", "text", "{"}
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		records, want := [][]string{{"id", "text"}}, []Document{}
		for i := range 1 + random.IntN(5) {
			var text strings.Builder
			for range random.IntN(8) {
				text.WriteString(pieces[random.IntN(len(pieces))])
			}
			records = append(records, []string{fmt.Sprint(i), text.String()})
			want = append(want, Document{Row: fmt.Sprint(i), Content: content.Content{Text: []byte(strings.TrimSpace(text.String()))}})
		}
		var file strings.Builder
		w := csv.NewWriter(&file)
		w.Comma = rune(",;\t|"[seed%4])
		must(t, w.WriteAll(records))
		if docs, err := extractAll(t, byID, "a.csv", file.String()); err != nil || !reflect.DeepEqual(bare(docs), want) {
			t.Fatalf("seed %d: %+v gave %+v, %v", seed, file.String(), docs, err)
		}
	}
}

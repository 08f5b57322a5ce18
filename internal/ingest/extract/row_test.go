package extract

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/ingest/extract/rows"
)

// fields splits a flag's value as the command line does.
var fields = rows.Split

func readNoting(t *testing.T, opts Options, name, data string) (docs []Document, notes Notes, err error) {
	t.Helper()
	err = newExtractor(t, opts).Read(t.Context(), Input{Name: name, Content: strings.NewReader(data), Size: -1, Notes: &notes}, func(doc Document) error {
		docs = append(docs, doc)
		return nil
	})
	return docs, notes, err
}

func TestARowsTextIsItsTitleAndItsTextFields(t *testing.T) {
	for _, c := range []struct{ text, title, name, data, want string }{
		{"b,a", "", "a.csv", "a,b\none,two", "two\n\none"},
		{"a,b", "", "a.csv", "a,b\n,two", "two"},
		{"a,b,a", "", "a.jsonl", `{"a":"one"}` + "\n" + `{"b":"two"}`, "one"},
		{"Notes, internal", "", "a.csv", "Notes,\"Notes, internal\"\nno,yes", "yes"},
		{"a,x,y", "", "by-content", "a;x,y\none;two\n", "one\n\ntwo"},
		{"x, y", "", "a.json", `[{"x, y":"yes"}]`, "yes"},
		{"long text", "", "a.csv", "id,\"Long\ntext\"\n1,yes", "yes"},
		{"Comment", "", "jira.csv", "Comment,Key,Comment,Comment\none,k,two,", "one\n\ntwo"},
		{"turns.say", "", "a.jsonl", `{"turns":[{"say":"one"},{"say":"two"}]}`, "one\ntwo"},
		{"turns.1.say", "", "a.jsonl", `{"turns":[{"say":"one"},{"say":"two"}]}`, "two"},
		{"post.body", "", "a.jsonl", `{"post":null}`, ""},
		{"b", "a", "a.csv", "a,b\nBoil,Boiler leaks", "Boil\n\nBoiler leaks"},
		{"b", "a", "a.csv", "a,b\nBoiler,", "Boiler"},
		{"b", "a", "a.csv", "a,b\nThe boiler…,# the Boiler leaks", "# the Boiler leaks"},
		{"b", "a", "a.csv", "a,b\n锅炉,锅炉漏水", "锅炉漏水"},
		{"b,a", "A", "a.csv", "a,b\nBoiler,It leaks", "It leaks\n\nBoiler"},
	} {
		docs, err := extractAll(t, Options{TextFields: fields(c.text), TitleField: c.title}, c.name, c.data)
		if err != nil || string(docs[0].Text) != c.want {
			t.Errorf("%q of %q: got %q, %v; want %q", c.text, c.data, summary(docs), err, c.want)
		}
	}
}

func TestAMisspeltFieldIsNamed(t *testing.T) {
	const table, lines = "text,author\nwhale,Ann\n", `{"text":"whale","author":"Ann"}`
	for _, c := range []struct {
		opts             Options
		name, data, flag string
		keepsRows        bool
	}{
		{Options{TextFields: fields("text,writer")}, "a.csv", table, "--text-field", false},
		{Options{TextFields: fields("text,writer")}, "a.jsonl", lines, "--text-field", true},
		{Options{TextFields: fields("text"), MetadataFields: fields("writer")}, "a.csv", table, "--metadata-field", true},
		{Options{TextFields: fields("text"), MetadataFields: fields("writer")}, "a.jsonl", lines, "--metadata-field", true},
	} {
		docs, err := extractAll(t, c.opts, c.name, c.data)
		if _ = wantFailed(t, err, c.flag, `"writer" (found "text", "author")`); (summary(docs) == "1=whale") != c.keepsRows {
			t.Errorf("%s in %s: got %q", c.flag, c.name, summary(docs))
		}
	}
}

func TestMetadataComesFromTheNamedFields(t *testing.T) {
	const (
		table = ",id,Body,Author,year,\"a, b\",tag,tag,gap\n0,1,whale,<Ann>,1851,c,x,y,\n"
		lines = `{"id":1,"post":{"body":"whale","by":"Ann"},"year":1851.0,"tags":[ "x", 2 ],"draft":false,"gap":null,"none":""}`
	)
	for _, c := range []struct{ name, data, text, metadata, want, unused string }{
		{"a.csv", table, "body", "", "", "Author|year|a, b|tag|gap"},
		{"a.csv", table, "body", "author,gap,a, b,author", `{"a, b":"c","author":"<Ann>"}`, "year|tag"},
		{"a.csv", table, "body", "*,id", `{"Author":"<Ann>","a, b":"c","id":"1","tag":["x","y"],"year":"1851"}`, ""},
		{"a.csv", table, "body", "gap", "", "Author|year|a, b|tag"},
		{"a.jsonl", lines, "post.body", "year,tags", `{"tags":["x",2],"year":1851.0}`, "post.by|draft|gap|none"},
		{"a.jsonl", lines, "post.body", "*", `{"draft":false,"post.by":"Ann","tags":["x",2],"year":1851.0}`, ""},
	} {
		docs, notes, err := readNoting(t, Options{TextFields: fields(c.text), IDField: "id", MetadataFields: fields(c.metadata)}, c.name, c.data)
		if err != nil || docs[0].Metadata != c.want || strings.Join(notes.UnusedFields, "|") != c.unused {
			t.Errorf("%s of %s: got %+v and unused %q, %v; want %s and %q", c.metadata, c.name, docs, notes.UnusedFields, err, c.want, c.unused)
		}
	}
}

func TestMetadataPastTheLimitCostsOnlyItsLargestFields(t *testing.T) {
	fitting := strings.Repeat("x", rows.MaxMetadataBytes-len(`{"by":"Ann","html":""}`))
	docs, notes, err := readNoting(t, Options{TextFields: fields("text"), MetadataFields: fields("*")}, "a.csv", "text,html,by\na,"+fitting+",Ann\nb,x"+fitting+",Ann\n")
	if err != nil || summary(docs) != "1=a|2=b" || len(docs[0].Metadata) != rows.MaxMetadataBytes || docs[1].Metadata != `{"by":"Ann"}` {
		t.Fatalf("got %q, %v", summary(docs), err)
	}
	if want := `line 3: left out "html" to keep its metadata within 64 KiB`; !strings.HasPrefix(notes.Warning(), want) {
		t.Errorf("got %q, want %q", notes.Warning(), want)
	}
}

func TestUnusedFieldsAreBounded(t *testing.T) {
	header := []string{"text"}
	for i := range 3 * maxUnusedFields {
		header = append(header, fmt.Sprint("c", i))
	}
	if _, notes, err := readNoting(t, Options{TextFields: fields("text")}, "a.csv", strings.Join(header, ",")+"\nwhale\n"); err != nil || len(notes.UnusedFields) != maxUnusedFields {
		t.Errorf("got %d names, %v", len(notes.UnusedFields), err)
	}
}

func TestABadDateCostsARowOnlyItsTime(t *testing.T) {
	opts := Options{TextFields: fields("text"), TimeField: "at"}
	for _, c := range []struct{ name, data, days, undated string }{
		{"a.csv", "text,at\na,01/02/2024\nb,13/02/2024", "2024-02-01 2024-02-13", ""},
		{"a.csv", "text,at\na,01/02/2024\nb,02/13/2024", "2024-01-02 2024-02-13", ""},
		{"a.csv", "text,at\na,N/A\nb,\nc,0000-00-00", "- - -", "3 rows give no date"},
		{
			"a.csv", "text,at\na,01/02/2024\nb,soon\nc,31. Januar 2024\nd,", "- - 2024-01-31 -",
			`line 2: "01/02/2024" could have its day or its month first; line 3: "soon" is not a date or time; write times like 2024-01-31 or 2024-01-31T09:30:00Z; 1 row gives no date`,
		},
		{"a.jsonl", `{"text":"a","date":"2024-01-31"}`, "-", `--time-field: no row has the field "at" (found "text", "date"); check its spelling`},
	} {
		docs, notes, err := readNoting(t, opts, c.name, c.data)
		var days []string
		for _, doc := range docs {
			days = append(days, strings.Replace(doc.Time.Format(time.DateOnly), "0001-01-01", "-", 1))
		}
		if err != nil || strings.Join(days, " ") != c.days || notes.Undated != c.undated {
			t.Errorf("%q: got %v and %q, %v; want %s and %q", c.data, days, notes.Undated, err, c.days, c.undated)
		}
	}
}

func TestTheCollectionsOfAnArchiveAddToItsNotes(t *testing.T) {
	archive := tarred(t, "a.csv", "name,text,at\na,plum,soon\nTotal,,", "b.jsonl", `{"text":"fig","at":null,"name":"b","size":3}`)
	docs, notes, err := readNoting(t, Options{TextFields: fields("text"), TimeField: "at"}, "a.tar", archive)
	undated := strings.HasPrefix(notes.Undated, `"a.csv": line 2: "soon"`) && strings.HasSuffix(notes.Undated, `; "b.jsonl": 1 row gives no date`)
	if err != nil || len(docs) != 2 || !undated || notes.LeftOut != `"a.csv": line 3: totals` || !slices.Equal(notes.UnusedFields, fields("name,size")) {
		t.Errorf("got %q and %+v, %v", summary(docs), notes, err)
	}
}

func TestMetadataThatAnArchiveHoldsCountsAsUnpacked(t *testing.T) {
	archive := tarred(t, "a.csv", "text,"+strings.Repeat("x", 50_000)+strings.Repeat("\na,b", 100))
	_, err := extractAll(t, Options{TextFields: fields("text"), MetadataFields: fields("*"), MaxExpandedSize: 1e6}, "a.tar", archive)
	_ = wantFailed(t, err, "--max-expanded-size")
}

func TestAnEmptyTextColumnIsWarnedOf(t *testing.T) {
	for data, warned := range map[string]bool{"id,text\n1,\n2,": true, "id,text\n1,\n2,b": false, "id,text": false} {
		if _, notes, err := readNoting(t, byID, "a.csv", data); err != nil || strings.Contains(notes.Warning(), "no row has any text") != warned {
			t.Errorf("%q: got %q, %v", data, notes.Warning(), err)
		}
	}
}

func TestAllRowsShareOneBoundedSampleOfTheFirst(t *testing.T) {
	for _, count := range []int{0, 2000} {
		data := "text\n" + strings.Repeat("é", 5000) + "\nRechnung\n" + strings.Repeat("die Heizung leckt\n", count)
		docs, err := extractAll(t, Options{TextFields: fields("text")}, "a.csv", data)
		if err != nil || len(docs) != count+2 || docs[len(docs)-1].Row != fmt.Sprint(count+2) {
			t.Fatalf("got %d rows, %v", len(docs), err)
		}
		sample := docs[0].Siblings
		differs := func(doc Document) bool { return !bytes.Equal(doc.Siblings, sample) }
		if slices.ContainsFunc(docs, differs) || !bytes.Contains(sample, []byte("é\nRechnung\n")) || len(sample) > siblingsBytes+siblingBytes {
			t.Errorf("the sample is %q", sample)
		}
	}
}

package extract

import (
	"bytes"
	"strings"
	"testing"
	"time"

	pq "github.com/parquet-go/parquet-go"
)

func readTickets(t *testing.T, opts Options) ([]Document, Notes, error) {
	t.Helper()
	type post struct {
		Body string   `parquet:"body"`
		Tags []string `parquet:"tags,list"`
	}
	type ticket struct {
		ID     float64   `parquet:"id"`
		Post   *post     `parquet:"post"`
		Opened time.Time `parquet:"opened"`
		Votes  int32     `parquet:"votes"`
	}
	opened := time.Date(2024, 1, 31, 9, 30, 0, 0, time.UTC)
	var file bytes.Buffer
	must(t, pq.Write(&file, []ticket{{7, &post{"boiler\r\nleaks", []string{"heat"}}, opened, 3}, {9, nil, opened, 0}, {7, nil, opened, 0}}))
	return readNoting(t, opts, "tickets.parquet", file.String())
}

func TestParquetIsACollection(t *testing.T) {
	docs, notes, err := readTickets(t, Options{TextFields: fields("post.body"), IDField: "ID", TimeField: "opened", MetadataFields: fields("post.tags")})
	_ = wantFailed(t, err, `row 3: id "7" is already used on row 1`)
	if summary(docs) != "7=boiler leaks|9=" || docs[0].Time.Unix() != 1706693400 || docs[0].Metadata != `{"post.tags":["heat"]}` || strings.Join(notes.UnusedFields, ",") != "votes" {
		t.Errorf("got %+v and %+v", docs, notes)
	}
	docs, _, err = readTickets(t, Options{TextFields: fields("post.body"), MetadataFields: fields("*")})
	if want := `{"id":7,"opened":"2024-01-31T09:30:00Z","post.tags":["heat"],"votes":3}`; err != nil || docs[0].Metadata != want {
		t.Errorf("got %+v, %v; want %s", docs, err, want)
	}
}

func TestParquetWithoutTheTextColumnSaysWhatItHas(t *testing.T) {
	_, _, err := readTickets(t, Options{TextFields: fields("post.bdy")})
	_ = wantFailed(t, err, `no column is named "post.bdy" (found "id", "post.body", "post.tags", "opened", "votes")`)
}

func TestParquetWithoutATextFieldIsItsStrings(t *testing.T) {
	if docs, _, err := readTickets(t, Options{}); err != nil || summary(docs) != "=boiler leaks heat" {
		t.Errorf("got %q, %v", summary(docs), err)
	}
}

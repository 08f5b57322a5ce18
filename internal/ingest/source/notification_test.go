package source

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func record(key string) string {
	return `{"eventName":"ObjectRemoved:Delete","s3":{"bucket":{"name":"docs"},"object":{"key":"` + key + `","size":3}}}`
}

func quoted(text string) string { return string(must(json.Marshal(text))) }

func notifications() map[string][]string {
	event, one := `{"Records":[`+record("a/red+fl%C3%B6wer%2B.txt")+`]}`, []string{"s3://docs/a/red flöwer+.txt"}
	sns := `{"Type":"Notification","Message":` + quoted(event) + `}`
	bridge := func(key string) string {
		return `{"source":"aws.s3","detail-type":"Object Created","detail":{"bucket":{"name":"docs"},"object":{"key":"` + key + `"}}}`
	}
	return map[string][]string{
		"s3://docs/a+b%20c ": {"s3://docs/a+b%20c "},
		"\ufeffs3://docs/a\r\n\r\n  s3://docs/b\r\ns3://docs/a\r\n": {"s3://docs/a", "s3://docs/b"},
		"s3://docs/caf\xe9\nfile:///d/a\n":                          {"s3://docs/caf\ufffdE9", "file:///d/a"},
		`"s3://docs/a"`:                                             {"s3://docs/a"},

		event:                               one,
		event + "\n" + event:                one,
		"[" + event + "]":                   one,
		sns:                                 one,
		`{"Records":[{"Sns":` + sns + `}]}`: one,
		`{"Records":[{"body":` + quoted(sns) + `}]}`: one,

		`{"EventName":"s3:ObjectCreated:Put","Key":"docs/a/b","Records":[` + record("a%2Fb") + `]}`: {"s3://docs/a/b"},
		`{"Records":[` + record("100%") + "," + record("folder/") + "," + record("%00") + `]}`:      {"s3://docs/100%", "s3://docs/\ufffd00"},

		bridge("a"):   {"s3://docs/a"},
		bridge("a+b"): {"s3://docs/a b", "s3://docs/a+b"},

		`{"Service":"Amazon S3","Event":"s3:TestEvent","Bucket":"docs"}`: nil,
		`{"Type":"SubscriptionConfirmation","Message":"Please visit"}`:   nil,
		`{"Records":[]}`: nil,
	}
}

func TestNotifications(t *testing.T) {
	for value, want := range notifications() {
		if got, err := ParseNotification([]byte(value)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v, want %q", value, got, err, want)
		}
	}
}

func TestBadNotifications(t *testing.T) {
	for value, want := range map[string]string{
		"":                     "not a notification",
		`{"hello":1}`:          "not a notification",
		"s3://docs/a\nb":       "line 2: not a notification",
		"file:///d/../etc":     "not a notification",
		"s3://docs":            "termflow scan",
		"s3://a b/c":           "not a bucket name",
		`{"Records":[`:         "invalid S3 event JSON",
		`{"Records":"a"}`:      "invalid S3 event JSON",
		`{"Records":[null]}`:   "not a notification",
		`{"s3":{"bucket":{}}}`: "is missing",

		"s3://docs/" + strings.Repeat("k", 1025):            "longer than",
		strings.Repeat("[", 100) + strings.Repeat("]", 100): "nested",
	} {
		if ids, err := ParseNotification([]byte(value)); ids != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %q, %v, want %q", value, ids, err, want)
		}
	}
}

func FuzzParseNotification(f *testing.F) {
	for value := range notifications() {
		f.Add([]byte(value))
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		ids, err := ParseNotification(value)
		for i, id := range ids {
			if _, ok := parseID(id); !ok || err != nil || slices.Index(ids, id) != i {
				t.Fatalf("got %q among %q, %v", id, ids, err)
			}
		}
	})
}

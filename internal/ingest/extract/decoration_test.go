package extract

import (
	"strings"
	"testing"
)

func TestARowWithoutTextIsADocumentOrIsReported(t *testing.T) {
	for _, c := range []struct {
		opts                Options
		data, want, leftOut string
	}{
		{byID, "id,text\n1,a\nsum,\ntotal,\n", "1=a|sum=|total=", ""},
		{byID, "id,text,calls\nmean,a,1\nsum,,2\nTotal,,3\n", "mean=a|sum=|Total=", ""},
		{byID, "id,text,calls\n1,a,1\nsum,,2\n2,b,3\n", "1=a|sum=|2=b", ""},
		{byID, "id,text,calls\nsum,,2\n", "sum=", ""},
		{byID, "name,id,text\na,1,a\nTotal,2,\n", "1=a|2=", ""},
		{byID, "note,id,text\n,abc,\n,def,b\n", "abc=|def=b", ""},
		{byID, "id,text,size\n,,kg\n1,a,3\n2,b,4\nTotal,,7\n", "1=a|2=b", "line 2: units; line 5: totals"},
		{byID, "name,id,text\na,1,a\nTotal,,\n", "1=a", "line 3: totals"},
		{byID, "1,a\nid,text\n2,b\n", "2=b", "line 1: above the header on line 2"},
		{Options{TextFields: []string{"text"}}, "name,text\na,a\nSum,\nb,b\n", "1=a|2=b", "line 3: totals"},
	} {
		var (
			docs  []Document
			notes Notes
		)
		in := Input{Name: "a.csv", Content: strings.NewReader(c.data), Size: -1, Notes: &notes}
		err := newExtractor(t, c.opts).Read(t.Context(), in, func(doc Document) error {
			docs = append(docs, doc)
			return nil
		})
		if err != nil || summary(docs) != c.want || notes.LeftOut != c.leftOut {
			t.Errorf("%q: got %q without %q, %v; want %q without %q", c.data, summary(docs), notes.LeftOut, err, c.want, c.leftOut)
		}
	}
}

package searchtest

import (
	"fmt"
	"time"

	"github.com/termflow/termflow/internal/search"
)

func timelines(f *fixture) {
	f.start()
	// Each has its first and last document's time, and then the step, the number of buckets and their ends.
	spans := map[string][3]string{
		"instant":   {"2024-03-05T10:30:00Z", "2024-03-05T10:30:00Z", "hour 1 2024-03-05T10 2024-03-05T11"},
		"hours":     {"2024-03-05T10:00:00Z", "2024-03-08T09:59:59Z", "hour 72 2024-03-05T10 2024-03-08T10"},
		"days":      {"2024-03-05T10:00:00Z", "2024-03-08T10:00:00Z", "day 4 2024-03-05T00 2024-03-09T00"},
		"most days": {"1969-12-01T23:00:00Z", "1970-08-07T23:59:59Z", "day 250 1969-12-01T00 1970-08-08T00"},
		"weeks":     {"1969-12-03T23:00:00Z", "1970-08-10T00:00:00Z", "week 37 1969-12-01T00 1970-08-17T00"},
		"months":    {"2015-01-31T23:00:00-02:00", "2024-12-31T00:00:00Z", "month 119 2015-02-01T00 2025-01-01T00"},
		"years":     {"1851-10-18T00:00:00Z", "2024-03-05T00:00:00Z", "year 174 1851-01-01T00 2025-01-01T00"},
		"centuries": {"1605-01-16T00:00:00Z", "2024-03-05T00:00:00Z", "year 211 1604-01-01T00 2026-01-01T00"},
		"all time":  {"0001-01-02T00:00:00Z", "9999-12-31T23:59:59Z", "year 200 0001-01-01T00 0001-01-01T00"},
	}
	var ops []search.Op
	for name, span := range spans {
		for i, written := range []string{span[0], span[1], "0001-01-01T00:00:00Z"} {
			header := english(fmt.Sprint(name, "/", i))
			at, err := time.Parse(time.RFC3339, written)
			f.must(err)
			header.Time = at
			ops = append(ops, document(1, header, "log"), keywords(1, header))
		}
	}
	f.write(ops...)
	for name, span := range spans {
		got, err := f.index.Timeline(f.Context(), search.Selection{Sources: []string{name + "/"}})
		f.must(err)
		const layout = "2006-01-02T15"
		first, last := got.Buckets[0], got.Buckets[len(got.Buckets)-1]
		f.equal(name, fmt.Sprint(got.Step, " ", len(got.Buckets), " ", first.Since.Format(layout), " ", last.Until.Format(layout)), span[2])
		f.equal("the counts of "+name, []int64{first.Documents, last.Documents, got.Undated}, []int64{max(1, 3-int64(len(got.Buckets))), first.Documents, 1})
		for i, bucket := range got.Buckets[1:] {
			f.equal("a bucket's start", bucket.Since, got.Buckets[i].Until)
		}
	}
	undated, err := f.index.Timeline(f.Context(), search.Selection{Text: "log", Sources: []string{"days/2"}})
	f.must(err)
	f.alike("without a dated document", undated, search.Timeline{Step: "day", Undated: 1})
}

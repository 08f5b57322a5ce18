package dates_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/internal/ingest/extract/dates"
)

var spellings = map[string][]string{
	"2024-01-31T09:30:00Z": {
		"2024-01-31T09:30:00Z", "2024-01-31 09:30", "2024-01-31T09:30:00", "2024-01-31t09:30z", "2024-01-31T15:00:00+05:30", "2024-01-31 10:30:00.000 +0100",
		"2024-01-31 09:30:00+00", "2024-01-31 04:30:00-05", "2024-01-31T04:30:00−05:00", "2024-01-31 09:30:00 UTC", "2024-01-31 15:00:00 +0530 IST",
		"2024-01-31 06:30:00 -0300 -03", "2024-01-31T10:30+01:00[Europe/Paris]", "2024:01:31 09:30:00", "20240131T093000Z", "20240131093000", "202401310930",
		"D:20240131103000+01'00'", "1706693400", "1706693400000", "45322.39583333",
		"31/Jan/24 9:30 AM", "Wed Jan 31 09:30:00 +0000 2024", "[31/Jan/2024:02:30:00 -0700]", "Wed Jan 31 10:30:00 2024 +0100", "Wed Jan 31 10:30:00 CET 2024",
		"Wed Jan 31 2024 10:30:00 GMT+0100 (Central European Standard Time)", "31-JAN-24 09.30.00.000000 AM", "Jan 31 2024  9:30:00:000AM",
		"Wed, 31 Jan 2024 09:30:00 GMT", "Wed, 31 Jan 2024 04:30:00 EST", "31 Jan 24 03:30 CST", "Wed,\r\n 31 Jan 124 09 : 30 : 00 Z", "31 Jan 2024 09:30 A",
		"Wed (a (nested) day), 31 Jan 2024 01:30:00 -0800 (PST)", "31 Jan 2024 04:30 (EST)", "Wednesday, 31-Jan-24 09:30:00 UT",
		"1/31/2024 9:30 am", "1/31/2024, 9:30:00\u202fAM", "Jan 31, 2024 at 9:30 a.m.", "January 31st, 2024 6:30pm JST", "9:30 AM - 31 Jan 2024", "31 Jan 2024 3pm +05:30",
		"2024/01/31 10:30:00 AM GMT+1", "2024-01-31 4:30 UTC-5", "2024-01-31 11:30 CEST", "2024-01-31 12:30 AM AKST", "Jan 31 2024 12:30 PM MSK",
		"Mittwoch, 31. Januar 2024 um 10:30 Uhr MEZ", "31.01.2024 09:30", "31.1.2024 klo 9.30", "mercredi 31 janvier 2024 à 9h30", "31 de enero de 2024, 9:30 a. m.",
		"31 января 2024 г., 9:30", "2024年1月31日(水) 9時30分", "2024年1月31日 星期三 上午9:30", "2024년 1월 31일 수요일 오후 6:30 KST", "2024. 1. 31. 오전 9:30:00",
	},
	"2024-01-31T00:00:00Z": {
		"2024-01-31", "2024/1/31", "31.01.2024", "31.01.24", "31. 1. 2024", "01.31.2024", "31/01/2024", "1/31/24", "01-31-24", "31-Jan-24", "31JAN2024", "2024-Jan-31", "20240131", "20240131.0", "45322",
		"January 31, 2024", "the 31st of January, 2024", "Jan. 31, '24", "31. Jänner 2024", "31 janv. 2024", "31 gennaio 2024", "quarta-feira, 31 de janeiro de 2024",
		"31 stycznia 2024 r.", "2024. január 31.", "31. tammikuuta 2024", "31 Ocak 2024 Çarşamba", "31 Ιανουαρίου 2024", "2024年1月31日", "２０２４年０１月３１日", "2024-01-30 24:00",
	},
	"2024-01-01T00:00:00Z":     {"2024", "2024-01", "01/2024", "01/01/2024", "January 2024", "2024年1月", "1er janvier 2024", "1º de enero de 2024"},
	"2024-03-05T00:00:00Z":     {"Mar 5, 2024", "5. März 2024", "5 Mrz 2024", "mar. 5 mars 2024", "mar, 5 mar 2024", "05.03.2024", "5 mrt 2024"},
	"2024-08-06T00:00:00Z":     {"mar., 6 ago. 2024", "6 août 2024", "6 AOUT 2024"},
	"1999-12-31T23:59:59Z":     {"31 Dec 99 23:59:60 GMT", "31 Dec 1999 11:59:59 PM"},
	"2024-01-31T09:30:00.123Z": {"2024-01-31 09:30:00.123+00", "2024-01-31 09:30:00,123"},
	"0001-01-01T00:00:00Z":     {"", " "},
}

func TestDatesReadAsTheyAreWritten(t *testing.T) {
	for want, values := range spellings {
		for _, value := range values {
			if got, err := dates.Parse(value); err != nil || got.Format(time.RFC3339Nano) != want {
				t.Errorf("%q: got %v, %v; want %s", value, got, err, want)
			}
		}
	}
}

func TestWhatIsNoSureDateIsRefused(t *testing.T) {
	for cause, values := range map[string][]string{
		"day or its month first": {"01/02/2024", "1-2-2024 9:30", "24-01-31"},
		"several offsets":        {"2024-01-31 09:30 IST", "Jan 31, 2024 9:30 AM ET"},
		"stands for no date":     {"N/A", "null", "NaN", "-", "0", "0000-00-00 00:00:00", "00.00.0000"},
		"not a date": {
			"soon", "2024-02-30", "2024-13-01", "Jan 31", "Jan-24", "09:30", "Q1 2024", "2024-W05", "3 days ago", "5 jui 2024", "1.2.3", "42", "-1", "1e400",
			"2024-01-31 25:00", "2024-01-31 09:61", "2024-01-31 09:30 XYZ", "2024-01-31 09:30 +9900", "2024-01-31 09:30 Europe/Paris",
			"Jan 31 - Feb 2, 2024", "2024-01-31 2024-02-01", "9999-12-31T23:00:00-05:00", "2024-01-31" + strings.Repeat(" (", 1000),
		},
	} {
		for _, value := range values {
			if got, err := dates.Parse(value); err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), dates.Fix) {
				t.Errorf("%q: got %v, %v; want %q", value, got, err, cause)
			}
		}
	}
}

func TestAColumnSettlesItsAmbiguousDates(t *testing.T) {
	for _, c := range []struct{ column, want string }{
		{"01/02/2024 13/02/2024 soon", "2024-02-01"},
		{"01/02/2024 02/13/2024", "2024-01-02"},
		{"01/02/2024 13/02/2024 02/13/2024", ""},
		{"01/02/2024 2024-02-13 13.02.2024", ""},
		{"01.02.2024 02/13/2024", "2024-02-01"},
		{"01.02.2024 02.13.2024", "2024-01-02"},
		{"24-01-31 99-12-31", "2024-01-31"},
	} {
		values := strings.Fields(c.column)
		got, err := dates.NewColumn(slices.Values(values)).Parse(values[0])
		if c.want == "" && !errors.Is(err, dates.ErrAmbiguous) || c.want != "" && got.Format(time.DateOnly) != c.want {
			t.Errorf("%s: got %v, %v; want %q", c.column, got, err, c.want)
		}
	}
}

func TestWhateverGoWritesIsReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 500 {
		want := time.Unix(random.Int64N(2e9), 0).In(time.FixedZone("", (random.IntN(105)-48)*15*60))
		for _, layout := range []string{time.RFC1123Z, time.RubyDate, "02/Jan/2006:15:04:05 -0700", "Monday, January 2, 06 3:04:05 PM Z07:00", "2.1.2006 15:04:05-07:00", "20060102T150405Z0700"} {
			if got, err := dates.Parse(want.Format(layout)); err != nil || !got.Equal(want) {
				t.Fatalf("%s: got %v, %v", want.Format(layout), got, err)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, values := range spellings {
		for _, value := range values {
			f.Add(value)
		}
	}
	f.Fuzz(func(t *testing.T, value string) {
		got, err := dates.Parse(value)
		if !dates.InRange(got) || got.Location() != time.UTC || err != nil && !got.IsZero() {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for _, value := range []string{"2024-01-31 09:30:00", "1/31/2024 9:30 am", "31.01.2024", "Wed, 31 Jan 2024 09:30:00 +0100"} {
		b.Run(value, func(b *testing.B) {
			for b.Loop() {
				if _, err := dates.Parse(value); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

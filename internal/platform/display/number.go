package display

import "github.com/dustin/go-humanize"

// Bytes writes a size for people, in powers of 1000 as the size flags do.
func Bytes[N ~int | ~int64 | ~uint64](n N) string {
	if n < 0 {
		return "-" + humanize.Bytes(uint64(-n))
	}
	return humanize.Bytes(uint64(n))
}

// Count writes a number with thousands separators.
func Count[N ~int | ~int64 | ~uint64](n N) string { return humanize.Comma(int64(n)) }

// Plural writes a count and a noun whose plural ends in s: "1,200 documents".
func Plural[N ~int | ~int64 | ~uint64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Count(n) + " " + noun + "s"
}

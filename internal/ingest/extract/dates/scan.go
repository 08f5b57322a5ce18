package dates

import (
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const maxOffset = 15 * time.Hour

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// rewrite turns a rare spelling into a usual one, in the texts that it applies to.
type rewrite struct {
	applies func(text string) bool
	from    func() *regexp.Regexp
	to      string
}

var rewrites = []rewrite{
	{isForeign, lazily(`(\d+) ?[年년] ?(\d+) ?[月월](?: ?(\d+) ?[日일号])?`), "$1-$2-$3 "},
	{isForeign, lazily(`(?:星期|周|週).|.(?:曜日?|요일)`), " "},
	{isForeign, lazily(`(\d+) ?[時时点시](?: ?(\d+) ?[分분]?)?(?: ?(\d+) ?[秒초])?`), "$1:0$2:0$3"},
	{isForeign, lazily(`(?:午前|上午|오전) ?([\d:]+)`), " $1 am"},
	{isForeign, lazily(`(?:午後|下午|晚上|오후) ?([\d:]+)`), " $1 pm"},
	{isTerse, lazily(`^(\d{4}):(\d\d):(\d\d)`), "$1-$2-$3"},                                   // EXIF
	{isTerse, lazily(`^(?:d:)?(\d{4})(\d\d)(\d\d)[t _-]?(\d\d):?(\d\d)`), "$1-$2-$3 $4:$5:0"}, // ISO 8601 without separators
	{hidesClock, lazily(`(\d\d(?:,| at| um| kl\.?| klo)? \d\d?)\.(\d\d)\.?`), "$1:$2:0"},      // 9.30
	{hidesClock, lazily(`\b(\d\d?) ?h ?(\d\d)?\b`), "$1:0$2"},                                 // 9h30
	{hidesClock, lazily(`\b(\d\d?) ?([ap]\.?m|uhr)\b`), "$1:0 $2"},                            // 9 am
}

// isTerse spots a year with no usual separator after it.
func isTerse(text string) bool {
	return len(text) > len("20060102") && strings.Trim(text[:len("2006:0")], "0123456789:d") == ""
}

// hidesClock spots room for a clock, but no colon except that of an offset.
func hidesClock(text string) bool {
	before, _, found := strings.Cut(text, ":")
	return strings.Contains(before, " ") && (!found || strings.Contains(before, "+"))
}

func isForeign(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}

// normalise leaves lower case without accents, single spaces, and a clock with colons.
func normalise(value string) string {
	text := strings.Join(strings.Fields(fold(value)), " ")
	for _, r := range rewrites {
		if r.applies(text) && r.from().MatchString(text) {
			text = r.from().ReplaceAllString(text, r.to)
		}
	}
	return text
}

// fold also makes wide digits and typographers' dashes the usual ones, and drops marks of direction.
func fold(text string) string {
	if text = strings.ToLower(text); !isForeign(text) {
		return text
	}
	return norm.NFC.String(strings.Map(func(r rune) rune {
		switch {
		case unicode.In(r, unicode.Mn, unicode.Cf):
			return -1
		case unicode.Is(unicode.Pd, r), r == '−':
			return '-'
		}
		return r
	}, norm.NFKD.String(text)))
}

// cutComments removes what stands in parentheses, as in mail and JavaScript, and returns the last of it.
func cutComments(text string) (rest, last string) {
	for {
		start := strings.LastIndexByte(text, '(')
		inner, after, closed := strings.Cut(text[start+1:], ")")
		if start < 0 || !closed {
			return text, last
		}
		if text = text[:start] + " " + after; last == "" {
			last = inner
		}
	}
}

// A clock's numbers may have a zero too many, which lets a rewrite leave them out.
var clockPattern = lazily(`(?:^|[^\d+])(\d\d?) ?: ?(0?\d\d?)(?: ?: ?(0?\d\d?)(?:[.,:](\d+))?)?(?: ?([ap])\.? ?m\b\.?)?(?:\D|$)`)

// cutClock removes the time of day, which is negative if no clock shows it.
func cutClock(text string) (rest string, clock time.Duration, found bool) {
	// No clock starts long before the first colon, and a regexp is slow to find that out.
	colon := strings.IndexByte(text, ':')
	if colon < 0 {
		return text, 0, false
	}
	date := strings.TrimRight(text[:colon], " ")
	date = text[:max(len(date)-len(" 15"), 0)]
	text = text[len(date):]
	at := clockPattern().FindStringSubmatchIndex(text)
	if at == nil {
		return date + text, 0, false
	}
	end := 0
	group := func(i int) string {
		if at[2*i] < 0 {
			return ""
		}
		end = at[2*i+1]
		return text[at[2*i]:end]
	}
	hour, minute, second, fraction, half := number(group(1)), number(group(2)), number(group(3)), group(4), group(5)
	if half != "" {
		end += strings.IndexByte(text[end:], 'm') + 1
		if hour <= 12 {
			hour %= 12
		}
		if half == "p" && hour < 12 {
			hour += 12
		}
	}
	const leapSecond = 60
	clock = time.Duration(hour*3600+minute*60+min(second, 59))*time.Second + time.Duration(number((fraction + "000000000")[:9]))
	if clock > 24*time.Hour || minute > 59 || second > leapSecond {
		clock = -1
	}
	return date + text[:at[2]] + " " + text[end:], clock, true
}

var (
	offsetPattern = lazily(`(?:(?: |gmt|utc?) ?-|\+)(\d\d?)[:']?(\d\d)?\b`)
	// Java puts one after the offset.
	regionPattern = lazily(`\[[a-z]+/[a-z_/-]+\]`)
)

// cutOffset removes all offsets from UTC, and returns the first.
func cutOffset(text string) (rest string, offset time.Duration, found bool) {
	if strings.Trim(text, "0123456789./-") == "" { // most have none
		return text, 0, false
	}
	match := offsetPattern().FindStringSubmatch(text)
	if match == nil {
		return text, 0, false
	}
	offset = time.Duration(number(match[1])*60+number(match[2])) * time.Minute
	if strings.Contains(match[0], "-") {
		offset = -offset
	}
	return regionPattern().ReplaceAllString(offsetPattern().ReplaceAllString(text, " "), " "), offset, true
}

// tokens lists the runs of digits and those of letters.
func tokens(text string) []string {
	var list []string
	for _, run := range strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }) {
		start := 0
		for i := 1; i <= len(run); i++ {
			if i == len(run) || isDigit(run[i]) != isDigit(run[start]) {
				list, start = append(list, run[start:i]), i
			}
		}
	}
	return list
}

package find

import (
	"regexp"
	"strings"
)

// calendarWords only tell the time, so they would stand out in every period and say nothing about it.
const calendarWords = `monday tuesday wednesday thursday friday saturday sunday
	january february march april may june july august september october november december
	jan feb mar apr jun jul aug sep sept oct nov dec
	utc gmt bst cet cest est edt cst cdt mst mdt pst pdt`

type calendar map[string]bool

// calendarTerms has them stemmed too, as most analyzers leave them.
func (c *corpus) calendarTerms() calendar {
	terms := calendar{}
	for token := range c.analyzers.Tokens("en", calendarWords) {
		terms[token.Term], terms[calendarWords[token.Start:token.End]] = true, true
	}
	return terms
}

var ordinal = regexp.MustCompile(`^\d\d?(st|nd|rd|th)$`)

// holds reports whether a word, or every word of a phrase, is one of them or a day such as "3rd".
func (c calendar) holds(term string) bool {
	for word := range strings.SplitSeq(term, " ") {
		if !c[word] && !ordinal.MatchString(word) {
			return false
		}
	}
	return true
}

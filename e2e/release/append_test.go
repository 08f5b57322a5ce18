package release_test

import (
	"fmt"
	"strings"
	"testing"
)

// The release stored no bookmark. The upgrade's reading sets one, and the appends go on from it.
func TestTheReleasesCollectionCanBeAppendedTo(t *testing.T) {
	t.Parallel()
	s, rows := newSite(t, release(t), false), "id,text\n"
	for id := range 200 {
		rows += fmt.Sprintf("%d,%s\n", id, strings.Repeat("the printer is jammed ", 10))
	}
	const run = "run $SOURCE --text-field text --id-field id --format jsonl"
	s.write(map[string]string{"log.csv": rows})
	s.mentions(0, run, "#row=199")
	s.version = today(t)
	for _, word := range []string{"quokka", "wombat"} {
		rows += word + ",a " + word + " has eaten the toner\n"
		s.write(map[string]string{"log.csv": rows})
		s.mentions(0, run, "#row=199", `"word":"`+word+`"`)
	}
	s.mentions(0, "verify", "no differences")
}

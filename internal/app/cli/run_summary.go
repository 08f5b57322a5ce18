package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/app/web"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/ingest/extract"
	"github.com/termflow/termflow/internal/pipeline/health"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/services/loader"
)

// report names a load's failures and sums it up. It returns the error that gives exit status 3.
func (r *runner) report(result corpus.LoadResult) error {
	outcome := r.nameFailures(result.Failures)
	r.say("%s, %s, %s offloaded, %s skipped, %s failed, in %.1fs",
		display.Plural(result.Documents, "document"), display.Bytes(result.Bytes), display.Count(result.Offloaded),
		display.Count(result.Skipped), display.Count(result.Failed), time.Since(r.began).Seconds())
	r.nameSkips(result.Skips)
	r.nameGuesses(result.Guessed)
	if result.Kept > 0 {
		r.say("Kept the last good version of %s that could not be read this time.", display.Plural(result.Kept, "document"))
	}
	r.nameFirstFew(result.LeftOut, "Left out of %s as not data: %s.", "Rows were left out of %s too")
	r.nameFirstFew(result.Warnings, "Warning about %s: %s.", "There are warnings about %s")
	r.nameUnusedFields(result.UnusedFields)
	r.nameDroppedFlags(result.DroppedFlags)
	if scan := result.Scan; scan.Changed < scan.Listed || scan.Deleted > 0 {
		r.say("Of %s, %s new or changed; %s deleted.",
			display.Plural(scan.Listed, "object"), display.Count(scan.Changed), display.Count(scan.Deleted))
	}
	if result.CorpusSize > result.Documents {
		r.say("Scored as part of a corpus of %s, which includes the sources of earlier runs.", display.Plural(result.CorpusSize, "document"))
	}
	r.nameProblems(result.Problems)
	switch {
	case r.listener != nil && r.serving.Web.AllowWrite:
		r.say("Next: push a file with `curl -T FILE '%[1]sapi/v1/document?id=NAME&wait=true'`, or open %[1]s in a browser.", web.URL(r.listener))
	case r.listener != nil:
		r.say("Next: open %s in a browser.", web.URL(r.listener))
	case !r.flags.NoIndex && result.Documents > 0:
		r.say("Next: `termflow search WORD%[1]s`, or `termflow serve%[1]s` for the web page.", r.locationFlags())
	}
	return outcome
}

func (r *runner) nameProblems(problems []health.Problem) {
	for _, problem := range problems[:min(len(problems), mostNamed)] {
		r.warn(problem)
	}
	if len(problems) > mostNamed {
		r.say("`termflow status%s` names %s.", r.locationFlags(), display.Plural(len(problems)-mostNamed, "more problem"))
	}
}

// mostNamed is how many objects or sources get a line of their own.
const mostNamed = 5

// mostListed keeps a list of types or columns to about a line.
const mostListed = 12

// nameSkips gives a line to each reason and fix, which counts its files by type.
func (r *runner) nameSkips(skips map[extract.Skipped]corpus.Files) {
	type line struct{ reason, fix string }
	lines := map[line]map[string]corpus.Files{}
	for kind, files := range skips {
		l := line{kind.Reason, kind.Fix()}
		if lines[l] == nil {
			lines[l] = map[string]corpus.Files{}
		}
		lines[l][kind.Type] = files
	}
	for _, l := range slices.SortedFunc(maps.Keys(lines), func(a, b line) int {
		return cmp.Or(cmp.Compare(total(lines[b]), total(lines[a])), cmp.Compare(a.reason, b.reason), cmp.Compare(b.fix, a.fix))
	}) {
		counts := countByGroup(lines[l])
		if _, untyped := lines[l][""]; !untyped {
			counts = ": " + counts
		}
		r.say("Skipped as %s%s.", l.reason, strings.TrimSuffix(counts+"; "+l.fix, "; "))
	}
}

func (r *runner) nameGuesses(guessed map[string]corpus.Files) {
	if len(guessed) > 0 {
		r.say("Guessed the encoding of %s: %s. If their words look wrong, name it with --encoding.", display.Plural(total(guessed), "file"), countByGroup(guessed))
	}
}

// nameFirstFew prints the notes on the first few objects, and counts the rest.
func (r *runner) nameFirstFew(notes map[string]string, each, rest string) {
	ids := slices.Sorted(maps.Keys(notes))
	for _, id := range ids[:min(len(ids), mostNamed)] {
		r.say(each, shortID(id), notes[id])
	}
	if len(ids) > mostNamed {
		r.say(rest+"; `termflow cat manifest%s` names them.", display.Plural(len(ids)-mostNamed, "more file"), r.locationFlags())
	}
}

func (r *runner) nameUnusedFields(unused map[string]bool) {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(unused)) {
		names = append(names, strconv.Quote(name))
	}
	if len(names) > 0 {
		r.say("Columns not used: %s. To filter by them, add --metadata-field NAME, or '*' for all.", listFirst(names))
	}
}

// withoutFlag says what becomes of a source that loses a flag.
var withoutFlag = map[string]string{
	"text-field":     "each collection is now one document",
	"id-field":       "rows are now numbered, and so have other ids",
	"title-field":    "rows have lost their titles",
	"time-field":     "rows have lost their times",
	"metadata-field": "rows have lost their fields",
	"encoding":       "encodings are now guessed",
	"include":        "all its files are now read",
	"exclude":        "the files that were excluded are now read",
	"hidden":         "its hidden files have left the corpus",
	"converter":      "what was converted has left the corpus",
}

func (r *runner) nameDroppedFlags(dropped []loader.Dropped) {
	flags, effects := map[string][]string{}, map[string][]string{}
	for _, d := range dropped {
		flags[d.Location] = append(flags[d.Location], d.Flag)
		noRows := slices.ContainsFunc(dropped, func(other loader.Dropped) bool { return other.Location == d.Location && other.Name() == "text-field" })
		name := d.Name()
		if noRows && strings.HasSuffix(name, "-field") {
			name = "text-field"
		}
		if effect := cmp.Or(withoutFlag[name], "the default limits apply"); !slices.Contains(effects[d.Location], effect) {
			effects[d.Location] = append(effects[d.Location], effect)
		}
	}
	for _, location := range slices.Sorted(maps.Keys(flags)) {
		r.say("%s was read with %s until now. Without that, %s. To undo this, run it with the same flags again.",
			shortID(location), strings.Join(flags[location], " "), strings.Join(effects[location], ", and "))
	}
}

func total(groups map[string]corpus.Files) (count int64) {
	for _, files := range groups {
		count += files.Count
	}
	return count
}

// countByGroup counts the files of each group, the largest first. A lone one is named.
func countByGroup(files map[string]corpus.Files) string {
	groups := slices.SortedFunc(maps.Keys(files), func(a, b string) int { return cmp.Or(cmp.Compare(files[b].Count, files[a].Count), cmp.Compare(a, b)) })
	for i, group := range groups {
		which := display.Count(files[group].Count)
		if lone := files[group]; lone.Count == 1 && lone.InArchive {
			which = "1 in " + shortID(lone.ID)
		} else if lone.Count == 1 {
			which = shortID(lone.ID)
		}
		groups[i] = fmt.Sprintf("%s (%s)", group, which)
	}
	return listFirst(groups)
}

func listFirst(items []string) string {
	if len(items) > mostListed {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:mostListed], ", "), len(items)-mostListed)
	}
	return strings.Join(items, ", ")
}

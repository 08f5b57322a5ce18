package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/app/web"
	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/platform/display"
	pb "github.com/termflow/termflow/proto/termflow/v1"
	"github.com/termflow/termflow/services/loader"
)

func (r *runner) summarise(census *pipeline.Census, report loader.Report, failed int) {
	totals := census.Totals(r.named)
	r.say("%s, %s, %s offloaded, %s skipped, %s failed, in %.1fs",
		display.Plural(totals.Documents, "document"), display.Bytes(totals.Bytes), display.Count(totals.Offloaded),
		display.Count(int(totals.Skipped)+len(report.Skipped)), display.Count(failed), time.Since(r.began).Seconds())
	if reasons := r.skipReasons(census, report); reasons != "" {
		r.say("Skipped: %s.", reasons)
	}
	if totals.Kept > 0 {
		r.say("Kept the last good version of %s that could not be read this time.", display.Plural(totals.Kept, "document"))
	}
	r.nameLeftOut(census)
	if report.Changed < report.Listed || report.Deleted > 0 {
		r.say("Of %s, %s new or changed; %s deleted.",
			display.Plural(report.Listed, "object"), display.Count(report.Changed), display.Count(report.Deleted))
	}
	if all := census.Totals(func(string) bool { return true }); all.Documents > totals.Documents {
		r.say("Scored as part of a corpus of %s, which includes the sources of earlier runs.", display.Plural(all.Documents, "document"))
	}
	if r.listener != nil {
		r.say("Next: open %s in a browser.", web.URL(r.listener))
	} else if !r.flags.NoIndex && totals.Documents > 0 {
		r.say("Next: `termflow search WORD%[1]s`, or `termflow serve%[1]s` for the web page.", r.locationFlags())
	}
}

// nameLeftOut names the rows that were taken for no data, in the first few files that have any.
func (r *runner) nameLeftOut(census *pipeline.Census) {
	const mostNamed = 5
	var ids []string
	for id, entry := range census.Entries {
		if entry.GetOutcome() == pb.Outcome_OUTCOME_LOADED && entry.GetReason() != "" && r.named(id) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	for _, id := range ids[:min(len(ids), mostNamed)] {
		r.say("Left out of %s as not data: %s.", shortID(id), census.Entries[id].GetReason())
	}
	if len(ids) > mostNamed {
		r.say("Rows were left out of %s too; `termflow cat manifest%s` names them.", display.Plural(len(ids)-mostNamed, "more file"), r.locationFlags())
	}
}

// skipReasons counts the skipped objects by reason, commonest first. A lone one is named.
func (r *runner) skipReasons(census *pipeline.Census, report loader.Report) string {
	ids := map[string][]string{}
	for id, entry := range census.Entries {
		if entry.GetOutcome() == pb.Outcome_OUTCOME_SKIPPED && r.named(id) {
			ids[entry.GetReason()] = append(ids[entry.GetReason()], id)
		}
	}
	for _, skipped := range report.Skipped {
		reason := strings.TrimPrefix(skipped.Reason, "is ")
		ids[reason] = append(ids[reason], skipped.ID)
	}
	reasons := slices.SortedFunc(maps.Keys(ids), func(a, b string) int { return cmp.Or(len(ids[b])-len(ids[a]), cmp.Compare(a, b)) })
	for i, reason := range reasons {
		which := display.Count(len(ids[reason]))
		if len(ids[reason]) == 1 {
			which = shortID(ids[reason][0])
		}
		reasons[i] = fmt.Sprintf("%s (%s)", reason, which)
	}
	return strings.Join(reasons, ", ")
}

package release_test

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Each version makes a corpus of its own, and takes every step on it.
func TestCommandsAndRoutesKeepTheirFields(t *testing.T) {
	t.Parallel()
	onBothSites(t, func(t *testing.T, cluster bool) {
		t.Helper()
		use := func(v version) facts {
			s := newSite(t, v, cluster)
			s.fill()
			seen := s.observe(slices.Concat(answers, records, operations), "jsonl", "csv")
			s.stop()
			s.write(map[string]string{"edited.txt": changedFiles["edited.txt"]})
			maps.Copy(seen, s.observe(lastOperations, "jsonl", "csv"))
			return seen
		}
		before := use(release(t))
		if cluster {
			report(t, "no step covers a part of the release", uncovered(t, before))
		}
		report(t, "a program written against the release would break", before.fields().lostIn(use(today(t)).fields()))
	})
}

// uncovered lists the release's commands, routes and metrics that the steps did not reach.
func uncovered(t *testing.T, seen facts) (missed []string) {
	t.Helper()
	var lines []string
	for _, step := range slices.Concat(answers, records, operations, lastOperations) {
		lines = append(lines, "termflow "+step.line)
	}
	taken := strings.Join(slices.AppendSeq(append(lines, "termflow serve"), maps.Keys(seen)), "\n")
	var wanted []string
	for command := range helpPages(t, release(t), "termflow") {
		if !strings.HasPrefix(command, "termflow completion ") {
			wanted = append(wanted, command)
		}
	}
	route := regexp.MustCompile(`openapi\.json: \.paths\.(/[^.]*)\.(get|post)$`)
	for path := range seen {
		if found := route.FindStringSubmatch(path); found != nil {
			wanted = append(wanted, strings.ToUpper(found[2])+" web"+found[1])
		}
	}
	page, err := os.ReadFile(filepath.Join(release(t).tree, "docs", "monitoring.md"))
	must(t, err)
	wanted = append(wanted, regexp.MustCompile(`termflow_\w+`).FindAllString(string(page), -1)...)
	return slices.DeleteFunc(wanted, func(name string) bool { return strings.Contains(taken, name) })
}

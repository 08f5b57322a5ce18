package health

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/platform/display"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// staleMargin is longer than a watch may leave its scans unrecorded.
const staleMargin = 2 * time.Minute

func (v *Viewpoint) sourceProblems(location string, scan *pb.Scan, omissions *pb.Omissions, now time.Time) (problems []Problem) {
	if fault := v.faultOf(location, scan); fault != nil {
		problems = append(problems, v.faultProblem(location, fault))
	} else {
		for _, unreadable := range omissions.GetUnreadable() {
			problems = append(problems, v.unreadableProblem(location, unreadable))
		}
	}
	if v.Folder == nil && isStale(scan, now) { // a data folder is watched only while someone wants it to be
		problems = append(problems, Problem{
			Kind: ScanStale, Source: location,
			Problem: fmt.Sprintf("%s was last scanned at %s", location, scan.GetTime().AsTime().Format(time.RFC3339)),
			Cause:   fmt.Sprintf("the scans that %s made every %s have stopped", scan.GetHost(), scan.GetInterval().AsDuration()),
			Fix:     fmt.Sprintf("start their loader or schedule again; if that was meant, run %s once", v.command("scan", location)),
		})
	}
	return problems
}

// faultOf takes a folder that is back for mended, unless another machine may be the one that misses it.
func (v *Viewpoint) faultOf(location string, scan *pb.Scan) *pb.Fault {
	now, glanced := v.Faults[location]
	if glanced && v.Folder != nil && scan.GetFault().GetKind() == pb.FaultKind_FAULT_KIND_MISSING {
		return now
	}
	return cmp.Or(now, scan.GetFault())
}

// isStale reports whether two scans in a row have been missed.
func isStale(scan *pb.Scan, now time.Time) bool {
	limit := 2*(scan.GetInterval().AsDuration()+scan.GetTook().AsDuration()) + staleMargin
	return scan.GetInterval() != nil && min(now.Sub(scan.GetTime().AsTime()), now.Sub(scan.GetDelayed().AsTime())) > limit
}

func (v *Viewpoint) faultProblem(location string, fault *pb.Fault) Problem {
	var counted string
	if documents := fault.GetDocuments(); documents > 0 {
		counted = ", and the corpus still counts " + display.Plural(documents, "document") + " from it"
	}
	scan, forget := v.command("scan", location), v.command("scan --allow-empty", location)
	p := Problem{Source: location}
	switch fault.GetKind() {
	case pb.FaultKind_FAULT_KIND_MISSING:
		p.Kind, p.Problem, p.Cause = SourceMissing, location+" is gone"+counted, "it was moved, deleted or unmounted"
		p.Fix = fmt.Sprintf("forget it with %s, or bring it back and run %s", forget, scan)
		if v.Folder == nil {
			p.Fix = fmt.Sprintf("forget it with %s and take it out of any loader's --source, or bring it back and run %s", forget, scan)
		}
	case pb.FaultKind_FAULT_KIND_EMPTY:
		p.Kind, p.Problem, p.Cause = SourceEmpty, location+" has turned up empty"+counted, "it was emptied or unmounted, or --include and --exclude leave nothing"
		p.Fix = fmt.Sprintf("delete its documents with %s, or bring its files back and run %s", forget, scan)
	default:
		p.Kind, p.Problem = SourceUnreadable, location+" cannot be listed, so its changes are missed"
		p.Cause, p.Fix = strings.TrimPrefix(fault.GetError(), location+": "), "then run "+scan
	}
	return p
}

func (v *Viewpoint) unreadableProblem(location string, unreadable *pb.Skip) Problem {
	what := display.Plural(unreadable.GetCount(), "path") + " in " + location
	if names := unreadable.GetNames(); unreadable.GetCount() == 1 && len(names) == 1 {
		what = names[0]
	} else if len(names) > 0 {
		what += ", such as " + names[0] + ","
	}
	cause, fix, _ := strings.Cut(unreadable.GetReason(), "; ")
	return Problem{
		Kind: SourceUnreadable, Source: location, Problem: what + " could not be read by the last scan",
		Cause: cause, Fix: fix + "; then run " + v.command("scan", location),
	}
}

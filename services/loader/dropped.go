package loader

import (
	"maps"
	"slices"
	"strings"

	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// Dropped is a flag that a location was read with until now. Sources are remembered with
// their flags, but naming one again replaces them, which is easily done by mistake.
type Dropped struct {
	Location string
	// Flag is as it was given, such as --text-field=body.
	Flag string
}

// Name returns the flag's name, without its dashes.
func (d Dropped) Name() string {
	name, _, _ := strings.Cut(strings.TrimPrefix(d.Flag, "--"), "=")
	return name
}

// DroppedFlags lists what adding sources to the remembered ones would take away.
func DroppedFlags(remembered, added []*pb.Source) []Dropped {
	var dropped []Dropped
	for _, now := range added {
		var around *pb.Source // the innermost of those that hold it
		for _, old := range remembered {
			switch {
			case holds(old, now.GetLocation()) && len(old.GetLocation()) > len(around.GetLocation()):
				around = old
			case holds(now, old.GetLocation()):
				dropped = append(dropped, lacking(old.GetLocation(), old, now)...)
			}
		}
		dropped = append(dropped, lacking(now.GetLocation(), around, now)...)
	}
	return dropped
}

// lacking leaves out a flag that has another value now, as that was meant.
func lacking(location string, old, now *pb.Source) []Dropped {
	var dropped []Dropped
	for _, flag := range old.GetFlags() {
		d := Dropped{location, flag}
		if !slices.ContainsFunc(now.GetFlags(), func(given string) bool { return Dropped{Flag: given}.Name() == d.Name() }) {
			dropped = append(dropped, d)
		}
	}
	for _, fileType := range slices.Sorted(maps.Keys(old.GetConverters())) {
		if now.GetConverters()[fileType] == "" {
			dropped = append(dropped, Dropped{location, "--converter=" + fileType + "=…"})
		}
	}
	return dropped
}

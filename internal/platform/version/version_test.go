package version

import (
	"runtime/debug"
	"testing"
)

func TestVersionFallsBackToBuildInfo(t *testing.T) {
	checkout := []debug.BuildSetting{{Key: "vcs.revision", Value: "0123456789abcdef"}, {Key: "vcs.modified", Value: "true"}}
	for want, info := range map[string]*debug.BuildInfo{
		"dev":                    nil,
		"v1.2.3":                 {Main: debug.Module{Version: "v1.2.3"}, Settings: checkout},
		"dev-0123456789ab+dirty": {Main: debug.Module{Version: "(devel)"}, Settings: checkout},
	} {
		if got := fromBuild(info); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if Version == "" {
		t.Error("Version is empty")
	}
}

package version

import (
	"runtime/debug"
	"testing"
)

func TestVersionFallsBackToBuildInfo(t *testing.T) {
	const checkout = "v0.0.0-20260101120000-0123456789ab+dirty"
	for recorded, want := range map[string]string{"": "dev", "(devel)": "dev", "v1.2.3": "v1.2.3", checkout: checkout} {
		if got := fromBuild(&debug.BuildInfo{Main: debug.Module{Version: recorded}}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := fromBuild(nil); got != "dev" {
		t.Errorf("got %q without build information", got)
	}
	if Version == "" {
		t.Error("Version is empty")
	}
}

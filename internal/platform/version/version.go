// Package version says which build of termflow is running.
package version

import "runtime/debug"

// Version is the release, set with
// -ldflags "-X github.com/termflow/termflow/internal/platform/version.Version=v1.2.3".
// Other builds get what the Go toolchain recorded, or "dev".
var Version string

//nolint:gochecknoinits // the linker can only set a variable that has no computed initial value
func init() {
	if Version == "" {
		info, _ := debug.ReadBuildInfo()
		Version = fromBuild(info)
	}
}

func fromBuild(info *debug.BuildInfo) string {
	if info == nil {
		return "dev"
	}
	if v := info.Main.Version; v != "" && v != "(devel)" {
		return v
	}
	var revision, dirty string
	for _, setting := range info.Settings {
		switch {
		case setting.Key == "vcs.revision":
			revision = "-" + setting.Value[:min(12, len(setting.Value))]
		case setting.Key == "vcs.modified" && setting.Value == "true":
			dirty = "+dirty"
		}
	}
	return "dev" + revision + dirty
}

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

// fromBuild relies on the toolchain, which gives a build in a checkout a version that names its commit.
func fromBuild(info *debug.BuildInfo) string {
	if info == nil || info.Main.Version == "" || info.Main.Version == "(devel)" {
		return "dev"
	}
	return info.Main.Version
}

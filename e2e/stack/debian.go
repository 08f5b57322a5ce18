package stack

import (
	"context"
	"fmt"
	"io/fs"
	"os"
)

// Debian returns a folder in the cache with the files of these packages, and installs nothing.
func Debian(ctx context.Context, packages ...string) (string, error) {
	return cached(ctx, "debian", packages, func(dir string) error { return unpackDebian(ctx, dir, packages) })
}

// unpackDebian pins no version, since Debian withdraws one when it publishes the next.
func unpackDebian(ctx context.Context, dir string, packages []string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := runTool(ctx, dir, "apt-get", append([]string{"download"}, packages...)...); err != nil {
		return fmt.Errorf("%w\nOn Debian 12, run 'apt-get update' first", err)
	}
	debs, err := fs.Glob(os.DirFS(dir), "*.deb")
	if err != nil {
		return err
	}
	for _, deb := range debs {
		if err := runTool(ctx, dir, "dpkg-deb", "--extract", deb, "."); err != nil {
			return err
		}
	}
	return nil
}

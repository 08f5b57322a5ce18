//go:build !linux

package source

import "os"

func openWithoutLinks(string) *os.File { return nil }

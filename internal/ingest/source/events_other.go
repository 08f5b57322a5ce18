//go:build !linux && !darwin

package source

import "time"

const mostWatchedEntries = 4000

// isRemote cannot tell, so every source is scanned.
func isRemote(string) bool { return true }

func tickIsOver(string, time.Time) bool { return false }

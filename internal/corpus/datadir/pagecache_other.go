//go:build !linux && !darwin

package datadir

// pageCacheID is unknown here, so every unclean exit counts as a power cut.
func pageCacheID(string) string { return "" }

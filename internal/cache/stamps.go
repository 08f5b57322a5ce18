package cache

import (
	"os"
	"path/filepath"
)

// Stamps says whose data each of the caches under root holds, by folder.
func Stamps(root string) map[string]string {
	stamps := map[string]string{}
	entries, _ := os.ReadDir(root) // a missing root holds none
	for _, entry := range entries {
		if dir := filepath.Join(root, entry.Name()); entry.IsDir() {
			stamps[dir] = readStamp(dir)
		}
	}
	return stamps
}

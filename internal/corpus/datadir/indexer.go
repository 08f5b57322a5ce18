package datadir

import (
	"os"
	"path/filepath"
)

const indexerFile = "last-indexer"

// LastIndexer names the indexer that a folder's latest writer ran, or is "" if it ran none.
// It tells a search, without loading the topics, whether its index may have been left behind.
func LastIndexer(path string) (indexer string, known bool) {
	name, err := os.ReadFile(filepath.Join(path, indexerFile))
	return string(name), err == nil
}

// LastIndexer is that of this folder.
func (f *Folder) LastIndexer() (indexer string, known bool) { return LastIndexer(f.path) }

// SetLastIndexer is for the writer, as it starts its stages.
func (f *Folder) SetLastIndexer(indexer string) error {
	if last, known := f.LastIndexer(); known && last == indexer {
		return nil
	}
	return writeBytesSynced(filepath.Join(f.path, indexerFile), []byte(indexer))
}

package source

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestAWalkOfALargeFolderVisitsWhatTheStandardOneDoes(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	for i := range 3 * entriesAtOnce {
		name := filepath.Join(root, fmt.Sprint(i))
		var err error
		switch i % 20 {
		case 0, 1:
			err = os.MkdirAll(name+"/inner", 0o700)
		case 2:
			err = os.Symlink(root, name)
		default:
			err = os.WriteFile(name, nil, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	visits := func(walk func(string, fs.WalkDirFunc) error) (visited []string) {
		err := walk(root, func(name string, entry fs.DirEntry, _ error) error {
			info, err := entry.Info()
			visited = append(visited, fmt.Sprint(name, entry.Name(), entry.Type(), info.Mode()))
			if name != root && entry.IsDir() && name[len(name)-1] == '1' {
				return fs.SkipDir
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		return slices.Sorted(slices.Values(visited))
	}
	if got, want := visits(walkDir), visits(filepath.WalkDir); !slices.Equal(got, want) {
		t.Errorf("%d visits, want %d", len(got), len(want))
	}
}

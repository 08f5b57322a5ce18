package stack

import (
	"errors"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestCacheInstallsOnceAndRedoesAFailure(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	set := []string{"tool=1"}
	errBroken := errors.New("broken download")
	_, err := cached(t.Context(), "kind", set, func(dir string) error {
		return errors.Join(writeFiles(dir, map[string]string{"half": ""}), errBroken)
	})
	if !errors.Is(err, errBroken) {
		t.Fatalf("got %v", err)
	}

	var installs atomic.Int32
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			dir, err := cached(t.Context(), "kind", set, func(dir string) error {
				installs.Add(1)
				return writeFiles(dir, map[string]string{"whole": ""})
			})
			if err != nil || !exists(filepath.Join(dir, "whole")) || exists(filepath.Join(dir, "half")) {
				t.Errorf("%s is not a fresh, whole installation (error: %v)", dir, err)
			}
		})
	}
	callers.Wait()
	if got := installs.Load(); got != 1 {
		t.Errorf("installed %d times", got)
	}
}

func TestAMissingInstallerSaysHowToGetIt(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("PATH", t.TempDir())
	if _, err := Conda(t.Context(), seaweedFSPackage); err == nil || !strings.Contains(err.Error(), "install micromamba") {
		t.Errorf("without micromamba: %v", err)
	}
	if _, err := Maven(t.Context(), kafkaArtifacts...); err == nil || !strings.Contains(err.Error(), "install maven") {
		t.Errorf("without Maven: %v", err)
	}
}

package cache_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/platform/cache"
)

func use(t *testing.T, root, identity string, work func(*cache.Cache) error) {
	t.Helper()
	if err := cache.Use(t.Context(), zap.NewNop(), cache.Claim{Root: root, Identity: identity}, work); err != nil {
		t.Fatal(err)
	}
}

func fill(c *cache.Cache) error {
	return c.Table(0, 'a').Apply(7, cache.Change{ID: "k", Value: []byte("v")})
}

// contents reads a table back as "position entries".
func contents(t *testing.T, root, identity string) (text string) {
	t.Helper()
	use(t, root, identity, func(c *cache.Cache) error {
		position, err := c.Table(0, 'a').Position()
		if text = fmt.Sprint(position); err != nil {
			return err
		}
		return c.Table(0, 'a').Scan("", "", func(id string, value []byte) error {
			text += fmt.Sprintf(" %s=%s", id, value)
			return nil
		})
	})
	return text
}

func TestACacheIsKeptOnlyForItsOwnPipeline(t *testing.T) {
	root := t.TempDir()
	use(t, root, "ours", fill)
	if got := contents(t, root, "ours"); got != "7 k=v" {
		t.Errorf("reopened: %q", got)
	}
	if got := contents(t, root, "theirs"); got != "0" {
		t.Errorf("for another pipeline: %q", got)
	}
}

func TestADamagedCacheStartsEmpty(t *testing.T) {
	for _, pattern := range []string{"*.sst", "MANIFEST*"} {
		root := t.TempDir()
		use(t, root, "ours", fill)
		files, _ := filepath.Glob(filepath.Join(root, "*", "db", pattern))
		if len(files) == 0 {
			t.Fatalf("no %s to damage", pattern)
		}
		for _, file := range files {
			content, err := os.ReadFile(file)
			if err == nil {
				copy(content, "rubbish, rubbish")
				err = os.WriteFile(file, content, 0o600)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		if got := contents(t, root, "ours"); got != "0" {
			t.Errorf("%s: got %q", pattern, got)
		}
	}
}

func TestTwoInstancesShareAFolderButNotACache(t *testing.T) {
	root := t.TempDir()
	use(t, root, "ours", func(c *cache.Cache) error {
		err := fill(c)
		if got := contents(t, root, "ours"); got != "0" {
			t.Errorf("the second instance sees %q", got)
		}
		return err
	})
}

func TestScanAndDropStayWithinTheirRange(t *testing.T) {
	use(t, t.TempDir(), "", func(c *cache.Cache) error {
		for partition := range 2 {
			for _, id := range []string{"a", "b\xff", "b\xff1", "b\xff2", "c"} {
				if err := c.Table(partition, 'a').Apply(1, cache.Change{ID: id, Value: []byte{}}); err != nil {
					return err
				}
			}
		}
		if err := c.Drop(0); err != nil {
			return err
		}
		var got []string
		for partition := range 2 {
			err := c.Table(partition, 'a').Scan("b\xff", "b\xff1", func(id string, _ []byte) error {
				got = append(got, fmt.Sprint(partition, id))
				return nil
			})
			if err != nil {
				return err
			}
		}
		if fmt.Sprint(got) != "[1b\xff1 1b\xff2]" {
			t.Errorf("got %q", got)
		}
		return nil
	})
}

func TestOneEpochLeavesAnothersCacheAloneUntilThatIsRetired(t *testing.T) {
	root := t.TempDir()
	use(t, root, "epoch 1", fill)
	rebuilding := cache.Claim{Root: root, Identity: "epoch 2", Live: []string{"epoch 1"}}
	if err := cache.Use(t.Context(), zap.NewNop(), rebuilding, fill); err != nil {
		t.Fatal(err)
	}
	if identities := cache.Identities(root); len(identities) != 2 {
		t.Fatalf("during the rebuild: %q", identities)
	}
	if got, identities := contents(t, root, "epoch 2"), cache.Identities(root); got != "7 k=v" || len(identities) != 1 {
		t.Errorf("after it: %q in %q", got, identities)
	}
}

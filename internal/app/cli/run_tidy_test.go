package cli_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/app/command"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
)

func storedBytes(t *testing.T, d *clitest.Fixture) (size int64) {
	t.Helper()
	for _, name := range regularFiles(t, d.Data) {
		if info, err := os.Stat(filepath.Join(d.Data, name)); err == nil && !strings.HasPrefix(name, "cache") {
			size += info.Size()
		}
	}
	return size
}

func TestAWatchedFolderLevelsOff(t *testing.T) {
	t.Parallel()
	const versionBytes, versions, level = 800_000, 24, 12 << 20
	for name, threshold := range map[string]string{"in the topics": "1MB", "in the blobs, while serve hosts the broker": "1kB"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := harbourFixture(t, "--no-index")
			if threshold == "1kB" {
				d.Start("Serving", "serve", "--listen", "127.0.0.1:0")
				kafkatest.Eventually(t, "serve hosts the broker", func() bool {
					_, err := os.Stat(filepath.Join(d.Data, "kafka.address"))
					return err == nil
				})
			}
			stop := d.Start("Watching", exactRun(d, "--no-index", "--watch", "--watch-interval", "20ms", "--offload-threshold", threshold)...)
			for version := range versions {
				var text strings.Builder // one word that is too long to be a term, and does not compress
				for text.Len() < versionBytes {
					text.WriteString(rand.Text())
				}
				d.Write("busy.txt", fmt.Sprintf("version%d is plain text %s", version, text.String()))
				d.Write(fmt.Sprint(version, ".txt"), "one more")
				kafkatest.Eventually(t, "the change has settled", func() bool {
					got := status(t, d)
					return got.Settled && got.Documents == int64(5+version)
				})
			}
			kafkatest.Eventually(t, "the old versions are gone", func() bool { return storedBytes(t, d) < level })
			if result := stop(); result.Status != command.Done || strings.Contains(result.Stderr, "cannot compact") {
				t.Fatalf("%+v", result)
			}
			op.Mentions(t, d.Do("verify").Stderr, "28 of 28 documents", "no differences")
		})
	}
}

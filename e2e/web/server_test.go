// Package web_test tries the API and the page as their users do, on the real binary.
package web_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/e2e/stack"
)

// patience ends a wait that hangs. It measures nothing.
const patience = time.Minute

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// write creates a document in one step, dated some days into March 2024.
func write(tb testing.TB, folder, name, text string, day int) {
	tb.Helper()
	staged, at := filepath.Join(tb.TempDir(), "staged"), time.Date(2024, 3, day, 12, 0, 0, 0, time.UTC)
	must(tb, os.WriteFile(staged, []byte(text), 0o600))
	must(tb, os.Chtimes(staged, at, at))
	must(tb, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700))
	must(tb, os.Rename(staged, filepath.Join(folder, name)))
}

// seaFolder has two documents about whales, two a fortnight later about a
// volcano, and one that cannot be read.
func seaFolder(tb testing.TB) string {
	tb.Helper()
	folder := tb.TempDir()
	write(tb, folder, "whales.txt", "The white whale rose. Whales sing, and whales dive under ships.", 1)
	write(tb, folder, "ships.txt", "The ship chased a whale with a harpoon. The harpoon missed the whale.", 2)
	write(tb, folder, "garden.txt", "Tulips grow in the garden now that the volcano has cooled.", 20)
	write(tb, folder, "lava.txt", "The volcano threw lava over the fields.", 21)
	write(tb, folder, "broken.txt.gz", "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03\xff\xff\xff", 3)
	return folder
}

// load runs termflow until the corpus has settled, whether or not some documents fail.
func load(tb testing.TB, args ...string) {
	tb.Helper()
	process := stack.Spawn(tb, stack.Command(tb, "termflow", append([]string{"run"}, args...)...))
	if status, err := process.Wait(10 * patience); err != nil || status != 0 && status != 3 {
		tb.Fatalf("run: status %d, %v\n%s", status, err, process.Log())
	}
}

// listen starts a command that serves, and returns its URL once it answers.
func listen(tb testing.TB, args ...string) string {
	tb.Helper()
	return stack.Serve(tb, args...)
}

// clusterFlags names a fresh pipeline on the real servers.
func clusterFlags(tb testing.TB) []string {
	tb.Helper()
	servers := stack.Servers(tb)
	return []string{
		"--brokers", strings.Join(servers.Brokers, ","), "--prefix", stack.Prefix(tb), "--elasticsearch", servers.Elasticsearch,
		"--s3-endpoint", servers.S3Endpoint, "--s3-access-key", servers.S3AccessKey, "--s3-secret-key", servers.S3SecretKey,
		"--offload-path", "s3://" + stack.Bucket(tb) + "/blobs/",
	}
}

func eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting for %s", what)
		}
	}
}

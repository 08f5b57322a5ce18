package stack

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
)

const openSearchPackage = "opensearch=3.5.0"

func (n *searchNode) prepareOpenSearch(ctx context.Context) (*exec.Cmd, error) {
	if n.Password != "" {
		return nil, errors.New("this build of OpenSearch has no security plugin")
	}
	prefix, err := Conda(ctx, openSearchPackage, jdkPackage)
	if err != nil {
		return nil, err
	}
	// The package lacks this empty folder, and the server insists on it.
	if err := os.MkdirAll(filepath.Join(prefix, "libexec", "opensearch", "plugins"), 0o755); err != nil {
		return nil, err
	}
	if prefix, err = n.reachable(ctx, prefix); err != nil {
		return nil, err
	}
	variables := []string{
		"OPENSEARCH_JAVA_HOME=" + filepath.Join(prefix, "lib", "jvm"),
		"OPENSEARCH_PATH_CONF=" + n.path("config"),
		"OPENSEARCH_TMPDIR=" + n.path("tmp"),
	}
	return n.command(variables, filepath.Join(prefix, "libexec", "opensearch", "bin", "opensearch")),
		n.configure(ctx, "opensearch.yml", nil, []string{"-javaagent:agent/opensearch-agent.jar"})
}

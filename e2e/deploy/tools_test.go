// Package deploy_test proves the compose file and the Helm chart as far as that
// goes without a container engine.
package deploy_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/e2e/stack"
)

// make/deploy.mk pins the same versions of the first two.
const (
	helmPackage       = "kubernetes-helm=4.2.0"
	composePackage    = "docker-compose=5.5.1"
	kubernetesPackage = "kubernetes-server=1.34.3"
	etcdPackage       = "etcd=3.4.16"
	rclonePackage     = "rclone=1.73.3"
)

// patience is generous because the machine may be busy.
const patience = 4 * time.Minute

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// installed returns the path of a program of a conda-forge package.
func installed(t *testing.T, pkg, program string) string {
	t.Helper()
	prefix, err := stack.Conda(t.Context(), pkg)
	must(t, err)
	return filepath.Join(prefix, "bin", program)
}

// isolated prepares a program that sees none of the caller's variables and
// files, such as a kubeconfig.
func isolated(t *testing.T, program string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"HOME=" + cmd.Dir}
	return cmd
}

// output returns what a command prints. A failure includes its standard error.
func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", strings.Join(cmd.Args, " "), err, stdout, &stderr)
	}
	return string(stdout), err
}

func mustOutput(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	stdout, err := output(cmd)
	must(t, err)
	return stdout
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func writeFile(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// convert fills a struct from decoded YAML, matching field names in any letter case.
func convert[T any](t *testing.T, from any) T {
	t.Helper()
	encoded, err := json.Marshal(from)
	must(t, err)
	var to T
	must(t, json.Unmarshal(encoded, &to))
	return to
}

// call makes a request and returns the body of a 2xx reply. The token may be empty.
func call(ctx context.Context, client *http.Client, method, url, token string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode/100 != 2 {
		err = fmt.Errorf("%s %s: %s: %s", method, url, response.Status, reply)
	}
	return reply, err
}

// eventually waits for a check to pass while a process runs.
func eventually(t *testing.T, while *stack.Process, check func(context.Context) error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	must(t, while.WaitUntil(ctx, check))
}

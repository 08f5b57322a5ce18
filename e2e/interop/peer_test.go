package interop_test

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/e2e/interop"
	"github.com/termflow/termflow/e2e/stack"
)

const callTimeout = 3 * time.Minute

// pair is a record as the application sees it; nil and empty differ.
type pair struct {
	Key   []byte `json:"key"`
	Value []byte `json:"value"`
	Error string `json:"error,omitempty"`
}

type request struct {
	Op         string            `json:"op"`
	Topic      string            `json:"topic"`
	Properties map[string]string `json:"properties"`
	Keys       bool              `json:"keys"`
	Records    []pair            `json:"records"`
	Offset     int64             `json:"offset"`
	Count      int               `json:"count"`
}

type reply struct {
	Records               []pair
	WriteNanos, ReadNanos int64
}

// peer is a running program of peers/.
type peer struct {
	requests *json.Encoder
	replies  *json.Decoder
	kill     context.CancelFunc
	log      string
}

func startJava(tb testing.TB, serde interop.JavaSerde, jvmFlags ...string) *peer {
	tb.Helper()
	java, err := stack.Java(tb.Context())
	check(tb, err)
	classPath, err := serde.ClassPath(tb.Context())
	check(tb, err)
	return startPeer(tb, nil, java, append(jvmFlags, "-Xmx1g", "-cp", classPath, "peers/Peer.java")...)
}

func startPython(tb testing.TB) *peer {
	tb.Helper()
	python, packages, err := interop.Python(tb.Context())
	check(tb, err)
	return startPeer(tb, []string{"PYTHONPATH=" + packages}, python, "peers/peer.py")
}

// startPeer gives the program an environment of its own, so that its AWS SDK
// finds no keys, profile or endpoint but the ones in each request.
func startPeer(tb testing.TB, env []string, program string, args ...string) *peer {
	tb.Helper()
	home := tb.TempDir()
	log, err := os.Create(filepath.Join(home, "stderr"))
	check(tb, err)
	defer log.Close()

	ctx, kill := context.WithCancel(tb.Context())
	cmd := exec.CommandContext(ctx, program, append(args, strings.Join(stack.Servers(tb).Brokers, ","))...)
	cmd.Stderr = log
	cmd.Env = append([]string{
		"HOME=" + home,
		"AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=" + filepath.Join(home, "none"),
		"AWS_SHARED_CREDENTIALS_FILE=" + filepath.Join(home, "none"),
		"JAVA_TOOL_OPTIONS=-XX:-UsePerfData -Djava.io.tmpdir=" + home,
	}, env...)
	var stdin io.Writer
	stdin, err = cmd.StdinPipe()
	check(tb, err)
	stdout, err := cmd.StdoutPipe()
	check(tb, err)
	check(tb, cmd.Start())
	tb.Cleanup(func() {
		kill()
		_ = cmd.Wait() // it reports the kill
	})
	return &peer{requests: json.NewEncoder(stdin), replies: json.NewDecoder(stdout), kill: kill, log: log.Name()}
}

func (p *peer) call(tb testing.TB, req request) reply {
	tb.Helper()
	defer time.AfterFunc(callTimeout, p.kill).Stop()
	var answer reply
	err := p.requests.Encode(req)
	if err == nil {
		err = p.replies.Decode(&answer)
	}
	if err != nil {
		log, _ := os.ReadFile(p.log)
		tb.Fatalf("the peer did not answer %q: %v\n%s", req.Op, err, log[max(0, len(log)-3000):])
	}
	return answer
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

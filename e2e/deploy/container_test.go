package deploy_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/e2e/stack"
)

var binaries = []string{"termflow", "termflow-loader", "termflow-tokenizer", "termflow-tfidf", "termflow-indexer"}

// container is what a deployment file says of one container.
type container struct {
	command []string
	env     map[string]string
	// mounts maps a path in the container to one on this machine.
	mounts map[string]string
}

// host runs containers as local processes, changing only addresses and paths.
type host struct {
	// path has what the images hold: our binaries, and BusyBox as in Alpine.
	path string
	// addresses pairs each address in the deployment files with its stand-in.
	addresses []string
	prefix    string
}

// newHost takes pairs of an address and its stand-in.
func newHost(t *testing.T, addresses ...string) *host {
	t.Helper()
	stages := regexp.MustCompile(`(?m)^FROM .*`).FindAllString(readFile(t, filepath.Join(stack.Root(t), "Dockerfile")), -1)
	if last := stages[len(stages)-1]; !strings.HasPrefix(last, "FROM alpine:") {
		t.Fatalf("BusyBox stands in for Alpine, but the image is now %s", last)
	}
	busybox, err := exec.LookPath("busybox")
	if err != nil {
		t.Fatalf("%v: get it with 'apt-get install busybox'", err)
	}
	h := &host{path: t.TempDir(), addresses: addresses, prefix: stack.Prefix(t)}
	for _, applet := range []string{"sh", "wget", "grep", "tr"} {
		h.add(t, applet, busybox)
	}
	for _, name := range binaries {
		h.add(t, name, stack.Binary(t, name))
	}
	return h
}

func (h *host) add(t *testing.T, name, program string) {
	t.Helper()
	must(t, os.Symlink(program, filepath.Join(h.path, name)))
}

// instance is a container with ports and a /data of its own.
type instance struct {
	*stack.Process

	host *host
	env  []string
	data string
	// ports maps a container port to its address on this machine.
	ports map[int]string
	local *strings.Replacer
}

// elsewhere finds an address that has no stand-in, which must not be dialled.
var elsewhere = regexp.MustCompile(`(://|BROKERS=)([a-z]+:[0-9]|[a-z0-9.-]*example\.com)|(^|=):[0-9]+$`)

func (h *host) create(t *testing.T, c container) *instance {
	t.Helper()
	i := &instance{host: h, data: t.TempDir(), ports: map[int]string{8080: stack.FreeAddress(t), 9090: stack.FreeAddress(t)}}
	pairs := slices.Clone(h.addresses)
	for port, address := range i.ports {
		pairs = append(pairs, fmt.Sprint("127.0.0.1:", port), address, fmt.Sprint(":", port), address)
	}
	for inside, outside := range c.mounts {
		pairs = append(pairs, inside, outside)
	}
	i.local = strings.NewReplacer(pairs...)

	env := maps.Clone(c.env)
	env["TERMFLOW_PREFIX"] = h.prefix // the pipeline's address on servers that tests share
	i.env = []string{"PATH=" + h.path, "HOME=" + i.data, "TMPDIR=" + t.TempDir()}
	for name, value := range env {
		i.env = append(i.env, i.localise(t, name+"="+value))
	}
	return i
}

func (i *instance) localise(t *testing.T, text string) string {
	t.Helper()
	text = i.local.Replace(text)
	if elsewhere.MatchString(strings.ReplaceAll(text, "localhost", "127.0.0.1")) {
		t.Fatalf("%s holds an address that has no stand-in", text)
	}
	return text
}

// command prepares a command in the container. Its program must be in the image.
func (i *instance) command(t *testing.T, command ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(filepath.Join(i.host.path, command[0]))
	for _, arg := range command[1:] {
		cmd.Args = append(cmd.Args, i.localise(t, arg))
	}
	cmd.Dir, cmd.Env = i.data, i.env
	return cmd
}

func (h *host) start(t *testing.T, c container) *instance {
	t.Helper()
	i := h.create(t, c)
	i.Process = stack.Spawn(t, i.command(t, c.command...))
	return i
}

// run runs a container to its end, and returns its exit status and its log.
func (h *host) run(t *testing.T, c container) (int, string) {
	t.Helper()
	i := h.start(t, c)
	status, err := i.Wait(patience)
	must(t, err)
	return status, i.Log()
}

func (h *host) complete(t *testing.T, c container) {
	t.Helper()
	if status, log := h.run(t, c); status != 0 {
		t.Fatalf("%q exited with %d:\n%s", c.command, status, log)
	}
}

type corpusStatus struct {
	Documents, Offloaded, Epoch int
	Analysis                    []string
}

// awaitDocuments waits until the pipeline has settled with this many documents.
func (i *instance) awaitDocuments(t *testing.T, want int) corpusStatus {
	t.Helper()
	var status corpusStatus
	eventually(t, i.Process, func(context.Context) error {
		stdout, err := output(i.command(t, "termflow", "status", "--wait", "--timeout", "20s", "--format", "jsonl"))
		if err != nil {
			return err
		}
		must(t, json.Unmarshal([]byte(stdout), &status))
		if status.Documents != want {
			return fmt.Errorf("the corpus has %d documents, not %d", status.Documents, want)
		}
		return nil
	})
	return status
}

func (i *instance) search(ctx context.Context, token, word string) (string, error) {
	reply, err := call(ctx, http.DefaultClient, http.MethodGet, "http://"+i.ports[8080]+"/api/v1/search?q="+word, token, nil)
	return string(reply), err
}

// awaitHit waits until the web page finds a document by a word.
func (i *instance) awaitHit(t *testing.T, token, word, id string) {
	t.Helper()
	eventually(t, i.Process, func(ctx context.Context) error {
		reply, err := i.search(ctx, token, word)
		if err == nil && !strings.Contains(reply, `"`+id+`"`) {
			err = fmt.Errorf("a search for %s does not find %s: %s", word, id, reply)
		}
		return err
	})
}

package stack

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

const envSearch = "TERMFLOW_TEST_SEARCH"

// Engine is OpenSearch or a release of Elasticsearch, named as in `make e2e SEARCH=NAME`.
type Engine string

// The engines that the stack can start.
const (
	OpenSearch     Engine = "opensearch"
	Elasticsearch7 Engine = "7.17"
	Elasticsearch8 Engine = "8"
	Elasticsearch9 Engine = "9"
)

// ChosenEngine returns the engine that TERMFLOW_TEST_SEARCH names, or else the usual one.
func ChosenEngine(usual Engine) Engine { return cmp.Or(Engine(os.Getenv(envSearch)), usual) }

// nobody is the user and group that an engine runs as when we are root, which it refuses to be.
const nobody = 65534

var searchSettings = []string{
	"discovery.type: single-node",
	"network.host: " + loopback,
	"http.port: 0",
	"transport.port: 0",
	"node.portsfile: true",
	"cluster.routing.allocation.disk.threshold_enabled: false",
	// The serial collector lets garbage fill the heap, which this breaker would take for use.
	"indices.breaker.total.use_real_memory: false",
}

const searchLogging = `appender.console.type = Console
appender.console.name = console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = %d %p %c{1} %m%n
rootLogger.level = info
rootLogger.appenderRef.console.ref = console
`

// SearchOptions describes a search engine of one node.
type SearchOptions struct {
	Engine Engine
	// Heap is written as for -Xmx.
	Heap string
	// Password, if set, turns on Elasticsearch's security and is that of the superuser, "elastic".
	Password string
	// Settings are more lines for the engine's YAML file.
	Settings []string
}

// Search is a running search engine.
type Search struct {
	*Process

	// URL has no credentials. AdminURL has the superuser's, if security is on.
	URL, AdminURL string
}

// NewSearch starts a search engine that belongs to one test and ends with it.
func NewSearch(tb testing.TB, options SearchOptions) *Search {
	tb.Helper()
	dir, err := serverDir()
	must(tb, err)
	node := &searchNode{SearchOptions: options, dir: dir}
	tb.Cleanup(func() {
		if node.process != nil {
			node.process.endWith(tb)
		}
		must(tb, os.RemoveAll(dir))
	})
	search, err := node.start(tb.Context())
	must(tb, err)
	return search
}

func (s *Stack) startSearch(ctx context.Context) error {
	node := &searchNode{SearchOptions: SearchOptions{Engine: ChosenEngine(OpenSearch), Heap: "2g"}, dir: s.dir}
	search, err := node.start(ctx)
	s.search = node.process
	if err == nil {
		s.Elasticsearch = search.URL
	}
	return err
}

// searchNode is what starting either engine has in common.
type searchNode struct {
	SearchOptions

	dir     string
	process *Process
}

// path is a place in the folder that the engine writes to.
func (n *searchNode) path(parts ...string) string {
	return filepath.Join(n.dir, "search", filepath.Join(parts...))
}

func (n *searchNode) start(ctx context.Context) (*Search, error) {
	prepare := n.prepareElasticsearch
	if n.Engine == OpenSearch {
		prepare = n.prepareOpenSearch
	}
	cmd, err := prepare(ctx)
	if err != nil {
		return nil, err
	}
	if n.process, err = startProcess(filepath.Base(cmd.Path), cmd, n.path("log")); err != nil {
		return nil, err
	}
	search := &Search{Process: n.process}
	return search, n.process.WaitUntil(ctx, func(ctx context.Context) error {
		bound, err := os.ReadFile(n.path("logs", "http.ports"))
		if err != nil {
			return err
		}
		address := url.URL{Scheme: "http", Host: strings.TrimSpace(string(bound))}
		search.URL = address.String()
		if n.Password != "" {
			address.User = url.UserPassword("elastic", n.Password)
		}
		search.AdminURL = address.String()
		return AnswersOK(search.AdminURL + "/_cluster/health?wait_for_status=yellow&timeout=5s")(ctx)
	})
}

// configure writes the configuration folder, with the settings in a file of this name.
func (n *searchNode) configure(ctx context.Context, name string, settings, jvmOptions []string) error {
	lines := func(lists ...[]string) string { return strings.Join(slices.Concat(lists...), "\n") + "\n" }
	err := writeFiles(n.path("config"), map[string]string{
		name: lines(searchSettings, settings, n.Settings, []string{"path.data: " + n.path("data"), "path.logs: " + n.path("logs")}),
		"jvm.options": lines(lightJVM, jvmOptions,
			[]string{"-Xms" + n.Heap, "-Xmx" + n.Heap, "-XX:-AlwaysPreTouch", "-Djava.io.tmpdir=" + n.path("tmp")}),
		"log4j2.properties": searchLogging,
	})
	if err == nil {
		err = os.Mkdir(n.path("tmp"), 0o700)
	}
	if err != nil || os.Geteuid() != 0 {
		return err
	}
	return runTool(ctx, "", "chown", "-R", fmt.Sprintf("%d:%d", nobody, nobody), n.path())
}

// reachable returns an installation, or a copy of it if the engine runs as
// nobody: the original is in root's home, which is closed to others.
func (n *searchNode) reachable(ctx context.Context, installed string) (string, error) {
	if os.Geteuid() != 0 {
		return installed, nil
	}
	copied := filepath.Join(n.dir, filepath.Base(installed))
	if runTool(ctx, "", "cp", "-al", installed, copied) == nil {
		return copied, nil
	}
	// Hard links do not cross file systems.
	if err := os.RemoveAll(copied); err != nil {
		return "", err
	}
	return copied, runTool(ctx, "", "cp", "-a", installed, copied)
}

// command prepares one of the engine's programs to run as the engine's user.
func (n *searchNode) command(variables []string, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = n.path(), append(cleanEnviron(), variables...)
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

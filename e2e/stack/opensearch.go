package stack

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const openSearchPackage = "opensearch=3.5.0"

// nobody is the user and group that OpenSearch runs as when we are root, which it refuses to be.
const nobody = 65534

const openSearchSettings = `discovery.type: single-node
network.host: %s
http.port: %d
transport.port: %d
path.data: %s
path.logs: %s
cluster.routing.allocation.disk.threshold_enabled: false
# The serial collector lets garbage fill the heap, which this breaker would take for use.
indices.breaker.total.use_real_memory: false
`

const openSearchLogging = `appender.console.type = Console
appender.console.name = console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = %d %p %c{1} %m%n
rootLogger.level = info
rootLogger.appenderRef.console.ref = console
`

func (s *Stack) startOpenSearch(ctx context.Context) error {
	prefix, err := Conda(ctx, openSearchPackage, jdkPackage)
	if err != nil {
		return err
	}
	// The package lacks this empty folder, and the server insists on it.
	if err := os.MkdirAll(filepath.Join(prefix, "libexec", "opensearch", "plugins"), 0o755); err != nil {
		return err
	}
	ports, err := freePorts(2)
	if err != nil {
		return err
	}
	dir := filepath.Join(s.dir, "opensearch")
	if err := configureOpenSearch(dir, ports[0], ports[1]); err != nil {
		return err
	}

	var user *syscall.Credential
	if os.Geteuid() == 0 {
		user = &syscall.Credential{Uid: nobody, Gid: nobody}
		if prefix, err = s.handOver(ctx, prefix, dir); err != nil {
			return err
		}
	}
	cmd := exec.Command(filepath.Join(prefix, "libexec", "opensearch", "bin", "opensearch"))
	cmd.Dir = dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: user}
	cmd.Env = append(cleanEnviron(),
		"OPENSEARCH_JAVA_HOME="+filepath.Join(prefix, "lib", "jvm"),
		"OPENSEARCH_PATH_CONF="+filepath.Join(dir, "config"),
		"OPENSEARCH_TMPDIR="+dir,
	)
	if s.search, err = startProcess("OpenSearch", cmd, filepath.Join(dir, "log")); err != nil {
		return err
	}
	s.Elasticsearch = "http://" + hostPort(ports[0])
	return s.search.WaitUntil(ctx, AnswersOK(s.Elasticsearch+"/_cluster/health?wait_for_status=yellow&timeout=5s"))
}

func configureOpenSearch(dir string, httpPort, transportPort int) error {
	jvmOptions := slices.Concat(lightJVM, []string{
		"-Xms2g", "-Xmx2g", "-XX:-AlwaysPreTouch",
		"-Djava.io.tmpdir=" + dir,
		"-javaagent:agent/opensearch-agent.jar",
	})
	return writeFiles(filepath.Join(dir, "config"), map[string]string{
		"opensearch.yml": fmt.Sprintf(openSearchSettings,
			loopback, httpPort, transportPort, filepath.Join(dir, "data"), filepath.Join(dir, "logs")),
		"jvm.options":       strings.Join(jvmOptions, "\n") + "\n",
		"log4j2.properties": openSearchLogging,
	})
}

// handOver gives dir to nobody, and returns a copy of the installation that
// nobody can reach: the original is in root's home, which is closed to others.
func (s *Stack) handOver(ctx context.Context, prefix, dir string) (string, error) {
	reachable := filepath.Join(s.dir, "opensearch-install")
	if err := runTool(ctx, "", "cp", "-al", prefix, reachable); err != nil {
		// Hard links do not cross file systems.
		if err := os.RemoveAll(reachable); err != nil {
			return "", err
		}
		if err := runTool(ctx, "", "cp", "-a", prefix, reachable); err != nil {
			return "", err
		}
	}
	return reachable, runTool(ctx, "", "chown", "-R", fmt.Sprintf("%d:%d", nobody, nobody), dir)
}

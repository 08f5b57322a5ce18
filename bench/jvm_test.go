package bench_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/bench/peers"
	"github.com/termflow/termflow/e2e/stack"
)

const (
	streamsName = "Kafka Streams"
	// bulkLinger fills the peer's batches.
	bulkLinger = 100 * time.Millisecond
)

// streamsPeer is a JVM that runs a topology through peers/StreamsRunner.java.
type streamsPeer struct {
	*stack.Process

	input io.Writer
}

// compileStreams returns a function that starts a class of peers/ on an empty disk.
// It is compiled apart, or the compiler would count towards its memory.
func compileStreams(b *testing.B, class string, heapMegabytes int) func() streamsPeer {
	b.Helper()
	java, err := stack.Java(b.Context())
	must(b, err)
	classPath, err := peers.StreamsClassPath(b.Context())
	must(b, err)
	classes, sources := b.TempDir(), filepath.Join(stack.Root(b), "bench", "peers")
	new(costs).run(b, exec.Command(java+"c", "-proc:none", "-cp", classPath, "-sourcepath", sources, "-d", classes, filepath.Join(sources, class+".java")))

	return func() streamsPeer {
		cmd := exec.Command(java, "-XX:+UseParallelGC", fmt.Sprintf("-Xmx%dm", heapMegabytes), "-XX:+ExitOnOutOfMemoryError",
			"-Djava.io.tmpdir="+classes, "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
			"-cp", classes+string(os.PathListSeparator)+classPath, class, strings.Join(stack.Servers(b).Brokers, ","), b.TempDir())
		input, err := cmd.StdinPipe()
		must(b, err)
		return streamsPeer{stack.Spawn(b, cmd), input}
	}
}

// open starts the topology, and returns once it has joined its group and opened its stores.
func (p streamsPeer) open(d *deployment, application string, linger time.Duration, topics ...string) {
	d.services[streamsName] = service{Process: p.Process}
	p.tell(d, fmt.Sprintf("%s %d %s", application, linger.Milliseconds(), strings.Join(topics, " ")), "running")
}

func (p streamsPeer) close(d *deployment) {
	p.tell(d, "", "closed")
	delete(d.services, streamsName)
}

// tell sends a line and waits for the answer.
func (p streamsPeer) tell(d *deployment, line, answer string) {
	before := len(p.Log())
	_, err := fmt.Fprintln(p.input, line)
	must(d.b, err)
	d.await(streamsName+" to be "+answer, func() bool { return strings.Contains(p.Log()[before:], answer+"\n") })
}

// fill adds what the open topology costs from now until its output has this many records, and closes it.
func (p streamsPeer) fill(d *deployment, output string, records int64, cost *costs) {
	began, cpu := time.Now(), cpuSeconds(d.b, p.Process)
	d.awaitRecords(output, records)
	cost.add(time.Since(began), cpuSeconds(d.b, p.Process)-cpu, peakMegabytes(p.Process))
	p.close(d)
}

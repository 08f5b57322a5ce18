package bench_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/bench/report"
	"github.com/termflow/termflow/e2e/stack"
)

// patience bounds any one piece of work, so that a stuck one fails with its log.
const patience = 15 * time.Minute

const ticksPerSecond = 100

// costs has a sample for each run: seconds, CPU-seconds and the peak of resident megabytes.
type costs struct{ wall, cpu, memory report.Samples }

func (c *costs) add(wall time.Duration, cpu, memory float64) {
	c.wall, c.cpu, c.memory = append(c.wall, wall.Seconds()), append(c.cpu, cpu), append(c.memory, memory)
}

// rates returns, for each run, how many of these it did in a second.
func (c *costs) rates(count int64) (rates report.Samples) {
	for _, seconds := range c.wall {
		rates = append(rates, float64(count)/seconds)
	}
	return rates
}

// run measures a whole process, and returns the file that has its standard output.
func (c *costs) run(b *testing.B, cmd *exec.Cmd) string {
	b.Helper()
	output, err := os.Create(filepath.Join(b.TempDir(), "output"))
	must(b, err)
	defer output.Close()
	cmd.Stdout = output
	began := time.Now()
	process := stack.Spawn(b, cmd)
	// The peak in a child's rusage is never below its parent's size, so it is read from /proc.
	peak := 0.0
	for ; process.Running() && time.Since(began) < patience; time.Sleep(5 * time.Millisecond) {
		peak = max(peak, peakMegabytes(process))
	}
	wall := time.Since(began)
	if process.Kill(); !cmd.ProcessState.Success() {
		b.Fatalf("%s: %s", cmd, cmd.ProcessState)
	}
	if peak == 0 {
		b.Fatal("could not read the peak memory from /proc; the benchmarks need Linux")
	}
	c.add(wall, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), peak)
	return output.Name()
}

// peakMegabytes returns the most that a process has had resident, or 0 once it has ended.
func peakMegabytes(process *stack.Process) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.PID()))
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, _ = fmt.Sscan(line, &kibibytes)
	return kibibytes * 1024 / 1e6
}

// cpuSeconds returns what a running process has used so far.
func cpuSeconds(b *testing.B, process *stack.Process) float64 {
	b.Helper()
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", process.PID()))
	must(b, err)
	const userField = 11 // counted from after the program's name
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	var user, system float64
	_, err = fmt.Sscan(fields[userField]+" "+fields[userField+1], &user, &system)
	must(b, err)
	return (user + system) / ticksPerSecond
}

// machineCPUSeconds returns what all processes have used since boot.
func machineCPUSeconds(b *testing.B) float64 {
	b.Helper()
	stat, err := os.ReadFile("/proc/stat")
	must(b, err)
	var user, nice, system float64
	_, err = fmt.Sscanf(string(stat), "cpu %f %f %f", &user, &nice, &system)
	must(b, err)
	return (user + nice + system) / ticksPerSecond
}

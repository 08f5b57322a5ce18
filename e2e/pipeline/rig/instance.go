package rig

import (
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/termflow/termflow/e2e/stack"
)

// Instance is a place where a service runs: a disk, an address and a log that
// outlast its processes. It is not safe for concurrent use.
type Instance struct {
	Name string
	Disk string
	// Ops is the URL of its health checks and metrics.
	Ops string

	rig      *Rig
	binary   string
	args     []string
	log      *os.File
	process  *stack.Process
	expected *atomic.Bool // whether the process has been told to end
}

// Instance prepares a numbered instance of a service, and does not start it.
func (r *Rig) Instance(service string, number int, args ...string) *Instance {
	r.t.Helper()
	address := stack.FreeAddress(r.t)
	i := &Instance{
		Name: fmt.Sprint(service, "-", number), Disk: r.t.TempDir(), Ops: "http://" + address,
		rig: r, binary: "termflow-" + service,
	}
	i.args = append([]string{"--data", i.Disk, "--ops-listen", address}, args...)
	stack.Binary(r.t, i.binary)
	var err error
	i.log, err = os.Create(filepath.Join(r.logs, i.Name+".log"))
	r.Must(err)
	r.t.Cleanup(func() {
		if lines := strings.SplitAfter(i.Log(), "\n"); r.t.Failed() {
			r.t.Logf("the log of %s ends:\n%s", i.Name, strings.Join(lines[max(0, len(lines)-12):], ""))
		}
		_ = i.log.Close()
	})
	return i
}

// Start starts a process. If that exits without being told to, the rig's context ends.
func (i *Instance) Start() {
	cmd := i.rig.Command(i.binary, i.args...)
	cmd.Stdout, cmd.Stderr = i.log, i.log
	process, expected := stack.Spawn(i.rig.t, cmd), &atomic.Bool{}
	i.process, i.expected = process, expected
	go func() {
		if status, _ := process.Wait(math.MaxInt64); !expected.Load() {
			i.rig.abort(fmt.Errorf("%s exited by itself, with status %d", i.Name, status))
		}
	}()
}

// Kill ends the process with SIGKILL, if it is running.
func (i *Instance) Kill() {
	i.expected.CompareAndSwap(false, i.process.Running())
	i.process.Kill()
}

// Stop sends SIGTERM, and fails unless the process exits with status 0.
func (i *Instance) Stop() error {
	i.expected.Store(true)
	return i.process.Stop(patience)
}

// Signal sends a signal that does not end the process.
func (i *Instance) Signal(signal syscall.Signal) error { return i.process.Signal(signal) }

// Wipe empties the disk of an instance that is not running.
func (i *Instance) Wipe() error { return os.RemoveAll(i.Disk) }

// Log returns what the instance's processes have written.
func (i *Instance) Log() string {
	log, _ := os.ReadFile(i.log.Name()) // an unreadable log shows as an empty one
	return string(log)
}

// Ready returns the answer of /readyz, unless that is 200.
func (i *Instance) Ready(ctx context.Context) error {
	if _, err := Call(ctx, http.MethodGet, i.Ops+"/readyz", ""); err != nil {
		return fmt.Errorf("%s: %w", i.Name, err)
	}
	return nil
}

// Series returns the values of a metric's series whose labels hold a text, by their labels.
func (i *Instance) Series(ctx context.Context, metric, label string) (map[string]float64, error) {
	page, err := Call(ctx, http.MethodGet, i.Ops+"/metrics", "")
	if err != nil {
		return nil, err
	}
	values := map[string]float64{}
	for line := range strings.Lines(string(page)) {
		series, text, _ := strings.Cut(line, "} ")
		if labels, found := strings.CutPrefix(series, metric+"{"); found && strings.Contains(labels, label) {
			if values[labels], err = strconv.ParseFloat(strings.TrimSpace(text), 64); err != nil {
				return nil, err
			}
		}
	}
	return values, nil
}

// Total adds up Series over running instances.
func Total(ctx context.Context, metric, label string, instances ...*Instance) (int, error) {
	total := 0
	for _, instance := range instances {
		values, err := instance.Series(ctx, metric, label)
		if err != nil {
			return 0, err
		}
		for _, value := range values {
			total += int(value)
		}
	}
	return total, nil
}

// AwaitSharing waits until these instances of one service are ready, and have
// divided all its partitions among them.
func AwaitSharing(ctx context.Context, instances ...*Instance) error {
	_, err := AwaitOwners(ctx, Partitions, instances...)
	return err
}

// AwaitOwners is AwaitSharing for any number of partitions. It returns their owners, by a name for each.
func AwaitOwners(ctx context.Context, partitions int, instances ...*Instance) (map[string]*Instance, error) {
	owners := map[string]*Instance{}
	return owners, Await(ctx, func(ctx context.Context) error {
		clear(owners)
		total := 0
		for _, instance := range instances {
			if err := instance.Ready(ctx); err != nil {
				return err
			}
			owned, err := instance.owned(ctx)
			if err != nil {
				return err
			}
			if total += len(owned); len(owned) == 0 {
				return fmt.Errorf("%s owns no partition", instance.Name)
			}
			for partition := range owned {
				owners[partition] = instance
			}
		}
		if total != partitions || len(owners) != partitions {
			return fmt.Errorf("%s and its peers own %d of %d partitions", instances[0].Name, total, partitions)
		}
		return nil
	})
}

// owned returns the lag of each partition for which the instance reports one.
func (i *Instance) owned(ctx context.Context) (map[string]float64, error) {
	input := map[string]string{
		"termflow-loader": "sources", "termflow-tokenizer": "documents", "termflow-tfidf": "term-counts", "termflow-indexer": "scores",
	}[i.binary]
	return i.Series(ctx, "termflow_lag_records", i.rig.Prefix+"."+input)
}

// Call sends JSON, or nothing, and returns the body of a 200 reply.
func Call(ctx context.Context, method, url, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s %s: %s: %s", method, request.URL.Redacted(), response.Status, reply)
	}
	return reply, err
}

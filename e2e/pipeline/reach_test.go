package pipeline_test

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/e2e/pipeline/rig"
	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/testkit/clitest"
	"github.com/termflow/termflow/internal/testkit/naive"
)

func TestRunUsesRealServersWhenTheyAreNamed(t *testing.T) {
	t.Parallel()
	r := rig.New(t, stack.Servers(t).Brokers, "offload-threshold=1kB")
	ctx, b, random := r.Context(), r.Bucket, rand.New(rand.NewPCG(2, 0))
	runAndCheck := func() {
		t.Helper()
		printed := clitest.Keywords(t, r.Termflow("run", b.Source(), "--format", "jsonl"))
		r.Must(naive.New(b.Texts()).Check(printed, 10, 0))
		r.Settle()
		r.Check()
	}
	r.Must(b.Fill(ctx, random, 60))
	runAndCheck()
	r.Must(b.Put(ctx, b.ID(0), rig.Page(random)))
	r.Must(b.Remove(ctx, b.ID(1)))
	runAndCheck()
}

// A command that waited out the outage, as a service does, would never end.
func TestACommandNamesAnUnreachableServerInOneLine(t *testing.T) {
	t.Parallel()
	r := rig.New(t, stack.Servers(t).Brokers)
	r.Must(r.Bucket.Put(r.Context(), r.Bucket.ID(0), "some words"))
	nobody, run := stack.FreeAddress(t), []string{"run", r.Bucket.Source()}
	for _, c := range []struct {
		args        []string
		flag, value string
	}{
		{run, "--brokers", nobody},
		{run, "--s3-endpoint", "http://" + nobody},
		{run, "--elasticsearch", "http://" + nobody},
		{[]string{"scan"}, "--brokers", nobody},
		{[]string{"status", "--wait"}, "--brokers", nobody},
	} {
		t.Run(c.args[0]+" "+c.flag, func(t *testing.T) {
			cmd := r.Command("termflow", append([]string{c.flag, c.value}, c.args...)...)
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
			defer cancel()
			result := rig.Run(ctx, t, cmd)
			if result.Status != 1 || result.Stdout != "" || strings.Count(result.Stderr, "\n") != 1 ||
				!strings.Contains(result.Stderr, nobody) || !strings.Contains(result.Stderr, c.flag) {
				t.Errorf("want status 1 and one line with the address and the flag, got %+v", result)
			}
		})
	}
}

func TestAServiceIsNotReadyWhileAServerIsUnreachable(t *testing.T) {
	t.Parallel()
	servers := stack.Servers(t)
	r := rig.New(t, servers.Brokers)
	ctx := r.Context()
	broker, s3, index := stack.FreeAddress(t), stack.NewProxy(t, servers.S3Endpoint), stack.NewProxy(t, servers.Elasticsearch)
	s3.Away()
	index.Away()
	tokenizer := r.Instance("tokenizer", 0, "--brokers", broker)
	loader := r.Instance("loader", 0, "--s3-endpoint", s3.URL)
	indexer := r.Instance("indexer", 0, "--elasticsearch", index.URL)
	for _, instance := range []*rig.Instance{tokenizer, loader, indexer} {
		instance.Start()
	}

	r.Must(awaitBlaming(ctx, tokenizer, broker))
	forward(t, broker, servers.Brokers[0])
	r.Must(rig.AwaitSharing(ctx, tokenizer))

	r.Must(awaitBlaming(ctx, loader, s3.URL))
	r.Must(s3.Back())
	r.Must(rig.AwaitSharing(ctx, loader))

	// The second time it has started, and has no write to notice the outage by.
	for range 2 {
		index.Away()
		r.Must(awaitBlaming(ctx, indexer, index.URL))
		r.Must(index.Back())
		r.Must(rig.AwaitSharing(ctx, indexer))
	}
}

// awaitBlaming waits until an instance is alive but not ready, and names the server as the reason.
func awaitBlaming(ctx context.Context, instance *rig.Instance, server string) error {
	return rig.Await(ctx, func(ctx context.Context) error {
		reason := fmt.Sprint(instance.Ready(ctx))
		if !strings.Contains(reason, "503") || !strings.Contains(reason, strings.TrimPrefix(server, "http://")) {
			return fmt.Errorf("%s does not blame %s: %s", instance.Name, server, reason)
		}
		_, err := rig.Call(ctx, http.MethodGet, instance.Ops+"/healthz", "")
		return err
	})
}

// forward makes a server answer at a second address until the test ends.
func forward(t *testing.T, address, server string) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // either side may hang up
		_ = to.Close()
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if upstream, err := new(net.Dialer).DialContext(t.Context(), "tcp", server); err == nil {
				go pipe(upstream, client)
				go pipe(client, upstream)
			} else {
				_ = client.Close()
			}
		}
	}()
}

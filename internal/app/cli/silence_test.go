package cli_test

import (
	"context"
	"crypto/rand"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/daemon/loaderd"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/blackhole"
	"github.com/termflow/termflow/internal/testkit/clitest"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	"github.com/termflow/termflow/internal/testkit/s3test"
)

// largeText is offloaded with smallValues, and does not compress much.
func largeText() string {
	var text strings.Builder
	for range 500 {
		text.WriteString("whale " + strings.Repeat("ship ", 80) + "0" + rand.Text() + "\n")
	}
	return text.String()
}

var smallValues = []string{"--offload-threshold", "100KB"}

// fickle is a server that can fall silent, with the flags that name it.
type fickle struct {
	*blackhole.Listener

	flags []string
}

func fickleKafka(t *testing.T) (fickle, *kfake.Cluster) {
	t.Helper()
	hole := blackhole.Listen(t)
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.GroupMinSessionTimeout(time.Second),
		kfake.ListenFn(func(string, string) (net.Listener, error) { return hole, nil }))
	op.Must(t, err)
	t.Cleanup(cluster.Close)
	return fickle{hole, []string{"--brokers", hole.Addr().String(), "--partitions", "2", "--session-timeout", "6s"}}, cluster
}

// fickleS3 has the empty bucket "blobs", and "docs" with a large text.
func fickleS3(t *testing.T, secure bool) fickle {
	t.Helper()
	server := s3test.New(t, secure)
	server.Make(s3test.Bucket{Name: "docs", Objects: map[string]string{"large.txt": largeText()}})
	server.Make(s3test.Bucket{Name: "blobs"})
	return fickle{server.Listener, append(server.Flags, "--s3-anonymous", "--s3-region", "us-east-1")}
}

// atOnce runs all the cases together. They mostly wait, and t.Parallel would run only one a core.
func atOnce(t *testing.T, cases map[string]func(*testing.T)) {
	t.Helper()
	var running sync.WaitGroup
	for name, test := range cases {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}

// givesUp checks that a command fails, with the server's name, within 10 s of
// the silence. It counts naps rather than seconds, since on a busy machine those
// stretch as the command's own timers do.
func (f fickle) givesUp(t *testing.T, fixture *clitest.Fixture, args ...string) {
	t.Helper()
	const nap = 250 * time.Millisecond
	ended := make(chan clitest.Result, 1)
	go func() { ended <- fixture.Try(slices.Concat(args, f.flags)...) }()
	for waited := time.Duration(0); len(ended) == 0; time.Sleep(nap) {
		if waited > 10*time.Second {
			t.Fatalf("termflow %s is still waiting", args[0])
		}
		if f.Silent() {
			waited += nap
		}
	}
	result := <-ended
	if result.Status != command.Failed {
		t.Errorf("termflow %s ended with status %d", args[0], result.Status)
	}
	op.Mentions(t, result.Stdout+result.Stderr, f.Addr().String(), "no answer")
}

func loadedFixture(t *testing.T, flags ...string) *clitest.Fixture {
	t.Helper()
	fixture := clitest.New(t)
	fixture.Write("large.txt", largeText())
	fixture.Do(slices.Concat([]string{"run", fixture.Docs, "--no-index"}, flags)...)
	return fixture
}

//nolint:thelper // the cases are subtests
func TestCommandsGiveUpOnASilentServer(t *testing.T) {
	t.Parallel()
	cases := map[string]func(*testing.T){
		"Kafka, from the start": func(t *testing.T) {
			kafka, _ := fickleKafka(t)
			kafka.Swallow()
			kafka.givesUp(t, clitest.New(t), "status")
		},
		"Kafka, from the start, with TLS": func(t *testing.T) {
			kafka, _ := fickleKafka(t)
			kafka.Swallow()
			kafka.givesUp(t, clitest.New(t), "status", "--kafka-tls")
		},
		"Kafka, in mid-command": func(t *testing.T) {
			kafka, cluster := fickleKafka(t)
			fixture := loadedFixture(t, kafka.flags...)
			cluster.ControlKey(kmsg.OffsetFetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
				kafka.Swallow()
				return nil, nil, false
			})
			kafka.givesUp(t, fixture, "status", "--no-index")
		},
		"Kafka, in a fetch's answer": func(t *testing.T) {
			kafka, _ := fickleKafka(t)
			fixture := loadedFixture(t, append(kafka.flags, "--compression", "none")...)
			kafka.SwallowAfter(100_000)
			kafka.givesUp(t, fixture, "cat", "documents")
		},
		"Kafka, in mid-load": func(t *testing.T) {
			kafka, _ := fickleKafka(t)
			fixture := loadedFixture(t, kafka.flags...)
			fixture.Write("large.txt", largeText())
			kafka.SwallowAfter(150_000)
			kafka.givesUp(t, fixture, "run", fixture.Docs, "--no-index", "--compression", "none")
		},
		"Kafka, while status waits": func(t *testing.T) {
			kafka, _ := fickleKafka(t)
			fixture := loadedFixture(t, kafka.flags...)
			kafka.SwallowAfter(50_000) // of polling for an indexer that never comes
			kafka.givesUp(t, fixture, "status", "--wait")
		},
		"the Schema Registry": func(t *testing.T) {
			registry := fickle{Listener: blackhole.Listen(t)}
			fixture := loadedFixture(t)
			registry.Swallow()
			registry.givesUp(t, fixture, "run", fixture.Docs, "--no-index", "--export", "top-terms", "--export-format", "avro",
				"--schema-registry", "http://"+registry.Addr().String())
		},
	}
	for scheme, secure := range map[string]bool{"http": false, "https": true} {
		cases["a source over "+scheme] = func(t *testing.T) {
			s3 := fickleS3(t, secure)
			s3.Swallow()
			s3.givesUp(t, clitest.New(t), "run", "s3://docs")
		}
		cases["a source over "+scheme+", in an object"] = func(t *testing.T) {
			s3, fixture := fickleS3(t, secure), clitest.New(t)
			fixture.Do(append([]string{"run", "s3://docs", "--no-index"}, s3.flags...)...)
			s3.SwallowAfter(100_000)
			s3.givesUp(t, fixture, "verify")
		}
		cases["a source over "+scheme+", in mid-load"] = func(t *testing.T) {
			s3 := fickleS3(t, secure)
			s3.SwallowAfter(100_000)
			s3.givesUp(t, clitest.New(t), "run", "s3://docs", "--no-index")
		}
		cases["the offload path over "+scheme+", in an upload"] = func(t *testing.T) {
			s3, fixture := fickleS3(t, secure), clitest.New(t)
			fixture.Write("large.txt", largeText())
			s3.SwallowAfter(100_000)
			s3.givesUp(t, fixture, append([]string{"run", fixture.Docs, "--no-index", "--offload-path", "s3://blobs"}, smallValues...)...)
		}
		cases["the offload path over "+scheme] = func(t *testing.T) {
			s3, fixture := fickleS3(t, secure), clitest.New(t)
			s3.Swallow()
			s3.givesUp(t, fixture, "run", fixture.Docs, "--offload-path", "s3://blobs")
		}
		cases["the offload path over "+scheme+", in a value"] = func(t *testing.T) {
			s3 := fickleS3(t, secure)
			fixture := loadedFixture(t, slices.Concat(s3.flags, smallValues, []string{"--offload-path", "s3://blobs"})...)
			s3.SwallowAfter(100_000)
			s3.givesUp(t, fixture, "cat", "documents")
		}
	}
	atOnce(t, cases)
}

// Each transfer takes longer than a silence may.
//
//nolint:thelper // the cases are subtests
func TestCommandsOutlastASlowServer(t *testing.T) {
	t.Parallel()
	const bytesPerSecond = 25_000
	atOnce(t, map[string]func(*testing.T){
		"Kafka": func(t *testing.T) {
			kafka, _ := fickleKafka(t)
			fixture := loadedFixture(t, append(kafka.flags, "--compression", "none")...)
			kafka.Throttle(bytesPerSecond)
			op.Mentions(t, fixture.Do(append([]string{"cat", "documents"}, kafka.flags...)...).Stdout, "whale ship")
		},
		"S3": func(t *testing.T) {
			s3, fixture := fickleS3(t, true), clitest.New(t)
			s3.Throttle(bytesPerSecond)
			op.Mentions(t, fixture.Do(append([]string{"run", "s3://docs", "--no-index"}, s3.flags...)...).Stdout, "whale")
		},
	})
}

// lockedLog can be read while a service writes to it.
type lockedLog struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *lockedLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *lockedLog) find(pattern string) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return regexp.MustCompile(pattern).FindStringSubmatch(l.text.String())
}

// loaderService is a running termflow-loader.
type loaderService struct {
	t   *testing.T
	log lockedLog
	ops string
}

func startLoader(t *testing.T, flags ...string) *loaderService {
	t.Helper()
	const address = `serving health checks.*"(127\.0\.0\.1:\d+)"`
	s, cmd := &loaderService{t: t}, loaderd.Command()
	cmd.SetErr(&s.log)
	flags = append(flags, "--data", t.TempDir(), "--ops-listen", "127.0.0.1:0")
	kafkatest.Go(t, func(ctx context.Context) error {
		if command.Execute(ctx, cmd, flags) != command.Done {
			t.Errorf("the service failed: %s", s.log.find(`(?s).*`))
		}
		return nil
	})
	kafkatest.Eventually(t, "the service listens", func() bool { return s.log.find(address) != nil })
	s.ops = s.log.find(address)[1]
	s.awaitReadiness("ok\n")
	return s
}

func (s *loaderService) awaitReadiness(text string) {
	s.t.Helper()
	kafkatest.Eventually(s.t, "/readyz says "+text, func() bool {
		response, err := http.Get("http://" + s.ops + "/readyz")
		op.Must(s.t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		op.Must(s.t, err)
		return strings.Contains(string(body), text)
	})
}

// waitsOut expects the service to tell of a silence, and ends it.
func (s *loaderService) waitsOut(server fickle) {
	s.t.Helper()
	s.awaitReadiness(server.Addr().String())
	if s.log.find(`retrying.*`+regexp.QuoteMeta(server.Addr().String())+`.*no answer`) == nil {
		s.t.Errorf("the wait is not in the log: %s", s.log.find(`(?s).*`))
	}
	server.Heal()
	s.awaitReadiness("ok\n")
}

//nolint:thelper // the cases are subtests
func TestAServiceWaitsOutABlackHole(t *testing.T) {
	t.Parallel()
	loadsDespite := func(swallowKafka bool) func(*testing.T) {
		return func(t *testing.T) {
			kafka, _ := fickleKafka(t)
			s3, fixture := fickleS3(t, false), clitest.New(t)
			flags := slices.Concat(kafka.flags, s3.flags, smallValues, []string{"--offload-path", "s3://blobs"})
			service := startLoader(t, append([]string{"--source", fixture.Docs}, flags...)...)
			fixture.Write("large.txt", largeText())
			if swallowKafka {
				kafka.Swallow()
				service.waitsOut(kafka)
				fixture.Do(append([]string{"scan"}, flags...)...)
			} else {
				s3.SwallowAfter(50_000) // in the upload
				fixture.Do(append([]string{"scan"}, flags...)...)
				service.waitsOut(s3)
			}
			kafkatest.Eventually(t, "the document is loaded", func() bool {
				return strings.Contains(fixture.Do(append([]string{"cat", "documents"}, flags...)...).Stdout, "whale ship")
			})
		}
	}
	scansDespite := func(t *testing.T) {
		t.Helper()
		kafka, _ := fickleKafka(t)
		s3 := fickleS3(t, false)
		service := startLoader(t, slices.Concat(kafka.flags, s3.flags,
			[]string{"--offload-path", t.TempDir(), "--source", "s3://docs/none", "--scan-interval", "1s"})...)
		s3.Swallow()
		service.waitsOut(s3)
	}
	atOnce(t, map[string]func(*testing.T){"Kafka": loadsDespite(true), "S3": loadsDespite(false), "a source": scansDespite})
}

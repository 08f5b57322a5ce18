package indexerd_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/app/daemon/indexerd"
	"github.com/termflow/termflow/internal/search/elastic/elastictest"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
)

func TestServiceLogsWhatEndsACommandAndWaitsItOut(t *testing.T) {
	for says, rule := range map[string]elastictest.Rule{
		"no answer for": func(_ http.ResponseWriter, r *http.Request, _ []byte) bool {
			<-r.Context().Done()
			return true
		},
		"raise cluster.max_shards_per_node": func(w http.ResponseWriter, r *http.Request, _ []byte) bool {
			if r.Method == http.MethodPut {
				elastictest.Refuse(w, http.StatusBadRequest, "validation_exception", "[9]/[9] maximum normal shards open")
			}
			return r.Method == http.MethodPut
		},
	} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			d, server := clitest.New(t), elastictest.New(t)
			brokers := "--brokers=" + kafkatest.NewBroker(t).ListenAddrs()[0]
			d.Write("a.txt", "Whales sing.")
			d.Do("run", d.Docs, brokers, "--no-index", "--partitions", "1", "--offload-path", t.TempDir())

			server.SetRule(rule)
			log, err := os.Create(filepath.Join(t.TempDir(), "log"))
			op.Must(t, err)
			defer log.Close()
			stop := kafkatest.Go(t, func(ctx context.Context) error {
				cmd := indexerd.Command()
				cmd.SetErr(log)
				if status := command.Execute(ctx, cmd, []string{brokers, "--elasticsearch", server.URL, "--data", d.Data}); ctx.Err() == nil {
					t.Errorf("the service ended by itself, with status %d", status)
				}
				return nil
			})
			kafkatest.Eventually(t, "the service logs the cause", func() bool {
				logged, err := os.ReadFile(log.Name())
				return err == nil && strings.Contains(string(logged), says) && strings.Contains(string(logged), server.URL)
			})
			server.SetRule(nil)
			kafkatest.Eventually(t, "the document is indexed", func() bool { return len(server.IDs("termflow-documents-1")) == 1 })
			op.Must(t, stop())
		})
	}
}

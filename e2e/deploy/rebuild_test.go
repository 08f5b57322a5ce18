package deploy_test

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/termflow/termflow/e2e/stack"
)

// TestStopWordsChangeWithOneCommand runs the binaries as one would without containers.
func TestStopWordsChangeWithOneCommand(t *testing.T) {
	t.Parallel()
	servers, token := stack.Servers(t), rand.Text()
	h, env := newHost(t), map[string]string{
		"TERMFLOW_BROKERS": strings.Join(servers.Brokers, ","), "TERMFLOW_PARTITIONS": "4", "TERMFLOW_ELASTICSEARCH": servers.Elasticsearch,
		"TERMFLOW_OFFLOAD_PATH": t.TempDir(), "TERMFLOW_OPS_LISTEN": ":9090", "TERMFLOW_WRITE_TOKEN": token,
	}
	services := map[string]*instance{}
	for name, command := range map[string]string{
		"loader": "termflow-loader --source " + t.TempDir(), "tokenizer": "termflow-tokenizer", "indexer": "termflow-indexer",
		"tfidf": "termflow-tfidf --export documents", "second tfidf": "termflow-tfidf --export documents",
		"web": "termflow serve --listen 127.0.0.1:8080 --allow-write",
	} {
		services[name] = h.start(t, container{command: strings.Fields(command), env: env})
	}
	for _, service := range services {
		eventually(t, service.Process, stack.AnswersOK("http://"+service.ports[9090]+"/readyz"))
	}
	web := services["web"]

	application := startTraffic(t, web, token)
	application.expectDoomedKeyword(t, web)
	mustOutput(t, web.command(t, "termflow", "rebuild", "--stop-words", writeFile(t, t.TempDir(), "stop-words.txt", doomedWord)))
	application.awaitMore(t, web)
	application.stop()
	application.checkResult(t, web, nil, 10)
	stopAll(t, services)
}

// stopAll fails the test if one has exited before.
func stopAll(t *testing.T, services map[string]*instance) {
	t.Helper()
	for _, service := range services {
		eventually(t, service.Process, stack.AnswersOK("http://"+service.ports[9090]+"/healthz"))
		must(t, service.Stop(patience))
	}
}

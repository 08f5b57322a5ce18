package secure_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/app/command"
)

var services = []string{"termflow-loader", "termflow-tokenizer", "termflow-tfidf", "termflow-indexer"}

// noSASL turns off the SASL of the good settings.
var noSASL = settings{"kafka-sasl": "", "kafka-username": "", "kafka-password-file": ""}

func TestSecuredCluster(t *testing.T) {
	c := newCluster(t, map[string]string{
		"whales.txt": "Whales sing to other whales.",
		"otters.txt": strings.Repeat("Otters hold hands while they sleep. ", 100),
	})
	if !t.Run("the services load a corpus", c.testPipeline) {
		return
	}
	t.Run("other ways in", c.testOtherWaysIn)
	t.Run("mistakes", c.testMistakes)
	t.Run("help and usage errors", c.testHelp)
}

func (c *cluster) testPipeline(t *testing.T) {
	running := map[string]*stack.Process{}
	for _, name := range services {
		address := stack.FreeAddress(t)
		running[address] = c.start(t, settings{"ops-listen": address, "pprof": "true"}, name)
	}
	for address, process := range running {
		must(t, process.WaitUntil(t.Context(), stack.AnswersOK("http://"+address+"/readyz")))
	}
	c.run(t, command.Done, nil, "termflow", "scan")
	status := c.run(t, command.Done, nil, "termflow", "status", "--wait", "--format", "csv")
	requireText(t, status, "documents,2", "offloaded,1")
	requireText(t, c.run(t, command.Done, nil, "termflow", "search", "otter"), "otters.txt")
	c.run(t, command.Done, nil, "termflow", "verify")
	c.run(t, command.Done, nil, "termflow", "doctor")

	for address, process := range running {
		requireText(t, c.get(t, "http://"+address+"/metrics"), "termflow_build_info")
		requireText(t, c.get(t, "http://"+address+"/debug/pprof/goroutine?debug=2"), "goroutine")
		must(t, process.Stop(patience))
	}
}

// testOtherWaysIn has each mechanism join a group, since that dials in another way than the rest.
func (c *cluster) testOtherWaysIn(t *testing.T) {
	client := c.kafka.CA.Issue(t, "client")
	for name, changes := range map[string]settings{
		"PLAIN":         {"kafka-sasl": "plain"},
		"SCRAM-SHA-256": {"kafka-sasl": "scram-sha-256"},
		"TLS alone":     noSASL.with(settings{"brokers": c.kafka.TLS}),
		"mutual TLS":    noSASL.with(settings{"brokers": c.kafka.MutualTLS, "kafka-cert-file": client.CertFile, "kafka-key-file": client.KeyFile}),
		"API key":       c.withAPIKey(c.apiKey),
	} {
		t.Run(name, func(t *testing.T) {
			address := stack.FreeAddress(t)
			indexer := c.start(t, changes.with(settings{"ops-listen": address}), "termflow-indexer")
			must(t, indexer.WaitUntil(t.Context(), stack.AnswersOK("http://"+address+"/readyz")))
			requireText(t, c.run(t, command.Done, changes, "termflow", "search", "whale"), "whales.txt")
			must(t, indexer.Stop(patience))
		})
	}
}

func (c *cluster) withAPIKey(key string) settings {
	return settings{"elasticsearch": c.keyedSearch, "elasticsearch-api-key": key, "elasticsearch-username": "", "elasticsearch-password": ""}
}

type mistake struct {
	name    string
	changes settings
	// says is the cause and the flag that fixes it.
	says []string
}

func (c *cluster) mistakes(t *testing.T) []mistake {
	t.Helper()
	otherCA := stack.NewCA(t)
	stranger := otherCA.Issue(t, "stranger")
	wrongPassword := settings{"kafka-password-file": "", "kafka-password": c.wrong}
	refused := []string{"refused the user name or password", "--kafka-password"}
	return []mistake{
		{"SCRAM password", wrongPassword, refused},
		{"PLAIN password", wrongPassword.with(settings{"kafka-sasl": "plain"}), refused},
		{"Kafka user", settings{"kafka-username": "nobody"}, refused},
		{"Kafka CA", settings{"kafka-ca-file": otherCA.File}, []string{"unknown authority", "--kafka-ca-file"}},
		{"no TLS", settings{"kafka-ca-file": ""}, []string{"expects TLS", "--kafka-tls"}},
		{"TLS on a plain port", noSASL.with(settings{"brokers": c.kafka.Plaintext}), []string{"plain text", "--kafka-tls"}},
		{"no SASL", noSASL, []string{"wants SASL", "--kafka-sasl"}},
		{"SASL on a port without", settings{"brokers": c.kafka.TLS}, []string{"does not offer SASL", "--kafka-sasl"}},
		{"no client certificate", noSASL.with(settings{"brokers": c.kafka.MutualTLS}), []string{"client certificate", "--kafka-cert-file"}},
		{
			"a stranger's certificate",
			noSASL.with(settings{"brokers": c.kafka.MutualTLS, "kafka-cert-file": stranger.CertFile, "kafka-key-file": stranger.KeyFile}),
			[]string{"client certificate", "--kafka-cert-file"},
		},
		{"S3 secret key", settings{"s3-secret-key": c.wrong}, []string{"secret key is wrong", "--s3-secret-key"}},
		{"S3 CA", settings{"s3-ca-file": otherCA.File}, []string{"unknown authority", "--s3-ca-file"}},
		{"index password", settings{"elasticsearch-password": c.wrong}, []string{"other credentials", "--elasticsearch-password"}},
		{"index API key", c.withAPIKey(c.wrong), []string{"other credentials", "--elasticsearch-api-key"}},
		{"index CA", settings{"elasticsearch-ca-file": otherCA.File}, []string{"unknown authority", "--elasticsearch-ca-file"}},
	}
}

// testMistakes runs more at once than t.Parallel would on few cores, since they mostly wait.
func (c *cluster) testMistakes(t *testing.T) {
	var running errgroup.Group
	running.SetLimit(5)
	for _, m := range c.mistakes(t) {
		running.Go(func() error {
			t.Run(m.name, func(t *testing.T) { c.requireExplained(t, m) })
			return nil
		})
	}
	must(t, running.Wait())
}

// requireExplained looks wherever a person would: at a command, at doctor, and
// at a service's log and readiness.
func (c *cluster) requireExplained(t *testing.T, m mistake) {
	t.Helper()
	address := stack.FreeAddress(t)
	service := c.start(t, m.changes.with(settings{"ops-listen": address}), "termflow-indexer")
	for _, name := range []string{"verify", "doctor"} {
		requireText(t, c.run(t, command.Failed, m.changes, "termflow", name), m.says...)
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	must(t, service.WaitUntil(ctx, func(context.Context) error { return missing(service.Log(), m.says...) }))
	must(t, service.WaitUntil(ctx, func(context.Context) error { return missing(c.get(t, "http://"+address+"/readyz"), m.says...) }))
	must(t, service.Stop(patience))
}

func (c *cluster) testHelp(t *testing.T) {
	for _, name := range services {
		requireText(t, c.run(t, command.Done, nil, name, "--s3-secret-key", c.wrong, "--help-all"), "--s3-secret-key")
	}
	requireText(t, c.run(t, command.Done, nil, "termflow", "serve", "--token", c.wrong, "--help-all"), "--token")

	key, err := os.ReadFile(c.kafka.CA.Issue(t, "client").KeyFile)
	must(t, err)
	for says, changes := range map[string]settings{
		"keep one":                {"kafka-password": c.wrong},
		"SCRAM forbids":           {"kafka-password-file": "", "kafka-password": c.wrong + "\a"},
		"give the path of a file": {"kafka-cert-file": c.kafka.CA.File, "kafka-key-file": string(key)},
		"--s3-endpoint":           {"s3-endpoint": "https://key:" + c.wrong + "@127.0.0.1:1"},
		"--brokers":               {"brokers": "user:" + c.wrong + "@127.0.0.1:1"},
	} {
		process := c.start(t, changes, "termflow", "status")
		status, err := process.Wait(patience)
		must(t, err)
		if status == command.Done {
			t.Errorf("%v is accepted", changes)
		}
		requireText(t, process.Log(), says)
	}
}

// get returns the body of any reply, which must hold no secret.
func (c *cluster) get(t *testing.T, url string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, http.NoBody)
	must(t, err)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	c.requireNoSecret(t, string(body))
	return string(body)
}

func missing(text string, wanted ...string) error {
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			return fmt.Errorf("%q is missing from:\n%s", want, text)
		}
	}
	return nil
}

func requireText(t *testing.T, text string, wanted ...string) {
	t.Helper()
	if err := missing(text, wanted...); err != nil {
		t.Error(err)
	}
}

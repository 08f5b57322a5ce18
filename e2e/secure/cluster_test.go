// Package secure_test runs the binaries against servers that demand TLS and credentials.
package secure_test

import (
	"crypto/rand"
	"encoding/base64"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/platform/config"
)

// patience is generous because the machine may be busy.
const patience = 3 * time.Minute

const searchUser = "indexer"

// settings maps flags to values. An empty value unsets the flag.
type settings map[string]string

// cluster is Kafka with SCRAM over TLS, and S3 and the index behind TLS.
type cluster struct {
	kafka  *stack.SecureKafka
	source string
	good   settings
	// keyedSearch is the index again, for those who have apiKey.
	keyedSearch, apiKey string
	// wrong stands in for any secret. It must not show either: it is often one letter off.
	wrong string
	// secrets has every form in which a secret could show.
	secrets []string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newCluster(t *testing.T, documents map[string]string) *cluster {
	t.Helper()
	servers, kafka, bucket := stack.Servers(t), stack.NewSecureKafka(t), stack.Bucket(t)
	for name, text := range documents {
		_, err := stack.S3(t).PutObject(t.Context(), bucket, "documents/"+name, strings.NewReader(text), int64(len(text)), minio.PutObjectOptions{})
		must(t, err)
	}
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	password, key := rand.Text(), rand.Text()
	c := &cluster{kafka: kafka, source: "s3://" + bucket + "/documents/", apiKey: encode("id:" + key), wrong: rand.Text()}
	c.secrets = []string{
		kafka.Password, servers.S3SecretKey, password, key, c.apiKey, c.wrong,
		encode(searchUser + ":" + password), encode(searchUser + ":" + c.wrong), "PRIVATE KEY",
	}

	search, keyed := stack.NewTLSProxy(t, servers.Elasticsearch, kafka.CA), stack.NewTLSProxy(t, servers.Elasticsearch, kafka.CA)
	search.SetFilter(stack.BasicAuth(searchUser, password))
	keyed.SetFilter(stack.APIKey(c.apiKey))
	c.keyedSearch = keyed.URL

	passwordFile := filepath.Join(t.TempDir(), "password")
	must(t, os.WriteFile(passwordFile, []byte(kafka.Password+"\n"), 0o600))
	c.good = settings{
		"prefix": stack.Prefix(t), "partitions": "2", "log-level": "debug", "source": c.source,
		"offload-path": "s3://" + bucket + "/offloaded/", "offload-threshold": "1KB",

		"brokers": kafka.SASL, "kafka-ca-file": kafka.CA.File,
		"kafka-sasl": "scram-sha-512", "kafka-username": kafka.User, "kafka-password-file": passwordFile,

		"s3-endpoint": stack.NewTLSProxy(t, servers.S3Endpoint, kafka.CA).URL, "s3-ca-file": kafka.CA.File,
		"s3-access-key": servers.S3AccessKey, "s3-secret-key": servers.S3SecretKey,

		"elasticsearch": search.URL, "elasticsearch-ca-file": kafka.CA.File,
		"elasticsearch-username": searchUser, "elasticsearch-password": password,
	}
	return c
}

func (s settings) with(changes settings) settings {
	changed := maps.Clone(s)
	maps.Copy(changed, changes)
	return changed
}

// start runs a binary with some settings changed. Whatever it prints is
// searched for secrets when the test ends.
func (c *cluster) start(t *testing.T, changes settings, binary string, args ...string) *stack.Process {
	t.Helper()
	cmd := stack.Command(t, binary, args...)
	for flag, value := range c.good.with(changes) {
		cmd.Env = append(cmd.Env, config.EnvName(flag)+"="+value)
	}
	process := stack.Spawn(t, cmd)
	t.Cleanup(func() { c.requireNoSecret(t, process.Log()) })
	return process
}

// run returns a binary's output, and fails unless it exits with this status.
func (c *cluster) run(t *testing.T, want int, changes settings, binary string, args ...string) string {
	t.Helper()
	// Commands give a handshake only seconds, which a busy machine can exceed.
	const attempts = 4
	for attempt := 1; ; attempt++ {
		process := c.start(t, changes, binary, args...)
		status, err := process.Wait(patience)
		must(t, err)
		if attempt < attempts && status == command.Failed && timedOut.MatchString(process.Log()) {
			continue
		}
		if status != want {
			t.Fatalf("%s %q exits with %d, want %d", binary, args, status, want)
		}
		return process.Log()
	}
}

var timedOut = regexp.MustCompile(`i/o timeout|deadline exceeded`)

func (c *cluster) requireNoSecret(t *testing.T, text string) {
	t.Helper()
	for _, secret := range c.secrets {
		if strings.Contains(text, secret) {
			t.Errorf("the secret %s shows in:\n%s", secret, text)
		}
	}
}

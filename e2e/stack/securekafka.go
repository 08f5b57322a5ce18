package stack

import (
	"crypto/rand"
	"fmt"
	"maps"
	"path/filepath"
	"testing"
)

// SecureKafka is a broker that belongs to one test, with a listener (host:port)
// for each way of securing Kafka. It has no access lists.
type SecureKafka struct {
	Plaintext string // open to all, for setting up and checking
	TLS       string // TLS, with no authentication
	SASL      string // PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512, over TLS
	MutualTLS string // needs a client certificate issued by CA

	CA             *CA
	User, Password string // good for all three SASL mechanisms
}

// NewSecureKafka starts a broker that is removed when the test ends.
func NewSecureKafka(tb testing.TB) *SecureKafka {
	tb.Helper()
	dir := tb.TempDir()
	brokers, err := planBrokers(dir, 1)
	must(tb, err)
	b := brokers[0]
	k := &SecureKafka{
		Plaintext: b.address, TLS: FreeAddress(tb), SASL: FreeAddress(tb), MutualTLS: FreeAddress(tb),
		CA: NewCA(tb), User: "termflow", Password: rand.Text(),
	}

	identity := k.CA.Issue(tb, "broker")
	must(tb, writeFiles(dir, map[string]string{"broker.pem": string(identity.keyPEM) + string(identity.certPEM)}))

	const scramLogin = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
	plainLogin := fmt.Sprintf("org.apache.kafka.common.security.plain.PlainLoginModule required user_%s=%q;", k.User, k.Password)
	b.settings["listeners"] += fmt.Sprintf(",TLS://%s,SASL://%s,MTLS://%s", k.TLS, k.SASL, k.MutualTLS)
	b.settings["listener.security.protocol.map"] += ",TLS:SSL,SASL:SASL_SSL,MTLS:SSL"
	maps.Copy(b.settings, map[string]string{
		"ssl.keystore.type":       "PEM",
		"ssl.keystore.location":   filepath.Join(dir, "broker.pem"),
		"ssl.truststore.type":     "PEM",
		"ssl.truststore.location": k.CA.File,

		"listener.name.mtls.ssl.client.auth":                "required",
		"listener.name.sasl.sasl.enabled.mechanisms":        "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
		"listener.name.sasl.plain.sasl.jaas.config":         plainLogin,
		"listener.name.sasl.scram-sha-256.sasl.jaas.config": scramLogin,
		"listener.name.sasl.scram-sha-512.sasl.jaas.config": scramLogin,
	})
	for _, mechanism := range []string{"SCRAM-SHA-256", "SCRAM-SHA-512"} {
		b.formatArgs = append(b.formatArgs, "--add-scram", fmt.Sprintf("%s=[name=%s,password=%s]", mechanism, k.User, k.Password))
	}
	bootForTest(tb, brokers)
	return k
}

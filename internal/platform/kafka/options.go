package kafka

import (
	"crypto/tls"
	"errors"
	"fmt"
	"time"

	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"

	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/tlsconfig"
)

// Options says how to reach Kafka and how to consume from it.
type Options struct {
	Brokers []string `flag:"brokers" placeholder:"HOST:PORT" help:"Kafka brokers. Without them, termflow uses the embedded broker in --data."`

	TLS      bool          `flag:"kafka-tls" help:"Connect with TLS. A CA or certificate file implies it."`
	CAFile   string        `flag:"kafka-ca-file" placeholder:"FILE" help:"Certificate authorities to trust besides the system's, as PEM."`
	CertFile string        `flag:"kafka-cert-file" placeholder:"FILE" help:"Client certificate for mutual TLS, as PEM."`
	KeyFile  string        `flag:"kafka-key-file" placeholder:"FILE" help:"Private key of the client certificate, as PEM."`
	SASL     string        `flag:"kafka-sasl" default:"none" enum:"none,plain,scram-sha-256,scram-sha-512" help:"SASL mechanism."`
	Username string        `flag:"kafka-username" help:"SASL user name."`
	Password config.Secret `flag:"kafka-password" help:"SASL password."`

	Compression    string        `flag:"compression" default:"snappy" enum:"none,gzip,snappy,lz4,zstd" help:"Compression of record batches. zstd and gzip are smaller but cost more CPU, and a fetch expands further in memory."`
	BatchRecords   int           `flag:"batch-records" default:"1000" min:"1" help:"Most records handled between two commits. More is faster, and more is redone after a crash."`
	SessionTimeout time.Duration `flag:"session-timeout" default:"20s" min:"1s" help:"How long a dead instance keeps its partitions. Too short, and a pause causes a rebalance; brokers refuse under 6s by default."`
}

var tlsFlags = tlsconfig.Flags{
	CA: "--kafka-ca-file", Cert: "--kafka-cert-file", Key: "--kafka-key-file",
	Address: "--brokers", Enable: "--kafka-tls",
}

func (o *Options) tlsConfig() (*tls.Config, error) {
	files := tlsconfig.Files{CA: o.CAFile, Cert: o.CertFile, Key: o.KeyFile}
	if !o.TLS && files == (tlsconfig.Files{}) {
		return nil, nil //nolint:nilnil // no config is how kafka-go spells plain text
	}
	return tlsconfig.Load(files, tlsFlags)
}

func (o *Options) mechanism() (sasl.Mechanism, error) {
	if o.SASL == "none" {
		if o.Username != "" || o.Password.IsSet() {
			return nil, errors.New("a Kafka user or password is set but no mechanism; set --kafka-sasl")
		}
		return nil, nil //nolint:nilnil // no mechanism is how kafka-go spells no SASL
	}
	if o.Username == "" || !o.Password.IsSet() {
		return nil, fmt.Errorf("--kafka-sasl %s needs --kafka-username and --kafka-password", o.SASL)
	}
	if o.SASL == "plain" {
		return plain.Mechanism{Username: o.Username, Password: o.Password.Reveal()}, nil
	}
	algorithm := scram.SHA512
	if o.SASL == "scram-sha-256" {
		algorithm = scram.SHA256
	}
	mechanism, err := scram.Mechanism(algorithm, o.Username, o.Password.Reveal())
	if err != nil {
		// The library's message quotes the password.
		return nil, errors.New("the Kafka user or password holds a character that SCRAM forbids; check --kafka-username and --kafka-password")
	}
	return mechanism, nil
}

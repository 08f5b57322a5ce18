// Package interop tests pkg/largemsg on real Kafka and S3, and against the
// published Java and Python implementations of its format.
package interop

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/termflow/termflow/e2e/stack"
)

// These versions compress with classes that later Kafka clients have moved, so
// a newer serde may need a newer client too.
const javaSerdes = "3.1.1/4.1.2 2.12.0/4.1.2"

var pythonPackages = []string{
	"faust-large-message-serializer==2.0.1",
	"faust-streaming==0.15.3",
	"aiokafka==0.15.0",
	"boto3==1.45.8",
}

// JavaSerde is a release of the Java serde and the Kafka client to run it with.
type JavaSerde struct {
	Version      string
	KafkaClients string
}

// JavaSerdes returns the releases to test, newest first. TERMFLOW_TEST_JAVA_SERDES
// replaces them with a list of SERDE/KAFKA-CLIENTS versions.
func JavaSerdes() []JavaSerde {
	var serdes []JavaSerde
	for pair := range strings.FieldsSeq(cmp.Or(strings.TrimSpace(os.Getenv("TERMFLOW_TEST_JAVA_SERDES")), javaSerdes)) {
		version, clients, _ := strings.Cut(pair, "/")
		serdes = append(serdes, JavaSerde{Version: version, KafkaClients: clients})
	}
	return serdes
}

// ClassPath installs the release unless it is cached.
func (s JavaSerde) ClassPath(ctx context.Context) (string, error) {
	artifacts := []string{
		"com.bakdata.kafka:large-message-serde:" + s.Version,
		"org.apache.kafka:kafka-clients:" + s.KafkaClients,
		"com.google.code.gson:gson:2.12.1",
	}
	if s.Version >= "4" { // S3 became an artifact of its own
		artifacts = append(artifacts, "com.bakdata.kafka:large-message-amazon-s3:"+s.Version)
	}
	return stack.Maven(ctx, artifacts...)
}

// Python installs an interpreter and the Faust serializer unless they are
// cached. It returns the program and the folder to use as PYTHONPATH.
func Python(ctx context.Context) (program, packages string, err error) {
	return stack.Pip(ctx, pythonPackages...)
}

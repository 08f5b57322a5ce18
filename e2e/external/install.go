// Package external tests termflow among other teams' producers, consumers and
// topics, on real Kafka, S3 and a real search engine.
package external

import (
	"context"

	"github.com/termflow/termflow/e2e/stack"
)

// ClassPath installs the libraries of the Java peer unless they are cached.
func ClassPath(ctx context.Context) (string, error) {
	return stack.Maven(ctx,
		"org.apache.avro:avro:1.12.2",
		"com.bakdata.kafka:large-message-serde:3.1.1",
		"org.apache.kafka:kafka-clients:4.1.2",
		"com.google.code.gson:gson:2.12.1",
	)
}

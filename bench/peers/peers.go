// Package peers holds the programs that the benchmarks set termflow beside.
package peers

import (
	"context"

	"github.com/termflow/termflow/e2e/stack"
)

// StreamsClassPath installs Kafka Streams unless it is cached.
func StreamsClassPath(ctx context.Context) (string, error) {
	return stack.Maven(ctx, "org.apache.kafka:kafka-streams:4.4.0", "org.slf4j:slf4j-simple:1.7.36")
}

const tantivyVersion = "0.27.0"

// TantivyName names the search library in the tables.
const TantivyName = "Tantivy for Python " + tantivyVersion

// Tantivy installs its Python package unless it is cached. It returns the interpreter and the folder to use as PYTHONPATH.
func Tantivy(ctx context.Context) (program, packages string, err error) {
	return stack.Pip(ctx, "tantivy=="+tantivyVersion)
}

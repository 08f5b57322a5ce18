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

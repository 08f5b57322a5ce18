// Package stack gives tests real servers: Apache Kafka, SeaweedFS, and OpenSearch or Elasticsearch.
//
// Most tests share one set, which `make e2e` starts and [Servers] finds. A test
// that breaks or secures a server starts its own with [NewKafkaCluster],
// [NewSecureKafka] or [NewSearch], or puts a [Proxy] in front of a shared one.
// Everything listens on loopback and ends with the process that started it.
package stack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sync/errgroup"
)

const (
	envBrokers       = "TERMFLOW_TEST_BROKERS"
	envS3Endpoint    = "TERMFLOW_TEST_S3_ENDPOINT"
	envS3AccessKey   = "TERMFLOW_TEST_S3_ACCESS_KEY"
	envS3SecretKey   = "TERMFLOW_TEST_S3_SECRET_KEY"
	envElasticsearch = "TERMFLOW_TEST_ELASTICSEARCH"
)

// Addresses says where the servers are.
type Addresses struct {
	Brokers       []string // host:port
	S3Endpoint    string   // a URL, with its scheme
	S3AccessKey   string
	S3SecretKey   string
	Elasticsearch string // a URL, with its scheme
}

func addressesFromEnv() Addresses {
	return Addresses{
		Brokers:       strings.Fields(strings.ReplaceAll(os.Getenv(envBrokers), ",", " ")),
		S3Endpoint:    os.Getenv(envS3Endpoint),
		S3AccessKey:   os.Getenv(envS3AccessKey),
		S3SecretKey:   os.Getenv(envS3SecretKey),
		Elasticsearch: os.Getenv(envElasticsearch),
	}
}

// Environ returns the NAME=value pairs from which [Servers] reads these addresses.
func (a Addresses) Environ() []string {
	return []string{
		envBrokers + "=" + strings.Join(a.Brokers, ","),
		envS3Endpoint + "=" + a.S3Endpoint,
		envS3AccessKey + "=" + a.S3AccessKey,
		envS3SecretKey + "=" + a.S3SecretKey,
		envElasticsearch + "=" + a.Elasticsearch,
	}
}

// Stack is a Kafka broker, an S3 server and a search engine that are ready for use.
type Stack struct {
	Addresses

	dir               string
	strays            []string // files that servers make outside dir
	kafka, s3, search *Process // nil for a server that the environment named
}

// Start installs and starts each server that no TERMFLOW_TEST_* variable names,
// and waits until they answer.
func Start(ctx context.Context) (*Stack, error) {
	dir, err := serverDir()
	if err != nil {
		return nil, err
	}
	s := &Stack{Addresses: addressesFromEnv(), dir: dir}

	group, ctx := errgroup.WithContext(ctx)
	if len(s.Brokers) == 0 {
		group.Go(func() error { return s.startKafka(ctx) })
	}
	if s.S3Endpoint == "" {
		group.Go(func() error { return s.startSeaweedFS(ctx) })
	}
	if s.Elasticsearch == "" {
		group.Go(func() error { return s.startSearch(ctx) })
	}
	if err := group.Wait(); err != nil {
		_ = s.Stop() // It could only repeat err.
		return nil, err
	}
	return s, nil
}

// Stop kills the servers that Start started and deletes their data.
// It reports any server that had already died, with the end of its log.
func (s *Stack) Stop() error {
	var errs []error
	for _, server := range []*Process{s.kafka, s.s3, s.search} {
		if server == nil {
			continue
		}
		if !server.Running() {
			errs = append(errs, server.failure(errExited))
		}
		server.Kill()
	}
	for _, path := range append(s.strays, s.dir) {
		errs = append(errs, os.RemoveAll(path))
	}
	return errors.Join(errs...)
}

// serverDir makes a folder for servers' data that other users may pass through,
// because the search engine may run as one.
func serverDir() (string, error) {
	dir, err := os.MkdirTemp("", "termflow-stack-")
	if err != nil {
		return "", fmt.Errorf("make a folder for the servers: %w", err)
	}
	return dir, os.Chmod(dir, 0o711)
}

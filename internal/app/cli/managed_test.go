package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/termflow/termflow/internal/app/command"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
	"github.com/termflow/termflow/internal/testkit/kafkatest"
	"github.com/termflow/termflow/internal/testkit/s3test"
)

// managedBroker refuses a request to create topics if the policy has an error for
// the delete.retention.ms of one, which is 0 where it is not given.
func managedBroker(t *testing.T, policy func(retention int64) *kerr.Error) (*kafkatest.Broker, []string) {
	t.Helper()
	broker := kafkatest.NewBroker(t)
	broker.ControlKey(kmsg.CreateTopics.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		broker.KeepControl()
		create, _ := request.(*kmsg.CreateTopicsRequest)
		response, _ := create.ResponseKind().(*kmsg.CreateTopicsResponse)
		for _, topic := range create.Topics {
			var retention int64
			for _, config := range topic.Configs {
				if config.Name == "delete.retention.ms" {
					retention, _ = strconv.ParseInt(*config.Value, 10, 64)
				}
			}
			if refusal := policy(retention); refusal != nil {
				response.Topics = append(response.Topics, kmsg.CreateTopicsResponseTopic{Topic: topic.Topic, ErrorCode: refusal.Code})
			}
		}
		return response, nil, len(response.Topics) > 0
	})
	return broker, []string{"--brokers", broker.ListenAddrs()[0], "--partitions", "1"}
}

func refusing(refusal *kerr.Error, above int64) func(int64) *kerr.Error {
	return func(retention int64) *kerr.Error {
		if retention > above {
			return refusal
		}
		return nil
	}
}

func TestPipelinesRunWhereTombstoneRetentionIsLimited(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		policy   func(int64) *kerr.Error
		warnings int
	}{
		"as on Confluent Cloud":              {refusing(kerr.PolicyViolation, 60_566_400_000), 0},
		"as on Redpanda with tiered storage": {refusing(kerr.InvalidConfig, 0), 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, flags := managedBroker(t, c.policy)
			fixture := clitest.New(t)
			fixture.Write("a.txt", "whale ship")
			for _, args := range [][]string{{"run", fixture.Docs}, {"rebuild"}, {"doctor"}, {"verify"}} {
				said := fixture.Do(append(args, flags...)...).Stderr
				if strings.Count(said, "the broker refuses delete.retention.ms") != c.warnings {
					t.Errorf("%s should warn %d times:\n%s", args[0], c.warnings, said)
				}
			}
		})
	}
}

func TestShortTombstonesAreRefusedUnlessTheBrokerIsKnownToInsist(t *testing.T) {
	t.Parallel()
	for _, refusal := range []*kerr.Error{nil, kerr.TopicAuthorizationFailed, kerr.PolicyViolation} {
		var policy atomic.Pointer[kerr.Error]
		broker, flags := managedBroker(t, func(int64) *kerr.Error { return policy.Load() })
		op.Must(t, broker.CreateTopic("termflow.documents", 1, map[string]string{"cleanup.policy": "compact"}))
		policy.Store(refusal)
		said := clitest.New(t).Expect(command.Failed, append([]string{"doctor"}, flags...)...).Stdout
		op.Mentions(t, said, "could miss deletions; set it to 60480000000")
	}
}

// documentedPolicy is the one on the security page, less some statements.
func documentedPolicy(t *testing.T, without ...string) *s3test.Policy {
	t.Helper()
	page, err := os.ReadFile("../../../docs/security.md")
	op.Must(t, err)
	block := regexp.MustCompile("(?s)```json\n(\\{\\s+\"Version\": \"2012-10-17\".*?)```").FindSubmatch(page)
	if block == nil {
		t.Fatal("docs/security.md has no S3 policy")
	}
	var policy s3test.Policy
	decoder := json.NewDecoder(strings.NewReader(string(block[1])))
	decoder.DisallowUnknownFields()
	op.Must(t, decoder.Decode(&policy))
	policy.Statement = slices.DeleteFunc(policy.Statement, func(s s3test.Statement) bool { return slices.Contains(without, s.Sid) })
	return &policy
}

// onAWS has the security page's buckets, with every value offloaded.
func onAWS(t *testing.T, reports, work s3test.Bucket, policy *s3test.Policy) (*s3test.Server, func(args ...string) clitest.Result) {
	t.Helper()
	server, fixture := s3test.New(t, true), clitest.New(t)
	reports.Name, reports.Objects = "reports", map[string]string{"2026/a.txt": "whale ship", "2026/b.txt": "ship harbour"}
	work.Name = "work"
	server.Make(reports)
	server.Make(work)
	server.Enforce(policy)
	return server, func(args ...string) clitest.Result {
		t.Helper()
		return fixture.Do(slices.Concat(args, server.Flags, []string{
			"--s3-access-key", "key", "--s3-secret-key", "secret",
			"--offload-path", "s3://work/termflow", "--offload-threshold", "0", "--partitions", "1",
		})...)
	}
}

func TestTheDocumentedS3PolicyIsEnough(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ versioned, whole bool }{{false, true}, {false, false}, {true, true}, {true, false}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			t.Parallel()
			policy := documentedPolicy(t)
			if !c.whole {
				policy = documentedPolicy(t, "OldVersions", "Expiry")
			}
			server, termflow := onAWS(t, s3test.Bucket{}, s3test.Bucket{Versioned: c.versioned}, policy)
			// removes runs a command that must remove all that has this in its key.
			removes := func(inKey string, args ...string) {
				t.Helper()
				before, _ := server.Count("work", inKey)
				said := termflow(args...).Stderr
				objects, versions := server.Count("work", inKey)
				kept := c.versioned && !c.whole
				if before == 0 || objects > 0 || versions > 0 != kept || strings.Contains(said, "s3:DeleteObjectVersion") != kept {
					t.Errorf("%s left %d of %d objects, and %d versions:\n%s", args[0], objects, before, versions, said)
				}
			}
			termflow("run", "s3://reports/2026")
			termflow("doctor")
			removes("term-counts/", "rebuild")
			termflow("run", "s3://reports/2026", "--exclude", "b.txt")
			said := termflow("gc", "--grace", "0").Stderr
			if strings.Contains(said, "Removed 0") || strings.Contains(said, "No lifecycle rule") == c.whole {
				t.Errorf("gc said:\n%s", said)
			}
			removes("termflow/", "reset", "--yes")
		})
	}
}

func TestBucketsMayBeInDifferentRegions(t *testing.T) {
	t.Parallel()
	for _, redirects := range []bool{false, true} {
		for _, region := range []string{"eu-west-1", "us-west-2"} {
			t.Run(fmt.Sprintf("from %s, redirects %t", region, redirects), func(t *testing.T) {
				t.Parallel()
				reports, work := s3test.Bucket{Region: "eu-west-1", Redirects: redirects}, s3test.Bucket{Region: "us-west-2", Redirects: redirects}
				_, termflow := onAWS(t, reports, work, documentedPolicy(t))
				op.Mentions(t, termflow("run", "s3://reports/2026", "--no-index", "--s3-region", region).Stdout, "whale", "harbour")
				// This one's first request for the bucket is a HEAD, whose refusal has no body.
				op.Mentions(t, termflow("cat", "documents", "--s3-region", region).Stdout, "whale ship")
			})
		}
	}
}

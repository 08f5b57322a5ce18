package cli_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/corpus/admin/doctor"
	op "github.com/termflow/termflow/internal/testkit/admintest"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

func doctorsFindings(t *testing.T, d *clitest.Fixture, status int, args ...string) map[string]string {
	t.Helper()
	findings := map[string]string{}
	result := d.Expect(status, append([]string{"doctor", "--format", "jsonl"}, args...)...)
	for _, finding := range clitest.Lines[doctor.Finding](t, result.Stdout) {
		findings[finding.Check] = string(finding.Verdict) + ": " + finding.Detail
	}
	return findings
}

func TestDoctorCreatesNothingAndGoesOnAfterAFailure(t *testing.T) {
	t.Parallel()
	d := clitest.New(t)
	missing := filepath.Join(d.Docs, "missing")
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer registry.Close()
	findings := doctorsFindings(t, d, command.Failed, missing, d.Docs, "--schema-registry", registry.URL)
	op.Mentions(t, findings["schema registry"], "failed", "--schema-registry-username")
	op.Mentions(t, findings["source file://"+missing]+findings["source file://"+missing+"/"], "failed")
	op.Mentions(t, findings["source file://"+d.Docs]+findings["source file://"+d.Docs+"/"], "ok: can be listed")
	if entries, err := os.ReadDir(filepath.Dir(d.Data)); err != nil || len(entries) != 1 {
		t.Errorf("doctor left %v behind (%v)", entries, err)
	}

	d = harbourFixture(t)
	findings = doctorsFindings(t, d, command.Done)
	op.Mentions(t, findings["index"], "takes writes")
	op.Mentions(t, findings["topic termflow.scores"], "ok", "partitions=2", "cleanup.policy=compact")
	d.Do("verify")
	op.Must(t, os.RemoveAll(filepath.Join(d.Data, "index")))
	op.Mentions(t, doctorsFindings(t, d, command.Failed)["index"], "failed", "termflow rebuild")
}

func TestDoctorNamesMissingRightsAndWrongSettings(t *testing.T) {
	t.Parallel()
	const password = "correct-horse"
	allow := func(resource kmsg.ACLResourceType, name string, operation kmsg.ACLOperation) kfake.ACL {
		return kfake.ACL{Resource: resource, Name: name, Pattern: kmsg.ACLResourcePatternTypePrefixed, Operation: operation, Allow: true}
	}
	broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.EnableSASL(), kfake.EnableACLs(),
		kfake.SeedTopics(1, "termflow.sources", "termflow.manifest"),
		kfake.User("PLAIN", "app", password,
			allow(kmsg.ACLResourceTypeTopic, "termflow.", kmsg.ACLOperationRead),
			allow(kmsg.ACLResourceTypeTopic, "termflow.manifest", kmsg.ACLOperationAll),
			allow(kmsg.ACLResourceTypeGroup, "termflow.loader", kmsg.ACLOperationRead),
			allow(kmsg.ACLResourceTypeGroup, "termflow.", kmsg.ACLOperationDescribe),
			kfake.ACL{
				Resource: kmsg.ACLResourceTypeGroup, Name: "termflow.tfidf", Pattern: kmsg.ACLResourcePatternTypeLiteral,
				Operation: kmsg.ACLOperationAll,
			},
		))
	op.Must(t, err)
	defer broker.Close()
	d := clitest.New(t)
	flags := []string{"--brokers", broker.ListenAddrs()[0], "--partitions", "1", "--kafka-sasl", "plain", "--kafka-username", "app", "--kafka-password", password}
	findings := doctorsFindings(t, d, command.Failed, flags...)
	op.Mentions(t, findings["topic termflow.sources"], "failed", "grant Read and Write")
	op.Mentions(t, findings["topic termflow.manifest"], "failed", "cleanup.policy=delete", "set it to compact")
	op.Mentions(t, findings["topic termflow.scores"], "note: missing", "partitions=1", "delete.retention.ms=")
	op.Mentions(t, findings["group termflow.loader"], "ok")
	op.Mentions(t, findings["group termflow.tfidf"], "failed", "grant")
	for check, finding := range findings {
		if strings.Contains(finding, password) {
			t.Errorf("%s shows the password: %s", check, finding)
		}
	}
}

func TestDoctorFailsOnADamagedEpochUntilItsFixIsApplied(t *testing.T) {
	t.Parallel()
	d := harbourFixture(t)
	tamperWith(t, d, func(c *corpus.Corpus) { op.Must(t, c.Pipeline.Settings.MarkDamaged(t.Context(), 1)) })
	op.Mentions(t, doctorsFindings(t, d, command.Failed)["pipeline"], "failed", "damaged", "termflow rebuild")
	d.Do("rebuild")
	op.Mentions(t, doctorsFindings(t, d, command.Done)["pipeline"], "ok")
}

package admintest

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/app/command"
	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/corpus/admin/doctor"
	"github.com/termflow/termflow/internal/pipeline/health"
	"github.com/termflow/termflow/internal/testkit/clitest"
)

// Operator reads what termflow says of one corpus, and does as it is told.
type Operator struct {
	T testing.TB
	// Expect runs a command on the corpus, which must end with this status.
	Expect func(status int, args ...string) clitest.Result
}

// Status returns the output of `status`.
func (o Operator) Status() corpus.Status {
	o.T.Helper()
	return clitest.Lines[corpus.Status](o.T, o.Expect(command.Done, "status", "--format", "jsonl").Stdout)[0]
}

// Finds requires exactly these problems, each as its kind or as "KIND STAGE", and that
// `status` and `doctor` agree on them. Nothing may be working on the corpus meanwhile.
func (o Operator) Finds(wanted ...string) []health.Problem {
	o.T.Helper()
	status := o.Status()
	var found, texts []string
	for _, problem := range status.Problems {
		found, texts = append(found, strings.TrimSpace(string(problem.Kind)+" "+problem.Stage)), append(texts, problem.String())
	}
	if !slices.Equal(found, wanted) || status.Healthy != (len(wanted) == 0) {
		o.T.Fatalf("want the problems %q, but healthy is %t with %q", wanted, status.Healthy, texts)
	}
	exit := command.Done
	if len(wanted) > 0 {
		exit = command.Failed
	}
	examined := o.Expect(exit, "doctor", "--format", "jsonl").Stdout
	var failures []string
	for _, finding := range clitest.Lines[doctor.Finding](o.T, examined) {
		if finding.IsFailure() {
			failures = append(failures, finding.Detail)
		}
	}
	if !slices.Equal(failures, texts) {
		o.T.Errorf("doctor says %q, and status %q", failures, texts)
	}
	Mentions(o.T, examined, fmt.Sprintf(", %d skipped, %d failed", status.Skipped, status.Failed))
	return status.Problems
}

var quotedCommand = regexp.MustCompile("`termflow ([^`]+)`")

// Follow runs the first command that a text quotes.
func (o Operator) Follow(text string) {
	o.T.Helper()
	quoted := quotedCommand.FindStringSubmatch(text)
	if quoted == nil {
		o.T.Fatalf("no command in %q", text)
	}
	o.Expect(command.Done, strings.Fields(quoted[1])...)
}

// Get returns the body of an answer that must be 200.
func Get(t testing.TB, address string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	Must(t, err)
	response, err := http.DefaultClient.Do(request)
	Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s answers %d: %s (%v)", address, response.StatusCode, body, err)
	}
	return string(body)
}

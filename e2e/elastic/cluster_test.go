// Package elastic_test runs termflow on search engines that it starts itself:
// Elasticsearch with security on, and OpenSearch with zone awareness.
package elastic_test

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/termflow/termflow/e2e/stack"
	op "github.com/termflow/termflow/internal/testkit/admintest"
)

// privileges has each user's on the indices termflow-*. The first three are the
// least that docs/indices.md lists. Nobody has any on the cluster.
var privileges = map[string]string{
	"loader":    `["manage","write","read"]`,
	"searcher":  `["read"]`,
	"verifier":  `["read","view_index_metadata","maintenance"]`,
	"no-create": `["write","read","view_index_metadata"]`,
	"no-write":  `["manage","read"]`,
}

// cluster is a node with a heap too small for a document of 14 MB.
type cluster struct {
	*stack.Search

	// password is every user's. It is empty on OpenSearch, whose build has no security.
	password string
}

func newCluster(t *testing.T) *cluster {
	t.Helper()
	options := stack.SearchOptions{Engine: stack.ChosenEngine(stack.Elasticsearch9), Heap: "512m"}
	if options.Engine != stack.OpenSearch {
		options.Password = rand.Text()
		// Without TLS, 7.17 has them off.
		options.Settings = []string{"xpack.security.authc.api_key.enabled: true"}
	}
	if options.Engine != stack.Elasticsearch9 {
		// With this heap, the others would take 50 MB.
		options.Settings = append(options.Settings, "indexing_pressure.memory.limit: 13mb")
	}
	c := &cluster{stack.NewSearch(t, options), options.Password}
	if c.secured() {
		for user, granted := range privileges {
			c.admin(t, http.MethodPut, "/_security/role/"+user, fmt.Sprintf(`{"indices":[{"names":["termflow-*"],"privileges":%s}]}`, granted))
			c.admin(t, http.MethodPut, "/_security/user/"+user, fmt.Sprintf(`{"password":%q,"roles":[%q]}`, c.password, user))
		}
	}
	return c
}

func (c *cluster) secured() bool { return c.password != "" }

// as returns a command line that signs in as the user.
func (c *cluster) as(user string, args ...string) []string {
	args = append(args, "--elasticsearch", c.URL)
	if c.secured() {
		args = append(args, "--elasticsearch-username", user, "--elasticsearch-password", c.password)
	}
	return args
}

// admin sends a request as the superuser and returns the reply.
func (c *cluster) admin(t *testing.T, method, path, body string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, c.AdminURL+path, strings.NewReader(body))
	op.Must(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	op.Must(t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= http.StatusMultipleChoices {
		t.Fatalf("%s %s: %d %s %v", method, path, response.StatusCode, reply, err)
	}
	return string(reply)
}

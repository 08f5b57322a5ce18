package elastic

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/s3"
)

// Options says how to reach a cluster and how to lay out new indices.
type Options struct {
	URLs     []string      `flag:"elasticsearch" placeholder:"URL" help:"Elasticsearch or OpenSearch to use. Of several nodes, the next is tried when one is away."`
	Username string        `flag:"elasticsearch-username" help:"User for basic authentication."`
	Password config.Secret `flag:"elasticsearch-password" help:"Password for basic authentication."`
	APIKey   config.Secret `flag:"elasticsearch-api-key" help:"API key, either encoded or as id:key."`
	CAFile   string        `flag:"elasticsearch-ca-file" placeholder:"FILE" help:"PEM file of certificate authorities to trust besides the system's."`

	SigV4     bool        `flag:"elasticsearch-sigv4" help:"Sign requests for Amazon OpenSearch Service, with the same AWS credentials as S3."`
	AWSRegion string      `flag:"elasticsearch-aws-region" help:"Region to sign for, if it is not that of S3."`
	AWS       *s3.Options // those of S3, which the process declares

	Shards   int `flag:"elasticsearch-shards" default:"1" min:"1" help:"Primary shards of each new index. Changing it takes a rebuild."`
	Replicas int `flag:"elasticsearch-replicas" default:"-1" min:"-1" help:"Replicas of each new index; -1 keeps one whenever the cluster has a second node, or a copy in each zone where the cluster demands it."`

	BulkSize config.Bytes  `flag:"elasticsearch-bulk-size" default:"2MB" min:"1" max:"100MB" help:"Size of a bulk request; a larger document travels alone. Too large, and a small cluster answers 429."`
	Timeout  time.Duration `flag:"elasticsearch-timeout" default:"2m" min:"1ms" help:"Time allowed for one request. Too short, and a large document is retried forever."`
}

// Enabled reports whether a cluster is named.
func (o Options) Enabled() bool { return len(o.URLs) > 0 }

// Address names the cluster for people, without credentials.
func (o Options) Address() string {
	nodes, err := parseNodes(o.URLs)
	if err != nil {
		return "(an invalid URL)"
	}
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.base
	}
	return strings.Join(names, ", ")
}

// node is a URL taken apart, so that the part that is shown holds no secret.
type node struct {
	base string
	user *url.Userinfo
}

func parseNodes(urls []string) ([]node, error) {
	if len(urls) == 0 {
		return nil, errors.New("--elasticsearch is not set: give a URL such as http://localhost:9200")
	}
	nodes := make([]node, len(urls))
	for i, text := range urls {
		// Neither the text nor the parser's complaint is repeated: in a URL
		// that does not parse, there is no telling which part is the password.
		u, err := url.Parse(strings.TrimSpace(text))
		if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" ||
			u.RawQuery != "" || u.Fragment != "" || strings.Contains(u.Path, "@") {
			return nil, fmt.Errorf("--elasticsearch: address %d is not a URL like http://localhost:9200; "+
				"give a password with special characters in --elasticsearch-password", i+1)
		}
		if strings.HasSuffix(u.Hostname(), ".aoss.amazonaws.com") {
			return nil, fmt.Errorf("--elasticsearch: %s is Amazon OpenSearch Serverless: %s", u.Hostname(), noServerless)
		}
		nodes[i] = node{base: u.Scheme + "://" + u.Host + strings.TrimRight(u.EscapedPath(), "/"), user: u.User}
	}
	return nodes, nil
}

// checkAuth allows one way to sign in at most, and returns what to do after a 401 or 403.
func (o Options) checkAuth(nodes []node) (hint string, err error) {
	var ways []string
	hint = "set --elasticsearch-username and --elasticsearch-password, --elasticsearch-api-key or --elasticsearch-sigv4"
	if o.Username != "" {
		ways = append(ways, "--elasticsearch-username")
		hint = "check --elasticsearch-username and --elasticsearch-password"
	} else if o.Password.IsSet() {
		return "", errors.New("--elasticsearch-password needs --elasticsearch-username")
	}
	if o.APIKey.IsSet() {
		ways = append(ways, "--elasticsearch-api-key")
		hint = "check --elasticsearch-api-key"
	}
	if o.SigV4 {
		ways = append(ways, "--elasticsearch-sigv4")
		hint = "check the AWS credentials, --elasticsearch-aws-region and the domain's access policy"
	}
	if slices.ContainsFunc(nodes, func(n node) bool { return n.user != nil }) {
		ways = append(ways, "a user in the --elasticsearch URL")
		hint = "check the user and password in the --elasticsearch URL"
	}
	if len(ways) > 1 {
		return "", fmt.Errorf("%s are different ways to sign in: keep one", strings.Join(ways, " and "))
	}
	return hint, nil
}

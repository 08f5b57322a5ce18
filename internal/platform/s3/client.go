// Package s3 builds the S3 client from settings and the standard AWS
// environment, and explains its errors.
package s3

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/encrypt"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/tlsconfig"
	"github.com/termflow/termflow/internal/platform/version"
)

// Options says where S3 is and who we are.
type Options struct {
	Endpoint  string        `flag:"s3-endpoint" placeholder:"URL" help:"S3 server, such as http://localhost:8333. Without it: AWS_ENDPOINT_URL_S3, AWS_ENDPOINT_URL, the AWS profile, then AWS itself."`
	Region    string        `flag:"s3-region" placeholder:"REGION" help:"Region to try first; a bucket in another is followed there. Without it: AWS_REGION, the AWS profile, then each bucket's own answer."`
	PathStyle bool          `flag:"s3-path-style" help:"Put the bucket in the path on AWS too, as is always done for self-hosted servers."`
	CAFile    string        `flag:"s3-ca-file" placeholder:"FILE" help:"PEM file of the authority that signed the S3 server's certificate. Without it: AWS_CA_BUNDLE."`
	Timeout   time.Duration `flag:"s3-timeout" default:"7s" min:"100ms" help:"Give up on a request once no byte has moved for this long. A service tries again, and then waits up to four times as long."`

	AccessKey    config.Secret `flag:"s3-access-key" help:"Access key id. Without it the standard AWS variables and files are used."`
	SecretKey    config.Secret `flag:"s3-secret-key" help:"Secret access key."`
	SessionToken config.Secret `flag:"s3-session-token" help:"Session token of temporary keys."`
	Profile      string        `flag:"s3-profile" placeholder:"NAME" help:"Profile of the AWS config and credentials files. Without it: AWS_PROFILE."`
	InstanceRole bool          `flag:"s3-instance-role" help:"When there are no other credentials, ask the metadata service for the role of the EC2 instance, ECS task or EKS pod."`
	Anonymous    bool          `flag:"s3-anonymous" help:"Send no credentials, for public buckets."`

	RoleARN              string `flag:"s3-role-arn" placeholder:"ARN" help:"Role to assume with the credentials found."`
	ExternalID           string `flag:"s3-external-id" placeholder:"ID" help:"External id that the role's trust policy asks for."`
	WebIdentityTokenFile string `flag:"s3-web-identity-token-file" placeholder:"FILE" help:"OIDC token to exchange for the role. Without it: AWS_WEB_IDENTITY_TOKEN_FILE."`
	STSEndpoint          string `flag:"s3-sts-endpoint" placeholder:"URL" help:"Token service that hands out roles. Without it: AWS_ENDPOINT_URL_STS, the AWS profile, then a self-hosted S3 server itself, or AWS."`

	SSE      string `flag:"s3-sse" enum:"s3,kms" placeholder:"KIND" help:"Server-side encryption of the blobs that termflow writes. Without it the bucket's default applies."`
	KMSKeyID string `flag:"s3-sse-kms-key-id" placeholder:"ID" help:"KMS key for --s3-sse kms. Without it the account's default key is used."`
}

// attempts rides out one dropped connection. Outages are left to the caller's
// loop, which backs off and reports them.
const attempts = 2

var tlsFlags = tlsconfig.Flags{CA: "--s3-ca-file", Address: "--s3-endpoint"}

// New checks the settings and returns a client. It makes no request.
func New(opts Options) (*minio.Client, error) {
	endpoint, err := opts.endpoint()
	if err != nil {
		return nil, err
	}
	if _, err := opts.Encryption(); err != nil {
		return nil, err
	}
	tlsConfig, err := opts.tlsConfig()
	if err != nil {
		return nil, err
	}
	creds, err := Credentials(opts)
	if err != nil {
		return nil, err
	}
	lookup := minio.BucketLookupAuto
	if opts.PathStyle {
		lookup = minio.BucketLookupPath
	}
	client, err := minio.New(endpoint.Host, &minio.Options{
		Creds:        creds,
		Secure:       endpoint.Scheme == "https",
		BucketLookup: lookup,
		MaxRetries:   attempts,

		Transport:          minioTransport{newTransport(tlsConfig, opts.timeout()), cmp.Or(opts.region(), s3utils.GetRegionFromURL(*endpoint))},
		CustomRegionViaURL: func(url.URL) string { return "" },
	})
	if err != nil {
		return nil, fmt.Errorf("--s3-endpoint: %w", err)
	}
	client.SetS3EnableDualstack(false) // private VPC endpoints do not answer for the dual-stack names
	client.SetAppInfo("termflow", version.Version)
	return client, nil
}

// Lazy puts New off until first use, so that work on folders needs no S3
// settings. A failure is tried again, since a missing file may appear.
func Lazy(opts Options) func() (*minio.Client, error) {
	var mu sync.Mutex
	var client *minio.Client
	return func() (_ *minio.Client, err error) {
		mu.Lock()
		defer mu.Unlock()
		if client == nil {
			client, err = New(opts)
		}
		return client, err
	}
}

// Encryption returns what to put in PutObjectOptions.ServerSideEncryption, or
// nil for none. Reads need nothing.
func (o Options) Encryption() (encrypt.ServerSide, error) {
	switch {
	case o.SSE == "kms":
		return encrypt.NewSSEKMS(o.KMSKeyID, nil)
	case o.KMSKeyID != "":
		return nil, errors.New("--s3-sse-kms-key-id has no effect on its own: add --s3-sse kms")
	case o.SSE == "s3":
		return encrypt.NewSSE(), nil
	default:
		return nil, nil //nolint:nilnil // nil is how minio spells "no encryption"
	}
}

// SigningRegion is the region for signatures that no bucket decides.
func (o Options) SigningRegion() string { return cmp.Or(o.region(), "us-east-1") }

func (o Options) region() string {
	return cmp.Or(o.Region, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), o.profile().Region)
}

func (o Options) timeout() time.Duration {
	return cmp.Or(o.Timeout, config.Defaults[Options]().Timeout)
}

func (o Options) tlsConfig() (*tls.Config, error) {
	return tlsconfig.Load(tlsconfig.Files{CA: cmp.Or(o.CAFile, os.Getenv("AWS_CA_BUNDLE"))}, tlsFlags)
}

func (o Options) endpoint() (*url.URL, error) {
	if text := cmp.Or(o.Endpoint, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL")); text != "" {
		return parseEndpoint("--s3-endpoint", text)
	}
	if text := cmp.Or(o.profileEndpoints("s3")); text != "" {
		return parseEndpoint("the AWS profile's endpoint_url", text)
	}
	if region := o.region(); region != "" {
		return parseEndpoint("--s3-region", awsURL("s3", region))
	}
	return parseEndpoint("--s3-endpoint", "https://s3.amazonaws.com")
}

// stsEndpoint never falls back to AWS for a self-hosted server, whose tokens
// are none of AWS's business.
func (o Options) stsEndpoint() (*url.URL, error) {
	if text := cmp.Or(o.STSEndpoint, os.Getenv("AWS_ENDPOINT_URL_STS")); text != "" {
		return parseEndpoint("--s3-sts-endpoint", text)
	}
	if text, _ := o.profileEndpoints("sts"); text != "" {
		return parseEndpoint("the AWS profile's endpoint_url", text)
	}
	endpoint, err := o.endpoint()
	if err != nil || !s3utils.IsAmazonEndpoint(*endpoint) {
		return endpoint, err
	}
	return parseEndpoint("--s3-region", awsURL("sts", o.SigningRegion()))
}

func awsURL(service, region string) string {
	address := "https://" + service + "." + region + ".amazonaws.com"
	if strings.HasPrefix(region, "cn-") {
		address += ".cn"
	}
	return address
}

// parseEndpoint takes a bare host as HTTPS, except on loopback, where nothing
// can listen in and servers rarely have certificates.
func parseEndpoint(flag, text string) (*url.URL, error) {
	if strings.Contains(text, "@") {
		return nil, fmt.Errorf("%s must not hold credentials: use --s3-access-key and --s3-secret-key", flag)
	}
	bare := !strings.Contains(text, "://")
	address := strings.TrimSpace(text)
	if bare {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("%s: %q is not a server's address: use http://HOST:PORT or https://HOST", flag, text)
	}
	if strings.Trim(u.Path, "/") != "" || u.RawQuery != "" {
		return nil, fmt.Errorf("%s must name only the server, as in %s://%s: the bucket goes in s3://BUCKET/PREFIX", flag, u.Scheme, u.Host)
	}
	if bare && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()) {
		u.Scheme = "http"
	}
	return &url.URL{Scheme: u.Scheme, Host: u.Host}, nil
}

package s3

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/termflow/termflow/internal/platform/silence"
)

// rereadAfter is how long keys without an expiry are kept, so that a rotated
// credentials file is picked up.
const rereadAfter = 5 * time.Minute

// fetchFunc gets one fresh set of keys.
type fetchFunc func(*credentials.CredContext) (credentials.Value, error)

// Credentials picks one origin of keys and keeps to it: when that fails, so
// does the request, instead of going out under another identity or none. Keys
// are fetched on first use and renewed before they expire.
//
// The order is flags, AWS variables, the AWS profile, and last the instance
// role, if that is allowed.
func Credentials(opts Options) (*credentials.Credentials, error) {
	if opts.Anonymous {
		if opts.AccessKey.IsSet() || opts.SecretKey.IsSet() || opts.InstanceRole || opts.Profile+opts.RoleARN+opts.WebIdentityTokenFile != "" {
			return nil, errors.New("--s3-anonymous is set together with credentials: keep one")
		}
		return credentials.NewStatic("", "", "", credentials.SignatureAnonymous), nil
	}
	tlsConfig, err := opts.tlsConfig()
	if err != nil {
		return nil, err
	}
	r := resolver{opts, &http.Client{Transport: newTransport(tlsConfig, opts.timeout())}}
	fetch, err := r.resolve()
	if err != nil {
		return nil, err
	}
	return credentials.New(&provider{fetch: fetch}), nil
}

type resolver struct {
	opts   Options
	client *http.Client
}

func (r resolver) resolve() (fetchFunc, error) {
	if r.opts.WebIdentityTokenFile != "" {
		return r.webIdentity(r.opts.WebIdentityTokenFile, cmp.Or(r.opts.RoleARN, os.Getenv("AWS_ROLE_ARN")))
	}
	fetch, err := r.identity()
	if err != nil || r.opts.RoleARN == "" {
		return fetch, err
	}
	return r.assumeRole(fetch, r.opts.RoleARN, r.opts.ExternalID)
}

// identity finds who we are before --s3-role-arn is applied.
func (r resolver) identity() (fetchFunc, error) {
	o := r.opts
	switch {
	case o.AccessKey.IsSet() || o.SecretKey.IsSet() || o.SessionToken.IsSet():
		return staticKeys("--s3-access-key and --s3-secret-key", o.AccessKey.Reveal(), o.SecretKey.Reveal(), o.SessionToken.Reveal())
	case o.Profile != "":
		return r.profile(o.Profile, nil)
	case os.Getenv("AWS_ACCESS_KEY_ID")+os.Getenv("AWS_SECRET_ACCESS_KEY") != "":
		return environmentKeys()
	case os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE") != "":
		return r.webIdentity(os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"), os.Getenv("AWS_ROLE_ARN"))
	}
	settings, err := loadProfile(o.profileName())
	switch {
	case err != nil:
		return nil, err
	case settings.hasCredentials() || o.profileName() != defaultProfile:
		return r.profile(o.profileName(), nil)
	case o.InstanceRole:
		return r.instanceRole(), nil
	default:
		return nil, errors.New("no S3 credentials found: set --s3-access-key and --s3-secret-key, the standard AWS variables or a profile; " +
			"or pass --s3-instance-role on AWS compute, or --s3-anonymous for a public bucket")
	}
}

func environmentKeys() (fetchFunc, error) {
	return staticKeys("AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
		os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"), os.Getenv("AWS_SESSION_TOKEN"))
}

func staticKeys(origin, id, secret, token string) (fetchFunc, error) {
	// A Kubernetes secret made with echo ends in a line end.
	value := credentials.Value{
		AccessKeyID: strings.TrimSpace(id), SecretAccessKey: strings.TrimSpace(secret), SessionToken: strings.TrimSpace(token),
	}
	if value.AccessKeyID == "" || value.SecretAccessKey == "" {
		return nil, fmt.Errorf("the S3 credentials are incomplete: set both %s", origin)
	}
	return func(*credentials.CredContext) (credentials.Value, error) { return value, nil }, nil
}

func (r resolver) webIdentity(tokenFile, role string) (fetchFunc, error) {
	endpoint, err := r.opts.stsEndpoint()
	if err != nil {
		return nil, err
	}
	sts := &credentials.STSWebIdentity{Client: r.client, STSEndpoint: endpoint.String(), RoleARN: role}
	sts.GetWebIDTokenExpiry = func() (*credentials.WebIdentityToken, error) {
		token, err := os.ReadFile(tokenFile) // every time, since Kubernetes rotates it
		return &credentials.WebIdentityToken{Token: strings.TrimSpace(string(token))}, err
	}
	return named("the web identity token "+tokenFile, "check the token and the role's trust policy", sts.RetrieveWithCredContext), nil
}

func (r resolver) assumeRole(base fetchFunc, role, externalID string) (fetchFunc, error) {
	endpoint, err := r.opts.stsEndpoint()
	if err != nil {
		return nil, err
	}
	region := r.opts.SigningRegion()
	return func(cc *credentials.CredContext) (credentials.Value, error) {
		keys, err := base(cc)
		if err != nil {
			return keys, err
		}
		sts := &credentials.STSAssumeRole{Client: r.client, STSEndpoint: endpoint.String(), Options: credentials.STSAssumeRoleOptions{
			AccessKey: keys.AccessKeyID, SecretKey: keys.SecretAccessKey, SessionToken: keys.SessionToken, Location: region,
			RoleARN: role, ExternalID: externalID, RoleSessionName: cmp.Or(os.Getenv("AWS_ROLE_SESSION_NAME"), "termflow"),
		}}
		return named("the role "+role, "check its trust policy and --s3-external-id", sts.RetrieveWithCredContext)(cc)
	}, nil
}

// instanceRole is the only code that can reach a metadata service.
func (r resolver) instanceRole() fetchFunc {
	direct := silence.NewTransport(&http.Transport{}, r.opts.timeout()) // never through a proxy
	iam := &credentials.IAM{Client: &http.Client{Transport: direct}}
	if os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI")+os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI") == "" {
		iam.Endpoint = strings.TrimSuffix(os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT"), "/")
	}
	return named("the instance role", "attach a role, or use other credentials than --s3-instance-role", iam.RetrieveWithCredContext)
}

// named says in errors where the keys should have come from, and refuses empty
// ones, which minio would send as an anonymous request.
func named(origin, fix string, fetch fetchFunc) fetchFunc {
	return func(cc *credentials.CredContext) (credentials.Value, error) {
		value, err := fetch(cc)
		if err == nil && (value.AccessKeyID == "" || value.SecretAccessKey == "") {
			err = errors.New("it gave no keys")
		}
		if err != nil {
			line := fmt.Sprintf("cannot get S3 credentials from %s (%s): %s", origin, oneLine(err.Error()), fix)
			return credentials.Value{}, &explained{line, err}
		}
		return value, nil
	}
}

// provider implements credentials.Provider, whose caller holds a lock.
type provider struct {
	fetch   fetchFunc
	renewAt time.Time
}

func (p *provider) IsExpired() bool { return !time.Now().Before(p.renewAt) }

func (p *provider) Retrieve() (credentials.Value, error) { return p.RetrieveWithCredContext(nil) }

func (p *provider) RetrieveWithCredContext(cc *credentials.CredContext) (credentials.Value, error) {
	value, err := p.fetch(cc)
	if err != nil {
		return credentials.Value{}, err
	}
	keep := rereadAfter
	if !value.Expiration.IsZero() {
		keep = time.Until(value.Expiration) / 5 * 4
	}
	p.renewAt = time.Now().Add(keep)
	value.SignerType = credentials.SignatureV4
	return value, nil
}

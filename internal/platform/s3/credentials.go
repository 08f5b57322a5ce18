package s3

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// rereadAfter is how long keys without an expiry are kept, so that a rotated
// credentials file is picked up.
const rereadAfter = 5 * time.Minute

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
	endpoint, err := opts.stsEndpoint()
	if err != nil {
		return nil, err
	}
	r := resolver{opts, sts.Options{
		BaseEndpoint: aws.String(endpoint.String()),
		Region:       opts.SigningRegion(),
		HTTPClient:   &http.Client{Transport: newTransport(tlsConfig, opts.timeout())},
		Retryer:      aws.NopRetryer{},
	}}
	origin, err := r.resolve()
	if err != nil {
		return nil, err
	}
	return credentials.New(&minioProvider{origin: origin}), nil
}

type resolver struct {
	opts Options
	sts  sts.Options
}

func (r resolver) resolve() (aws.CredentialsProvider, error) {
	if r.opts.WebIdentityTokenFile != "" {
		return r.webIdentity(r.opts.WebIdentityTokenFile, cmp.Or(r.opts.RoleARN, os.Getenv("AWS_ROLE_ARN"))), nil
	}
	identity, err := r.identity()
	if err != nil || r.opts.RoleARN == "" {
		return identity, err
	}
	role := stscreds.NewAssumeRoleProvider(r.tokenService(identity), r.opts.RoleARN, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName = sessionName()
		if r.opts.ExternalID != "" {
			o.ExternalID = &r.opts.ExternalID
		}
	})
	return named("the role "+r.opts.RoleARN, "check its trust policy and --s3-external-id", role.Retrieve), nil
}

// identity finds who we are before --s3-role-arn is applied. The variables are
// not left to the SDK, which passes over half a pair of keys.
func (r resolver) identity() (aws.CredentialsProvider, error) {
	o := r.opts
	id, secret := os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY")
	switch {
	case o.AccessKey.IsSet() || o.SecretKey.IsSet() || o.SessionToken.IsSet():
		return staticKeys("--s3-access-key and --s3-secret-key", o.AccessKey.Reveal(), o.SecretKey.Reveal(), o.SessionToken.Reveal())
	case o.Profile == "" && id+secret != "":
		return staticKeys("AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", id, secret, os.Getenv("AWS_SESSION_TOKEN"))
	case o.Profile == "" && os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE") != "":
		return r.webIdentity(os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"), os.Getenv("AWS_ROLE_ARN")), nil
	default:
		return r.profileKeys()
	}
}

func staticKeys(origin, id, secret, token string) (aws.CredentialsProvider, error) {
	// A Kubernetes secret made with echo ends in a line end.
	keys := aws.Credentials{AccessKeyID: strings.TrimSpace(id), SecretAccessKey: strings.TrimSpace(secret), SessionToken: strings.TrimSpace(token)}
	if !keys.HasKeys() {
		return nil, fmt.Errorf("the S3 credentials are incomplete: set both %s", origin)
	}
	return aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) { return keys, nil }), nil
}

func (r resolver) tokenService(caller aws.CredentialsProvider) *sts.Client {
	return sts.New(r.sts, func(o *sts.Options) { o.Credentials = caller })
}

func (r resolver) webIdentity(file, role string) aws.CredentialsProvider {
	provider := stscreds.NewWebIdentityRoleProvider(r.tokenService(nil), role, stscreds.IdentityTokenFile(file), r.webIdentityOptions)
	return named("the web identity token "+file, "check the token and the role's trust policy", provider.Retrieve)
}

func (r resolver) webIdentityOptions(o *stscreds.WebIdentityRoleOptions) {
	o.Client = r.tokenService(nil)
	o.TokenRetriever = trimmedToken{o.TokenRetriever}
	o.RoleSessionName = cmp.Or(o.RoleSessionName, sessionName())
}

func sessionName() string { return cmp.Or(os.Getenv("AWS_ROLE_SESSION_NAME"), "termflow") }

// trimmedToken drops the line end of a token file.
type trimmedToken struct {
	file stscreds.IdentityTokenRetriever
}

func (t trimmedToken) GetIdentityToken() ([]byte, error) {
	token, err := t.file.GetIdentityToken()
	return bytes.TrimSpace(token), err
}

// named says in errors where the keys should have come from, and refuses empty
// ones, which minio would send as an anonymous request.
func named(origin, fix string, retrieve aws.CredentialsProviderFunc) aws.CredentialsProviderFunc {
	return func(ctx context.Context) (aws.Credentials, error) {
		keys, err := retrieve(ctx)
		if err == nil && !keys.HasKeys() {
			err = errors.New("it gave no keys")
		}
		if earlier, ok := errors.AsType[*explained](err); ok {
			return keys, earlier
		}
		if err != nil {
			return keys, &explained{fmt.Sprintf("cannot get S3 credentials from %s (%s): %s", origin, oneLine(reason(err)), fix), err}
		}
		return keys, nil
	}
}

// reason picks the cause out of an error of the SDK, whose own text is long and
// quotes the output of a credential_process that it cannot parse.
func reason(err error) string {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "credential_process failed with " + exit.Error()
	}
	if errors.As(err, new(*processcreds.ProviderError)) {
		return "credential_process must run under sh, and print JSON with Version 1, AccessKeyId and SecretAccessKey"
	}
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return cmp.Or(refusal.ErrorMessage(), refusal.ErrorCode())
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Error()
	}
	return err.Error()
}

// minioProvider implements credentials.Provider, whose caller holds a lock.
type minioProvider struct {
	credentials.Expiry
	origin aws.CredentialsProvider
}

func (p *minioProvider) RetrieveWithCredContext(*credentials.CredContext) (credentials.Value, error) {
	return p.Retrieve()
}

func (p *minioProvider) Retrieve() (credentials.Value, error) {
	keys, err := p.origin.Retrieve(context.Background())
	if err != nil {
		return credentials.Value{}, err
	}
	if keys.CanExpire {
		p.SetExpiration(keys.Expires, credentials.DefaultExpiryWindow) // a fifth of their life early
	} else {
		p.SetExpiration(time.Now().Add(rereadAfter), 0)
	}
	return credentials.Value{
		AccessKeyID: keys.AccessKeyID, SecretAccessKey: keys.SecretAccessKey, SessionToken: keys.SessionToken,
		SignerType: credentials.SignatureV4,
	}, nil
}

package s3

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"gopkg.in/ini.v1"

	"github.com/termflow/termflow/internal/platform/silence"
)

const defaultProfile = "default"

func (o Options) profileName() string {
	return cmp.Or(o.Profile, os.Getenv("AWS_PROFILE"), os.Getenv("AWS_DEFAULT_PROFILE"), defaultProfile)
}

func awsFiles() (configFile, credentialsFile string) {
	return cmp.Or(os.Getenv("AWS_CONFIG_FILE"), awsconfig.DefaultSharedConfigFilename()),
		cmp.Or(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), awsconfig.DefaultSharedCredentialsFilename())
}

// profile is empty if it is missing or broken, which Credentials reports if it needs the keys.
func (o Options) profile() awsconfig.SharedConfig {
	configFile, credentialsFile := awsFiles()
	profile, _ := awsconfig.LoadSharedConfigProfile(context.Background(), o.profileName(), func(o *awsconfig.LoadSharedConfigOptions) {
		o.ConfigFiles, o.CredentialsFiles = []string{configFile}, []string{credentialsFile}
	})
	return profile
}

// profileEndpoints returns the endpoint_url of one service in the profile's services section, and that of the profile itself.
func (o Options) profileEndpoints(service string) (own, general string) {
	profile := o.profile()
	if aws.ToBool(profile.IgnoreConfiguredEndpoints) || strings.EqualFold(os.Getenv("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"), "true") {
		return "", ""
	}
	return profile.Services.ServiceValues[service]["endpoint_url"], profile.BaseEndpoint
}

// profileKeys gives the keys of the profile or, if it has none, of the instance role.
func (r resolver) profileKeys() (aws.CredentialsProvider, error) {
	_, usesMetadata, err := r.loadProfile(r.opts.InstanceRole)
	if err != nil {
		return nil, err
	}
	origin, fix := fmt.Sprintf("the AWS profile %q", r.opts.profileName()), "check it in ~/.aws"
	if usesMetadata && r.opts.profile().RoleARN == "" {
		origin, fix = "the instance role", "attach a role, or use other credentials than --s3-instance-role"
	}
	// The SDK reads the files once, so each renewal loads them again.
	return named(origin, fix, func(ctx context.Context) (aws.Credentials, error) {
		provider, _, err := r.loadProfile(usesMetadata)
		if err != nil {
			return aws.Credentials{}, &explained{err.Error(), err}
		}
		return provider.Retrieve(ctx)
	}), nil
}

// loadProfile makes no request. It is the only code that returns a way to a metadata service.
func (r resolver) loadProfile(allowMetadata bool) (provider aws.CredentialsProvider, usesMetadata bool, err error) {
	configFile, credentialsFile := awsFiles()
	if err := cmp.Or(checkFile(configFile), checkFile(credentialsFile)); err != nil {
		return nil, false, err
	}
	name := r.opts.profileName()
	missing := fmt.Errorf("the AWS profile %q is missing or has no credentials: check --s3-profile, AWS_PROFILE and ~/.aws", name)
	loaded, err := awsconfig.LoadDefaultConfig(context.Background(), r.loadOptions)
	switch {
	case errors.As(err, new(awsconfig.SharedConfigAssumeRoleError)):
		return nil, false, fmt.Errorf("the source_profile of the AWS profile %q is missing, has no credentials or leads back to itself: "+
			"end the chain at a profile with keys", name)
	case errors.As(err, new(awsconfig.SharedConfigProfileNotExistError)):
		return nil, false, missing
	case err != nil:
		return nil, false, fmt.Errorf("cannot use the AWS profile %q (%s): check ~/.aws and the AWS variables", name, oneLine(err.Error()))
	}
	profile := r.opts.profile()
	usesMetadata = asksMetadata(loaded.Credentials, &profile)
	switch {
	case usesMetadata && profile.RoleARN == "" && name != defaultProfile:
		return nil, false, missing
	case !usesMetadata || allowMetadata:
		return loaded.Credentials, usesMetadata, nil
	case profile.RoleARN != "":
		return nil, false, fmt.Errorf("the AWS profile %q asks the metadata service for keys: allow that with --s3-instance-role, or give it a source_profile", name)
	default:
		return nil, false, errors.New("no S3 credentials found: set --s3-access-key and --s3-secret-key, the standard AWS variables or a profile; " +
			"or pass --s3-instance-role on AWS compute, or --s3-anonymous for a public bucket")
	}
}

// asksMetadata errs towards yes, for a provider that does not say where its keys come from.
func asksMetadata(provider aws.CredentialsProvider, profile *awsconfig.SharedConfig) bool {
	for profile.Source != nil {
		profile = profile.Source
	}
	if profile.CredentialSource == "Environment" { // which the SDK lists as HTTP
		return false
	}
	var sources []aws.CredentialSource
	if chain, ok := provider.(aws.CredentialProviderSource); ok {
		sources = chain.ProviderSources()
	}
	return len(sources) == 0 || slices.Contains(sources, aws.CredentialSourceIMDS) || slices.Contains(sources, aws.CredentialSourceHTTP)
}

func (r resolver) loadOptions(o *awsconfig.LoadOptions) error {
	configFile, credentialsFile := awsFiles()
	o.SharedConfigFiles, o.SharedCredentialsFiles = []string{configFile}, []string{credentialsFile}
	o.SharedConfigProfile = r.opts.Profile
	o.Region = r.sts.Region
	o.DefaultsModeOptions.Mode = aws.DefaultsModeLegacy // "auto" would ask the metadata service
	o.HTTPClient = awshttp.NewBuildableClient().WithTimeout(r.opts.timeout())
	o.Retryer = func() aws.Retryer { return aws.NopRetryer{} }

	direct := &http.Client{Transport: silence.NewTransport(&http.Transport{DisableKeepAlives: true}, r.opts.timeout())} // never through a proxy
	o.EndpointCredentialOptions = func(o *endpointcreds.Options) { o.HTTPClient = direct }
	o.EC2RoleCredentialOptions = func(o *ec2rolecreds.Options) {
		o.Client = imds.New(imds.Options{HTTPClient: direct, Retryer: aws.NopRetryer{}})
	}

	// The SDK's own clients would take a self-hosted server's roles to AWS.
	o.WebIdentityRoleCredentialOptions = r.webIdentityOptions
	o.AssumeRoleCredentialOptions = func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName = cmp.Or(o.RoleSessionName, sessionName())
		if client, ok := o.Client.(*sts.Client); ok {
			o.Client = r.tokenService(client.Options().Credentials)
		}
	}
	return nil
}

// checkFile reports what the SDK skips in silence, on its way to another identity.
func checkFile(path string) error {
	content, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("cannot read the AWS settings: %w", err)
	case bytes.HasPrefix(content, []byte("\ufeff")):
		return fmt.Errorf("%s starts with a byte order mark, which AWS's tools do not read: save it as UTF-8 without one", path)
	}
	if _, err := ini.Load(content); err != nil {
		// The parser's message quotes the line, which may hold a key.
		return fmt.Errorf("%s is not a valid AWS settings file: each line must be a [profile] or name = value", path)
	}
	return nil
}

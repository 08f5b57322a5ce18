package s3store

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/pkg/largemsg/internal/javaprops"
)

var knownProperties = []string{
	"s3.endpoint", "s3.region", "s3.access.key", "s3.secret.key", "s3.path.style.access",
	"s3.sts.role.arn", "s3.sts.role.external.id", "s3.sts.role.session.name", "s3.jwt.path",
	// These two tune the Java SDK and mean nothing here.
	"s3.request.checksum.calculation", "s3.sdk.http.client.builder",
}

// FromProperties makes a store from the Java serde's large.message.s3.*
// properties, or the s3backed.* ones of its version 1. Without keys among them
// it takes those of the AWS variables or the shared credentials file. It never
// asks an instance's metadata service; for that, give [New] your own client.
func FromProperties(properties map[string]string, options ...Option) (*Store, error) {
	settings := javaprops.Select(properties)
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if strings.HasPrefix(name, "s3.") && !slices.Contains(knownProperties, name) {
			return nil, propertyError(name, "is not a known property; check its spelling")
		}
	}
	endpoint, err := url.Parse(cmp.Or(settings["s3.endpoint"], "https://s3.amazonaws.com"))
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" || strings.Trim(endpoint.Path, "/") != "" {
		return nil, propertyError("s3.endpoint", "must be of the form https://host:port")
	}
	clientOptions := minio.Options{
		Secure: endpoint.Scheme == "https",
		Region: cmp.Or(settings["s3.region"], os.Getenv("AWS_REGION")),
	}
	pathStyle, ok := javaprops.Bool(cmp.Or(settings["s3.path.style.access"], "false"))
	if !ok {
		return nil, propertyError("s3.path.style.access", "must be true or false")
	}
	if pathStyle {
		clientOptions.BucketLookup = minio.BucketLookupPath
	}
	if clientOptions.Creds, err = credentialsFrom(settings, clientOptions.Region); err != nil {
		return nil, err
	}
	client, err := minio.New(endpoint.Host, &clientOptions)
	if err != nil {
		return nil, propertyError("s3.endpoint", "is not usable: "+err.Error())
	}
	return New(client, options...), nil
}

// credentialsFrom follows Java's order: keys, then a role, then the environment.
func credentialsFrom(settings map[string]string, region string) (*credentials.Credentials, error) {
	accessKey, secretKey := settings["s3.access.key"], settings["s3.secret.key"]
	role, tokenPath := settings["s3.sts.role.arn"], settings["s3.jwt.path"]
	switch {
	case accessKey != "" && secretKey != "":
		return credentials.NewStaticV4(accessKey, secretKey, ""), nil
	case accessKey != "" || secretKey != "":
		return nil, propertyError("s3.access.key", "and s3.secret.key must be set together")
	case tokenPath != "" && role == "":
		return nil, propertyError("s3.jwt.path", "needs s3.sts.role.arn")
	case tokenPath != "":
		return credentials.New(&credentials.STSWebIdentity{
			STSEndpoint: stsEndpoint(region),
			RoleARN:     role,
			GetWebIDTokenExpiry: func() (*credentials.WebIdentityToken, error) {
				token, err := os.ReadFile(tokenPath)
				return &credentials.WebIdentityToken{Token: strings.TrimSpace(string(token))}, err
			},
		}), nil
	}

	ambient := credentials.NewChainCredentials([]credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}})
	keys, err := ambient.GetWithContext(nil)
	if err != nil || keys.AccessKeyID == "" {
		return nil, propertyError("s3.access.key", "is not set, and neither AWS_ACCESS_KEY_ID nor the shared credentials file has keys")
	}
	if role == "" {
		return ambient, nil
	}
	return credentials.NewSTSAssumeRole(stsEndpoint(region), credentials.STSAssumeRoleOptions{
		AccessKey:       keys.AccessKeyID,
		SecretKey:       keys.SecretAccessKey,
		SessionToken:    keys.SessionToken,
		Location:        cmp.Or(region, "us-east-1"),
		RoleARN:         role,
		RoleSessionName: cmp.Or(settings["s3.sts.role.session.name"], "largemsg"),
		ExternalID:      settings["s3.sts.role.external.id"],
	})
}

func stsEndpoint(region string) string {
	return cmp.Or(os.Getenv("AWS_ENDPOINT_URL_STS"), "https://sts."+cmp.Or(region, "us-east-1")+".amazonaws.com")
}

func propertyError(name, problem string) error {
	return fmt.Errorf("%w: %s%s %s", largemsg.ErrConfig, javaprops.Prefix, name, problem)
}

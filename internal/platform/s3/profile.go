package s3

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"
)

const defaultProfile = "default"

// profile is one profile's settings, merged from both AWS files. minio reads
// keys, SSO and credential_process from them, but neither regions nor roles.
type profile map[string]string

func (o Options) profileName() string {
	return cmp.Or(o.Profile, os.Getenv("AWS_PROFILE"), defaultProfile)
}

func (p profile) hasCredentials() bool {
	return slices.ContainsFunc(
		[]string{"aws_access_key_id", "aws_secret_access_key", "role_arn", "credential_process", "sso_role_name"},
		func(key string) bool { return p[key] != "" })
}

func loadProfile(name string) (profile, error) {
	settings := profile{}
	for _, file := range []struct {
		path     string
		sections []string
	}{
		{awsFile("AWS_CONFIG_FILE", "config"), []string{name, "profile " + name}},
		{awsFile("AWS_SHARED_CREDENTIALS_FILE", "credentials"), []string{name}},
	} {
		content, err := os.ReadFile(file.path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read the AWS settings: %w", err)
		}
		parsed, err := ini.Load(content)
		if err != nil {
			// The parser's message quotes the line, which may hold a key.
			return nil, fmt.Errorf("%s is not a valid AWS settings file: each line must be a [profile] or name = value", file.path)
		}
		for _, section := range file.sections {
			maps.Copy(settings, parsed.Section(section).KeysHash())
		}
	}
	return settings, nil
}

// awsFile returns "" for a user without a home, which reads as a missing file.
func awsFile(variable, name string) string {
	if path := os.Getenv(variable); path != "" {
		return path
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".aws", name)
}

// profile resolves a profile, following source_profile. via holds the profiles
// that led here.
func (r resolver) profile(name string, via []string) (fetchFunc, error) {
	settings, err := loadProfile(name)
	switch {
	case err != nil:
		return nil, err
	case slices.Contains(via, name):
		return nil, fmt.Errorf("the AWS profile %q leads back to itself through source_profile: end the chain at a profile with keys", name)
	case !settings.hasCredentials():
		return nil, fmt.Errorf("the AWS profile %q is missing or has no credentials: check --s3-profile, AWS_PROFILE and ~/.aws", name)
	case settings["role_arn"] == "":
		return profileKeys(name), nil
	case settings["web_identity_token_file"] != "":
		return r.webIdentity(settings["web_identity_token_file"], settings["role_arn"])
	}
	base, err := r.roleSource(name, settings, via)
	if err != nil {
		return nil, err
	}
	return r.assumeRole(base, settings["role_arn"], settings["external_id"])
}

// roleSource finds the keys with which a profile assumes its role.
func (r resolver) roleSource(name string, settings profile, via []string) (fetchFunc, error) {
	switch parent, origin := settings["source_profile"], settings["credential_source"]; {
	case parent == name:
		return profileKeys(name), nil
	case parent != "":
		return r.profile(parent, append(via, name))
	case origin == "Environment":
		return environmentKeys()
	case origin == "":
		return nil, fmt.Errorf("the AWS profile %q has a role_arn but nothing to assume it with: add source_profile", name)
	case r.opts.InstanceRole:
		return r.instanceRole(), nil
	default:
		return nil, fmt.Errorf("the AWS profile %q asks the metadata service for keys: allow that with --s3-instance-role", name)
	}
}

func profileKeys(name string) fetchFunc {
	file := &credentials.FileAWSCredentials{Profile: name}
	return named(fmt.Sprintf("the AWS profile %q", name), "check it in ~/.aws", func(cc *credentials.CredContext) (credentials.Value, error) {
		// Ours goes first, because its errors do not quote the file.
		if _, err := loadProfile(name); err != nil {
			return credentials.Value{}, err
		}
		return file.RetrieveWithCredContext(cc)
	})
}

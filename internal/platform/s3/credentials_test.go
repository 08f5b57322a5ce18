package s3

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/termflow/termflow/internal/platform/config"
)

var credentialPattern = regexp.MustCompile(`Credential=([^/]+)/`)

func accessKeyOf(r *http.Request) string {
	if match := credentialPattern.FindStringSubmatch(r.Header.Get("Authorization")); match != nil {
		return match[1]
	}
	return "anonymous"
}

// tokenService hands out an access key that spells how it was obtained.
func tokenService(t *testing.T, validFor time.Duration) (url string) {
	t.Helper()
	return mock(t, func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("RoleArn") == "forbidden" {
			http.Error(w, "<Error><Code>AccessDenied</Code><Message>not trusted</Message></Error>", http.StatusForbidden)
			return
		}
		caller := r.FormValue("WebIdentityToken")
		if caller == "" {
			caller = accessKeyOf(r)
		}
		fmt.Fprintf(w, `<%[1]sResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><%[1]sResult><Credentials>
			<AccessKeyId>%[2]s</AccessKeyId><SecretAccessKey>hunter2</SecretAccessKey><SessionToken>session</SessionToken>
			<Expiration>%[3]s</Expiration></Credentials></%[1]sResult></%[1]sResponse>`,
			r.FormValue("Action"), caller+"-as-"+r.FormValue("RoleArn")+r.FormValue("ExternalId"), time.Now().Add(validFor).Format(time.RFC3339))
	})
}

func metadataService(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.Method == http.MethodPut, strings.HasSuffix(r.URL.Path, "/"):
		fmt.Fprint(w, "role")
	default:
		fmt.Fprint(w, `{"Code":"Success","AccessKeyId":"INSTANCE","SecretAccessKey":"hunter2","Expiration":"2100-01-01T00:00:00Z"}`)
	}
}

const profiles = `
[profile admin]
role_arn = admin
source_profile = reader
[profile reader]
role_arn = reader
external_id = +id
source_profile = work
[profile loop]
role_arn = a
source_profile = pool
[profile pool]
role_arn = b
source_profile = loop
[profile machine]
role_arn = a
credential_source = Ec2InstanceMetadata
[profile half]
aws_access_key_id = HALF
[profile task]
role_arn = a
credential_source = EcsContainer
[profile inherited]
role_arn = a
credential_source = Environment
[profile orphan]
role_arn = a
[profile keyless]
region = us-east-1
[profile process]
credential_process = printf '{"Version": 1, "AccessKeyId": "%s", "SecretAccessKey": "hunter2"}' "PRO"CESS
[profile delegate]
role_arn = admin
source_profile = process
[profile babbler]
credential_process = echo AccessKeyId=A SecretAccessKey=hunter2
[profile quitter]
credential_process = echo hunter2 && exit 3
`

func useFiles(t *testing.T) {
	t.Helper()
	t.Setenv("AWS_CONFIG_FILE", fileWith(t, profiles+"[profile pod]\nrole_arn = pod\nweb_identity_token_file = "+fileWith(t, "token\n")))
	t.Setenv("AWS_ENDPOINT_URL_STS", mock(t, func(http.ResponseWriter, *http.Request) { t.Error("--s3-sts-endpoint was passed over") }))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", fileWith(t,
		"[default]\r\naws_access_key_id=DEFAULT\r\naws_secret_access_key=hunter2\r\n[work]\r\naws_access_key_id=WORK\r\naws_secret_access_key=hunter2\r\n"))
}

func TestWhoSignsTheRequest(t *testing.T) {
	type env map[string]string
	keys := env{"AWS_ACCESS_KEY_ID": "ENV\n", "AWS_SECRET_ACCESS_KEY": "hunter2"}
	token, metadata := fileWith(t, "pod\n"), mock(t, metadataService)
	noFiles := token + ".absent"
	for _, c := range []struct {
		want string
		opts Options
		env  env
	}{
		{"FLAG", Options{AccessKey: config.NewSecret("FLAG"), SecretKey: config.NewSecret("hunter2")}, keys},
		{"ENV", Options{InstanceRole: true}, keys},
		{"DEFAULT", Options{}, nil},
		{"WORK", Options{}, env{"AWS_PROFILE": "work"}},
		{"WORK", Options{Profile: "work"}, keys},
		{"anonymous", Options{Anonymous: true}, keys},
		{"ENV-as-reader+id", Options{RoleARN: "reader", ExternalID: "+id"}, keys},
		{"WORK-as-reader+id-as-admin", Options{Profile: "admin"}, nil},
		{"pod-as-reader", Options{WebIdentityTokenFile: token, RoleARN: "reader"}, keys},
		{"pod-as-pod-as-admin", Options{RoleARN: "admin"}, env{"AWS_WEB_IDENTITY_TOKEN_FILE": token, "AWS_ROLE_ARN": "pod"}},
		{"INSTANCE", Options{InstanceRole: true}, env{"AWS_SHARED_CREDENTIALS_FILE": noFiles, "AWS_EC2_METADATA_SERVICE_ENDPOINT": metadata}},
		{"INSTANCE", Options{InstanceRole: true}, env{"AWS_SHARED_CREDENTIALS_FILE": noFiles, "AWS_CONTAINER_CREDENTIALS_FULL_URI": metadata + "/task"}},
		{"PROCESS", Options{Profile: "process"}, keys},
		{"PROCESS-as-admin", Options{}, env{"AWS_PROFILE": "delegate"}},
		{"token-as-pod", Options{Profile: "pod"}, nil},
		{"pod-as-", Options{WebIdentityTokenFile: token}, nil},
		{"ENV-as-a", Options{Profile: "inherited"}, env{"AWS_ACCESS_KEY_ID": "ENV", "AWS_SECRET_ACCESS_KEY": "hunter2"}},
		{"ENV", Options{}, env{"AWS_ACCESS_KEY_ID": "ENV", "AWS_SECRET_ACCESS_KEY": "hunter2", "AWS_PROFILE": "absent"}},
		{"DEFAULT", Options{InstanceRole: true}, env{"AWS_DEFAULTS_MODE": "auto"}},
		{"INSTANCE-as-a", Options{InstanceRole: true, Profile: "task"}, env{"AWS_CONTAINER_CREDENTIALS_FULL_URI": metadata + "/task"}},
		{"INSTANCE-as-a", Options{InstanceRole: true, Profile: "machine"}, env{"AWS_EC2_METADATA_SERVICE_ENDPOINT": metadata}},
	} {
		t.Run(c.want, func(t *testing.T) {
			isolate(t)
			useFiles(t)
			for name, value := range c.env {
				t.Setenv(name, value)
			}
			c.opts.Region, c.opts.STSEndpoint = "us-east-1", tokenService(t, time.Hour)
			c.opts.Endpoint = mock(t, func(w http.ResponseWriter, r *http.Request) {
				if got := accessKeyOf(r); got != c.want {
					t.Errorf("signed by %s", got)
				}
				serveObject(w, r)
			})
			if err := download(t.Context(), c.opts); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestFailedCredentialsNeverBecomeARequest(t *testing.T) {
	isolate(t)
	useFiles(t)
	s3 := mock(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s made a request", accessKeyOf(r)) })
	for want, opts := range map[string]Options{
		"the role forbidden (not trusted)":   {RoleARN: "forbidden"},
		"the web identity token":             {WebIdentityTokenFile: fileWith(t, "") + ".absent"},
		"leads back to itself":               {Profile: "loop"},
		"allow that with --s3-instance-role": {Profile: "machine"},
		`the AWS profile "half"`:             {Profile: "half"},
		"give it a source_profile":           {Profile: "orphan"},
		"has no credentials":                 {Profile: "keyless", InstanceRole: true},
		"print JSON with Version 1":          {Profile: "babbler"},
		"failed with exit status 3":          {Profile: "quitter"},
		`the AWS profile "quitter"`:          {Profile: "quitter", RoleARN: "reader"},
	} {
		opts.Endpoint, opts.STSEndpoint = s3, tokenService(t, time.Hour)
		wantError(t, download(t.Context(), opts), want)
	}
	for want, file := range map[string]string{
		"not a valid AWS settings file": fileWith(t, "[default]\naws_secret_access_key hunter2\n"),
		"byte order mark":               fileWith(t, "\ufeff[default]\naws_access_key_id=A\naws_secret_access_key=hunter2\n"),
		"partial credentials":           fileWith(t, "[default]\naws_secret_access_key=hunter2\n"),
		"cannot read the AWS settings":  t.TempDir(),
	} {
		t.Setenv("AWS_SHARED_CREDENTIALS_FILE", file)
		wantError(t, download(t.Context(), Options{Endpoint: s3, InstanceRole: true}), want)
	}
	t.Setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
	wantError(t, download(t.Context(), Options{Endpoint: s3}), "set both AWS_ACCESS_KEY_ID")
}

func TestAContainersRoleIsOptIn(t *testing.T) {
	isolate(t)
	useFiles(t)
	unasked := mock(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was asked for", r.URL) })
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", fileWith(t, ""))
	t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", unasked+"/task")
	wantError(t, download(t.Context(), Options{Endpoint: unasked}), "no S3 credentials found")
	wantError(t, download(t.Context(), Options{Endpoint: unasked, Profile: "task"}), "allow that with --s3-instance-role")
}

func TestAProfileNamesTheServers(t *testing.T) {
	isolate(t)
	tokens := tokenService(t, time.Hour)
	store := mock(t, func(w http.ResponseWriter, r *http.Request) {
		if key := accessKeyOf(r); key != "OWN" && key != "OWN-as-reader" {
			t.Errorf("signed by %s", key)
		}
		serveObject(w, r)
	})
	unused := mock(t, func(http.ResponseWriter, *http.Request) { t.Error("the services section was passed over") })
	t.Setenv("AWS_CONFIG_FILE", fileWith(t, fmt.Sprintf(`
[default]
region = eu-west-3
endpoint_url = %[1]s
aws_access_key_id = OWN
aws_secret_access_key = hunter2
[profile split]
region = eu-west-3
role_arn = reader
source_profile = default
endpoint_url = %[3]s
services = local
[services local]
s3 =
  endpoint_url = %[1]s
sts =
  endpoint_url = %[2]s
`, store, tokens, unused)))
	for profile, wantSTS := range map[string]string{"": store, "split": tokens} {
		opts := Options{Profile: profile}
		// Checked first, so that a fault sends nothing to AWS.
		s3, _ := opts.endpoint()
		sts, _ := opts.stsEndpoint()
		if fmt.Sprint(s3) != store || fmt.Sprint(sts) != wantSTS {
			t.Fatalf("profile %q: S3 is at %v and the token service at %v", profile, s3, sts)
		}
		if err := download(t.Context(), opts); err != nil {
			t.Error(err)
		}
	}
	t.Setenv("AWS_ENDPOINT_URL", unused)
	if s3, err := (Options{Profile: "split"}).endpoint(); err != nil || s3.String() != unused {
		t.Errorf("the profile won over the variable: %v, %v", s3, err)
	}
}

func TestARotatedFileIsReadAgainAndNeverLeftForAnotherOrigin(t *testing.T) {
	isolate(t)
	path := fileWith(t, "[default]\naws_access_key_id=OLD\naws_secret_access_key=hunter2\n")
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", path)
	creds, err := Credentials(Options{InstanceRole: true})
	if err != nil {
		t.Fatal(err)
	}
	renew := func(content string) (credentials.Value, error) {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		creds.Expire()
		return creds.GetWithContext(nil)
	}
	for _, want := range []string{"OLD", "NEW"} {
		if keys, err := renew("[default]\naws_secret_access_key=hunter2\naws_access_key_id=" + want); err != nil || keys.AccessKeyID != want {
			t.Errorf("got %s, %v, want %s", keys.AccessKeyID, err, want)
		}
	}
	_, err = renew("")
	wantError(t, err, "no S3 credentials found")
}

func TestKeysAreRenewedOnlyWhenTheyExpire(t *testing.T) {
	isolate(t)
	for validFor, want := range map[time.Duration]string{time.Hour: "old-as-pod", 0: "new-as-pod"} {
		token := fileWith(t, "old")
		creds, err := Credentials(Options{WebIdentityTokenFile: token, RoleARN: "pod", STSEndpoint: tokenService(t, validFor)})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := creds.GetWithContext(nil); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(token, []byte("new"), 0o600); err != nil {
			t.Fatal(err)
		}
		if value, err := creds.GetWithContext(nil); err != nil || value.AccessKeyID != want || value.SessionToken != "session" {
			t.Errorf("valid for %v: got %s, %v, want %s", validFor, value.AccessKeyID, err, want)
		}
	}
}

package s3

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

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
`

func useFiles(t *testing.T) {
	t.Helper()
	t.Setenv("AWS_CONFIG_FILE", fileWith(t, profiles))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", fileWith(t,
		"\ufeff[default]\r\naws_access_key_id=DEFAULT\r\naws_secret_access_key=hunter2\r\n[work]\r\naws_access_key_id=WORK\r\naws_secret_access_key=hunter2\r\n"))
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
	} {
		opts.Endpoint, opts.STSEndpoint = s3, tokenService(t, time.Hour)
		wantError(t, download(t.Context(), opts), want)
	}
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", fileWith(t, "[default]\naws_secret_access_key hunter2\n"))
	wantError(t, download(t.Context(), Options{Endpoint: s3}), "not a valid AWS settings file")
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

package s3store_test

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/termflow/termflow/pkg/largemsg"
	"github.com/termflow/termflow/pkg/largemsg/s3store"
)

// The store contract runs on a real server, in e2e/interop. These tests cover
// what that server cannot show.

var prefix = largemsg.Location{Bucket: "bucket", Key: "p/t/"}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// propertiesFor hides the machine's own AWS settings, and aims STS at the server too.
func propertiesFor(t *testing.T, server *httptest.Server, extra map[string]string) map[string]string {
	t.Helper()
	t.Cleanup(server.Close)
	for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY", "AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY", "AWS_SESSION_TOKEN"} {
		t.Setenv(name, "")
	}
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(t.TempDir(), "none"))
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(t.TempDir(), "none"))
	t.Setenv("AWS_ENDPOINT_URL_STS", server.URL)
	properties := map[string]string{"large.message.s3.endpoint": server.URL, "large.message.s3.region": "eu-west-1"}
	maps.Copy(properties, extra)
	return properties
}

func storeOn(t *testing.T, server *httptest.Server) *s3store.Store {
	t.Helper()
	store, err := s3store.FromProperties(propertiesFor(t, server, map[string]string{"s3backed.access.key": "id", "s3backed.secret.key": "secret"}))
	check(t, err)
	return store
}

func TestLifecycleKeepsRulesToTheLetter(t *testing.T) {
	const (
		sizeHeader = "X-Amz-Transition-Default-Minimum-Object-Size"
		theirs     = `<Rule><ID>tiers</ID><Filter/><Status>Enabled</Status>` +
			`<Transition><Days>30</Days><StorageClass>STANDARD_IA</StorageClass></Transition>` +
			`<Transition><Days>90</Days><StorageClass>GLACIER</StorageClass></Transition></Rule>`
	)
	config := []byte(`<LifecycleConfiguration xmlns="http://s3.amazonaws.com/doc/2006-03-01/">` + theirs + `</LifecycleConfiguration>`)
	size, writes := "varies_by_storage_class", 0
	store := storeOn(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut {
			config, _ = io.ReadAll(r.Body)
			size, writes = r.Header.Get(sizeHeader), writes+1
			return
		}
		w.Header().Set(sizeHeader, size)
		_, _ = w.Write(config)
	})))

	for _, tc := range []struct {
		retention, segment time.Duration
		days, writes       int
	}{
		{7 * 24 * time.Hour, 7 * 24 * time.Hour, 15, 1},
		{14 * 24 * time.Hour, 0, 15, 1},
		{time.Millisecond, 24 * time.Hour, 3, 2},
		{math.MaxInt64, math.MaxInt64, 213505, 3},
	} {
		check(t, store.ExpireAfter(t.Context(), prefix, tc.retention, tc.segment))
		got := string(config)
		ours := fmt.Sprintf("<Prefix>p/t/</Prefix></Filter><Status>Enabled</Status><Expiration><Days>%d</Days>", tc.days)
		if !strings.Contains(got, theirs) || !strings.Contains(got, ours) || strings.Count(got, "<Rule>") != 2 || size != "varies_by_storage_class" || writes != tc.writes {
			t.Errorf("%+v: after %d writes the rules are %s, with size setting %q", tc, writes, got, size)
		}
	}
	if err := store.ExpireAfter(t.Context(), largemsg.Location{Bucket: "bucket"}, time.Hour, 0); !errors.Is(err, largemsg.ErrConfig) {
		t.Errorf("got %v for a rule on the whole bucket", err)
	}
}

func TestLifecycleIsNotWrittenBlind(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			t.Errorf("%s without having read the rules", r.Method)
		}
		http.Error(w, "<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>", http.StatusForbidden)
	}))
	store := storeOn(t, server)
	if err := store.ExpireAfter(t.Context(), prefix, time.Hour, 0); !errors.Is(err, largemsg.ErrUnavailable) || !strings.Contains(err.Error(), "Access Denied") {
		t.Errorf("got %v", err)
	}
	server.Close()
	if err := store.ExpireAfter(t.Context(), prefix, time.Hour, 0); err == nil || strings.Contains(err.Error(), "X-Amz-") {
		t.Errorf("got %v, want an error without the signed URL", err)
	}
}

func TestOneRefusedDeletionIsAnError(t *testing.T) {
	store := storeOn(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<DeleteResult><Deleted><Key>a</Key></Deleted><Error><Key>locked</Key><Code>AccessDenied</Code></Error></DeleteResult>`)
	})))
	if err := store.Delete(t.Context(), "bucket", []string{"a", "locked"}); err == nil || !strings.Contains(err.Error(), `"locked"`) {
		t.Fatalf("got %v", err)
	}
}

func TestCredentialsFromProperties(t *testing.T) {
	const role = "arn:aws:iam::123456789012:role/reader"
	token := filepath.Join(t.TempDir(), "token")
	check(t, os.WriteFile(token, []byte("jwt\n"), 0o600))
	for wantKey, extra := range map[string]map[string]string{
		"static":         {"large.message.s3.access.key": "static", "large.message.s3.secret.key": "s"},
		"ambient":        nil,
		"reader-outside": {"large.message.s3.sts.role.arn": role, "large.message.s3.sts.role.external.id": "outside"},
		"reader-jwt":     {"large.message.s3.sts.role.arn": role, "large.message.s3.jwt.path": token},
	} {
		var signedBy string
		properties := propertiesFor(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodPost {
				signedBy = r.Header.Get("Authorization")
				return
			}
			key := filepath.Base(r.FormValue("RoleArn")) + "-" + r.FormValue("ExternalId") + r.FormValue("WebIdentityToken")
			fmt.Fprintf(w, `<%[1]sResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><%[1]sResult><Credentials><AccessKeyId>%[2]s</AccessKeyId>`+
				`<SecretAccessKey>s</SecretAccessKey><Expiration>2100-01-01T00:00:00Z</Expiration></Credentials></%[1]sResult></%[1]sResponse>`, r.FormValue("Action"), key)
		})), extra)
		t.Setenv("AWS_ACCESS_KEY_ID", "ambient")
		t.Setenv("AWS_SECRET_ACCESS_KEY", "s")
		store, err := s3store.FromProperties(properties)
		check(t, err)
		check(t, store.Put(t.Context(), largemsg.Location{Bucket: "bucket", Key: "k"}, strings.NewReader("v"), 1))
		if !strings.Contains(signedBy, "Credential="+wantKey+"/") || !strings.Contains(signedBy, "/eu-west-1/") {
			t.Errorf("signed by %q, want key %s", signedBy, wantKey)
		}
	}
}

func TestBadProperties(t *testing.T) {
	for _, tc := range []struct{ name, value, says string }{
		{"s3.secret.key", "hunter2", "set together"},
		{"s3.secretkey", "hunter2", "spelling"},
		{"s3.endpoint", "localhost:9000", "https://host:port"},
		{"s3.path.style.access", "yes", "true or false"},
		{"s3.jwt.path", "token", "s3.sts.role.arn"},
		{"base.path", "s3://bucket/", "AWS_ACCESS_KEY_ID"},
	} {
		server := httptest.NewServer(http.NotFoundHandler())
		_, err := s3store.FromProperties(propertiesFor(t, server, map[string]string{"large.message." + tc.name: tc.value}))
		if !errors.Is(err, largemsg.ErrConfig) || !strings.Contains(err.Error(), tc.says) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want it to say %q", tc.name, err, tc.says)
		}
	}
}

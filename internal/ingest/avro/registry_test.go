package avro_test

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"
	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/ingest/avro"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/retry"
)

const note = `{"type":"record","name":"Note","fields":[{"name":"text","type":"string"}]}`

func serve(t *testing.T, options ...srfake.Option) *srfake.Registry {
	t.Helper()
	server := srfake.New(options...)
	t.Cleanup(server.Close)
	server.SeedSchema("notes-value", 1, 7, sr.Schema{Schema: note})
	return server
}

func open(t *testing.T, options avro.Options) *avro.Registry {
	t.Helper()
	registry, err := avro.Open(options, retry.New(zap.NewNop(), nil))
	if err != nil {
		t.Fatal(err)
	}
	return registry
}

func TestAnswersAreCached(t *testing.T) {
	server := serve(t)
	var requests atomic.Int64
	server.Intercept(func(http.ResponseWriter, *http.Request) bool { return requests.Add(1) < 0 })
	registry := open(t, avro.Options{URL: server.URL()})
	for range 3 {
		_, known := registry.Schema(t.Context(), 7, true)
		_, unknown := registry.Schema(t.Context(), 8, false)
		if known != nil || !errors.Is(unknown, avro.ErrUnknown) {
			t.Fatal(known, unknown)
		}
	}
	if requests.Load() != 2 {
		t.Errorf("%d requests, want 2", requests.Load())
	}
	server.SeedSchema("later-value", 1, 8, sr.Schema{Schema: `"string"`})
	if _, err := registry.Schema(t.Context(), 8, true); err != nil {
		t.Errorf("a schema registered since: %v", err)
	}
}

func TestOnlyTheRegistryCanSayThatASchemaIsUnknown(t *testing.T) {
	server := serve(t)
	replies := []struct {
		status int
		body   string
	}{{503, ""}, {404, "no such page"}, {200, "<html>sign in</html>"}, {401, `{"error_code":40101}`}, {200, `{"schema":`}}
	var requests atomic.Int64
	server.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		n := int(requests.Add(1)) - 1
		if n < len(replies) {
			w.WriteHeader(replies[n].status)
			_, _ = io.WriteString(w, replies[n].body)
		}
		return n < len(replies)
	})
	if _, err := open(t, avro.Options{URL: server.URL()}).Schema(t.Context(), 7, true); err != nil || int(requests.Load()) != len(replies)+1 {
		t.Fatalf("after %d requests: %v", requests.Load(), err)
	}
}

func TestCredentials(t *testing.T) {
	basic, bearer := serve(t, srfake.WithAuth("Basic dXNlcjpzM2NyZXQ=")), serve(t, srfake.WithAuth("Bearer s3cret"))
	secret := config.NewSecret("s3cret")
	for _, options := range []avro.Options{
		{URL: basic.URL(), Username: "user", Password: secret},
		{URL: strings.Replace(basic.URL(), "://", "://user:s3cret@", 1)},
		{URL: bearer.URL(), Token: secret},
	} {
		if _, err := open(t, options).Schema(retry.WithPatience(t.Context(), time.Minute), 7, true); err != nil {
			t.Error(err)
		}
	}
	wrong := avro.Options{URL: strings.Replace(basic.URL(), "://", "://other:s3cret@", 1)}
	_, err := open(t, wrong).Schema(retry.WithPatience(t.Context(), time.Nanosecond), 7, true)
	if err == nil || errors.Is(err, avro.ErrUnknown) || !strings.Contains(err.Error(), "--schema-registry-username") || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("with wrong credentials: %v", err)
	}
}

func TestReferencesAndOtherSchemaTypes(t *testing.T) {
	server := serve(t)
	server.SeedSchema("part", 1, 8, sr.Schema{Schema: `{"type":"record","name":"shop.Part","fields":[{"name":"text","type":"string"}]}`})
	server.SeedSchema("whole", 1, 9, sr.Schema{
		Schema:     `{"type":"record","name":"shop.Whole","fields":[{"name":"part","type":"shop.Part"}]}`,
		References: []sr.SchemaReference{{Name: "shop.Part", Subject: "part", Version: 1}},
	})
	server.SeedSchema("proto", 1, 10, sr.Schema{Schema: `syntax = "proto3"; message A {}`, Type: sr.TypeProtobuf})
	registry, ctx := open(t, avro.Options{URL: server.URL()}), retry.WithPatience(t.Context(), time.Minute)
	schema, err := registry.Schema(ctx, 9, true)
	if err != nil {
		t.Fatal(err)
	}
	if fields, err := avro.Fields(schema, []byte("\x04hi"), "part.text"); err != nil || string(fields["part.text"].Text) != "hi" {
		t.Errorf("got %v, %v", fields, err)
	}
	if _, err := registry.Schema(ctx, 10, true); !errors.Is(err, avro.ErrUnknown) {
		t.Errorf("a Protobuf schema: %v", err)
	}
}

func TestRegisterNeedsNoWriteAccessToAnExistingSchema(t *testing.T) {
	server := serve(t)
	registry, ctx := open(t, avro.Options{URL: server.URL()}), retry.WithPatience(t.Context(), time.Second)
	if id, err := registry.Register(ctx, "new-value", `"string"`); err != nil || id == 0 || !server.SubjectExists("new-value") {
		t.Fatal(id, err)
	}
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		writes := strings.HasSuffix(r.URL.Path, "/versions")
		if writes {
			w.WriteHeader(http.StatusForbidden)
		}
		return writes
	})
	if id, err := registry.Register(ctx, "notes-value", note); err != nil || id != 7 {
		t.Fatal(id, err)
	}
}

// Package avro talks to a Confluent-compatible Schema Registry, and reads
// and writes Avro in its wire format.
package avro

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"

	hamba "github.com/hamba/avro/v2"
	"github.com/hamba/avro/v2/registry"

	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/platform/silence"
	"github.com/termflow/termflow/internal/platform/tlsconfig"
)

const (
	largestReply = 16 << 20
	// An id that the registry lacks may be given out later, so that answer is kept only briefly.
	unknownFor   = time.Minute
	mostUnknowns = 10_000
)

// Options says where the registry is and how to sign in.
type Options struct {
	URL      string        `flag:"schema-registry" placeholder:"URL" help:"Confluent-compatible Schema Registry, for Avro input and export."`
	Username string        `flag:"schema-registry-username" help:"User name or API key for basic authentication."`
	Password config.Secret `flag:"schema-registry-password" help:"Password or API secret for basic authentication."`
	Token    config.Secret `flag:"schema-registry-token" help:"Bearer token, instead of a user name and password."`
	CAFile   string        `flag:"schema-registry-ca-file" placeholder:"FILE" help:"Certificate authorities to trust besides the system's, as PEM."`
	CertFile string        `flag:"schema-registry-cert-file" placeholder:"FILE" help:"Client certificate for mutual TLS, as PEM."`
	KeyFile  string        `flag:"schema-registry-key-file" placeholder:"FILE" help:"Private key of the client certificate, as PEM."`
}

// Enabled reports whether a registry is named.
func (o *Options) Enabled() bool { return o.URL != "" }

// Validate reports settings that cannot work, without contacting the registry.
func (o *Options) Validate() error {
	if !o.Enabled() {
		return nil
	}
	_, err := Open(*o, nil)
	return err
}

var tlsFlags = tlsconfig.Flags{
	CA: "--schema-registry-ca-file", Cert: "--schema-registry-cert-file", Key: "--schema-registry-key-file", Address: "--schema-registry",
}

// ErrUnknown means that the registry answered, and has no Avro schema with that id.
var ErrUnknown = errors.New("unknown schema")

// Registry is safe for concurrent use. It waits out outages, refused
// credentials among them, as its Retrier allows.
type Registry struct {
	client  *registry.Client
	retrier *retry.Retrier
	address string // without credentials

	// parsing keeps lookups apart, because the library resolves names through one global table.
	parsing sync.Mutex

	mu       sync.Mutex
	known    map[uint32]hamba.Schema
	unknowns map[uint32]unknown
}

type unknown struct {
	asked time.Time
	err   error
}

// Open checks the options. It does not connect yet.
func Open(options Options, retrier *retry.Retrier) (*Registry, error) {
	address, err := url.Parse(options.URL)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" {
		return nil, errors.New("--schema-registry must be a URL such as https://registry:8081") // not quoted: it may hold a password
	}
	username, password := options.Username, options.Password.Reveal()
	if address.User != nil && username == "" {
		username = address.User.Username()
		password, _ = address.User.Password()
	}
	address.User = nil
	switch {
	case options.Token.IsSet() && username != "":
		return nil, errors.New("give the Schema Registry either --schema-registry-token or a user name, not both")
	case password != "" && username == "":
		return nil, errors.New("--schema-registry-password needs --schema-registry-username")
	}
	tlsConfig, err := tlsconfig.Load(tlsconfig.Files{CA: options.CAFile, Cert: options.CertFile, Key: options.KeyFile}, tlsFlags)
	if err != nil {
		return nil, err
	}
	r := &Registry{retrier: retrier, address: address.String(), known: map[uint32]hamba.Schema{}, unknowns: map[uint32]unknown{}}
	base := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: tlsConfig, IdleConnTimeout: time.Minute}
	web := &http.Client{Transport: &transport{
		next: silence.NewTransport(base, silence.Limit), registry: r, host: address.Host, token: options.Token,
	}}
	r.client, err = registry.NewClient(r.address, registry.WithHTTPClient(web), registry.WithBasicAuth(username, password))
	return r, err
}

// Schema returns the schema with an id, or an error that is ErrUnknown. With
// sure, such an error comes from the registry and not from the cache.
func (r *Registry) Schema(ctx context.Context, id uint32, sure bool) (hamba.Schema, error) {
	r.mu.Lock()
	schema, missing := r.known[id], r.unknowns[id]
	r.mu.Unlock()
	switch {
	case schema != nil:
		return schema, nil
	case id == 0:
		return nil, fmt.Errorf("%w: no schema has the id 0", ErrUnknown)
	case !sure && time.Since(missing.asked) < unknownFor:
		return nil, missing.err
	}
	schema, err := retry.Value(ctx, r.retrier, "reach the Schema Registry", func() (hamba.Schema, error) { return r.fetch(ctx, id) })
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		r.known[id] = schema
	} else if errors.Is(err, ErrUnknown) {
		if len(r.unknowns) >= mostUnknowns {
			clear(r.unknowns)
		}
		r.unknowns[id] = unknown{time.Now(), err}
	}
	return schema, err
}

func (r *Registry) fetch(ctx context.Context, id uint32) (hamba.Schema, error) {
	r.parsing.Lock()
	defer r.parsing.Unlock()
	schema, err := r.client.GetSchema(ctx, int(id))
	switch {
	case err == nil:
		return schema, nil
	case notFound(err):
		return nil, retry.Permanent(fmt.Errorf("%w: the Schema Registry has none with the id %d; check that the producer uses %s", ErrUnknown, id, r.address))
	case isOutage(err):
		return nil, r.explain(err)
	}
	return nil, retry.Permanent(fmt.Errorf("%w: the one with the id %d is not Avro: %.200s", ErrUnknown, id, err.Error()))
}

// Register returns a schema's id under a subject. It registers the schema only
// if nobody has, so that read access is enough where an administrator did.
func (r *Registry) Register(ctx context.Context, subject, schema string) (uint32, error) {
	id, err := retry.Value(ctx, r.retrier, "reach the Schema Registry", func() (int, error) {
		r.parsing.Lock()
		defer r.parsing.Unlock()
		id, _, err := r.client.IsRegistered(ctx, subject, schema)
		if notFound(err) {
			id, _, err = r.client.CreateSchema(ctx, subject, schema)
		}
		refusal, _ := errors.AsType[registry.Error](err)
		switch {
		case err == nil:
			return id, nil
		case refusal.StatusCode == http.StatusConflict, refusal.StatusCode == http.StatusUnprocessableEntity:
			return 0, retry.Permanent(fmt.Errorf("the Schema Registry refuses the schema for subject %s; free the subject, or export as JSON: %w", subject, err))
		}
		return 0, r.explain(err)
	})
	return uint32(id), err
}

// notFound needs the registry's own error code. A bare 404 is a wrong URL or a
// proxy's, and says nothing about the schema.
func notFound(err error) bool {
	refusal, _ := errors.AsType[registry.Error](err)
	return refusal.StatusCode == http.StatusNotFound && refusal.Code/100 == http.StatusNotFound
}

// isOutage is false for the library's other errors, which come from parsing a schema.
func isOutage(err error) bool {
	_, unreachable := errors.AsType[*url.Error](err)
	_, refused := errors.AsType[registry.Error](err)
	return unreachable || refused && !notFound(err)
}

func (r *Registry) explain(err error) error {
	where := "the Schema Registry at " + r.address
	if reason := tlsconfig.Explain(err, tlsFlags); reason != "" {
		return fmt.Errorf("%s: %s", where, reason)
	}
	if request, ok := errors.AsType[*url.Error](err); ok && errors.Is(err, silence.ErrSilent) {
		return fmt.Errorf("%s is silent; check the server, the network and --schema-registry: %w", where, request.Err)
	}
	switch refusal, _ := errors.AsType[registry.Error](err); refusal.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("%s denies access; check --schema-registry-username and --schema-registry-password, or --schema-registry-token: %w", where, err)
	case http.StatusNotFound:
		return fmt.Errorf("%s has no such API; check the path of --schema-registry: %w", where, err)
	}
	return fmt.Errorf("%s: %w", where, err)
}

// transport adds what the library lacks: tokens, schema references, and telling
// a broken reply from a schema that does not parse.
type transport struct {
	next     http.RoundTripper
	registry *Registry
	host     string
	token    config.Secret
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.token.IsSet() && request.URL.Host == t.host { // a redirect must not take it elsewhere
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+t.token.Reveal())
	}
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, largestReply))
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	if response.StatusCode >= http.StatusMultipleChoices {
		return response, nil
	}
	var reply struct {
		ID         int                        `json:"id"`
		Schema     string                     `json:"schema"`
		References []registry.SchemaReference `json:"references"`
	}
	if json.Unmarshal(body, &reply) != nil || reply.ID == 0 && reply.Schema == "" {
		return nil, errors.New("the reply is not a Schema Registry's; check --schema-registry")
	}
	// Fetching a schema makes its names known to the parser.
	for _, reference := range reply.References {
		if _, err := t.registry.client.GetSchemaByVersion(request.Context(), reference.Subject, reference.Version); isOutage(err) {
			return nil, err
		}
	}
	return response, nil
}

// Package kafka is the only place that talks Kafka. It offers a Client for
// topics, offsets, producing and reading, and the one consumer loop that every
// stage runs in: see Stage.
package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/compress"
	"github.com/segmentio/kafka-go/compress/snappy"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/metadata"
	"go.uber.org/zap"

	"github.com/termflow/termflow/internal/platform/retry"
	"github.com/termflow/termflow/internal/platform/silence"
	"github.com/termflow/termflow/internal/platform/tlsconfig"
)

const (
	clientID    = "termflow"
	dialTimeout = 4 * time.Second
	// requestTimeout lets a full batch cross a slow link. A silent broker is noticed far sooner.
	requestTimeout = 2 * time.Minute
	// rerouteEvery bounds how often errors may throw away the cached leaders.
	rerouteEvery = 500 * time.Millisecond
)

// kafka-go compresses a batch in frames of 32 KB, which hides the terms that its
// records share. Whole batches, as librdkafka sends them, are a tenth smaller.
func init() { compress.SnappyCodec.Framing = snappy.Unframed }

// Environment is what a Client shares with the rest of its process.
type Environment struct {
	Log      *zap.Logger
	Retrier  *retry.Retrier
	Registry prometheus.Registerer // may be nil
	Dial     DialFunc              // nil dials TCP
	// Elsewhere is for an embedded broker, and reports whether another process
	// serves it. Only then can it be silent; here it is just as slow as the disk.
	Elsewhere func() bool
}

// Client is a connection to one cluster. It is safe for concurrent use, and
// its methods wait out outages as its Retrier allows.
type Client struct {
	options     Options
	log         *zap.Logger
	retrier     *retry.Retrier
	metrics     *metrics
	compression kafkago.Compression
	transport   transport
	kafka       *kafkago.Client
	dialer      *kafkago.Dialer
	watch       *hangWatch
	spokeTLS    *atomic.Bool // whether any broker has shown a good certificate
	rerouted    atomic.Int64
	stages      sync.Map // by group: why a running stage is not ready, or nil
	refused     sync.Map // the optional topic settings that the broker has refused
}

// Open checks the options. It does not connect yet.
func Open(options Options, env Environment) (*Client, error) {
	if len(options.Brokers) == 0 {
		return nil, errors.New("no Kafka brokers are named; set --brokers")
	}
	if strings.ContainsAny(strings.Join(options.Brokers, ""), "@/") {
		// Not echoed, since it may hold a password.
		return nil, errors.New("--brokers takes only HOST:PORT; use --kafka-tls, --kafka-sasl, --kafka-username and --kafka-password for the rest")
	}
	tlsConfig, tlsErr := options.tlsConfig()
	mechanism, saslErr := options.mechanism()
	if err := errors.Join(tlsErr, saslErr); err != nil {
		return nil, err
	}
	var compression kafkago.Compression
	if err := compression.UnmarshalText([]byte(options.Compression)); err != nil {
		return nil, fmt.Errorf("--compression: %w", err)
	}
	spokeTLS := new(atomic.Bool)
	if tlsConfig != nil {
		tlsConfig.VerifyConnection = func(tls.ConnectionState) error { // runs after the usual checks
			spokeTLS.Store(true)
			return nil
		}
	}
	watch := newHangWatch(env, options.Brokers)
	transport := transport{&kafkago.Transport{
		Dial: watch.dial, DialTimeout: dialTimeout, ClientID: clientID, TLS: tlsConfig, SASL: mechanism,
	}}
	return &Client{
		options:     options,
		log:         env.Log,
		retrier:     env.Retrier,
		metrics:     newMetrics(env.Registry),
		compression: compression,
		spokeTLS:    spokeTLS,
		watch:       watch,
		transport:   transport,
		kafka:       &kafkago.Client{Addr: kafkago.TCP(options.Brokers...), Transport: transport},
		dialer: &kafkago.Dialer{
			DialFunc: watch.dialCoordinator, Timeout: dialTimeout, ClientID: clientID, TLS: tlsConfig, SASLMechanism: mechanism,
		},
	}, nil
}

// Close releases the connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// do retries one request.
func (c *Client) do(ctx context.Context, operation string, attempt func(context.Context) error) error {
	return c.retrier.Do(ctx, operation, func() error {
		hangs, began := c.watch.hangs.Load(), time.Now()
		err := c.try(ctx, attempt)
		if err != nil && c.watch.shuns && c.watch.hangs.Load() > hangs && time.Since(began) < dialTimeout+time.Second {
			// Finding a hung broker uses up a command's patience, and the others may be well.
			err = c.try(ctx, attempt)
		}
		return err
	})
}

// call is do for a method of kafka-go's Client. An error from read fails the attempt too.
func call[Request, Response any](ctx context.Context, c *Client, operation string,
	method func(context.Context, Request) (Response, error), request Request, read func(Response) error,
) error {
	return c.do(ctx, operation, func(ctx context.Context) error {
		response, err := method(ctx, request)
		if err != nil {
			return err
		}
		return read(response)
	})
}

func (c *Client) try(ctx context.Context, attempt func(context.Context) error) error {
	deadline := time.Now().Add(requestTimeout)
	attemptCtx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	// kafka-go holds requests until it has asked for the brokers, and sends them
	// even if that went unanswered, which doubles the wait. This reads its outcome.
	_, err := send[*metadata.Response](attemptCtx, c, &metadata.Request{TopicNames: []string{}})
	if err == nil {
		err = attempt(attemptCtx)
	}
	if err == nil || ctx.Err() != nil {
		return err
	}
	c.reroute()
	if time.Now().After(deadline) { // no silence: bytes were moving, or this process was paused
		err = fmt.Errorf("a request took over %s", requestTimeout)
	}
	return c.explain(err)
}

// reroute makes the next request ask for the leaders again. kafka-go would
// otherwise keep sending to a dead one until its timer fires.
func (c *Client) reroute() {
	last, now := c.rerouted.Load(), time.Now().UnixNano()
	if now-last > int64(rerouteEvery) && c.rerouted.CompareAndSwap(last, now) {
		c.transport.CloseIdleConnections()
	}
}

// send makes one attempt at a request that kafka-go's Client has no fit method for.
func send[Response protocol.Message](ctx context.Context, c *Client, request protocol.Message) (Response, error) {
	message, err := c.transport.RoundTrip(ctx, c.kafka.Addr, request)
	response, ok := message.(Response)
	if err == nil && !ok {
		err = fmt.Errorf("the broker answered %T with %T", request, message)
	}
	return response, err
}

// explain adds the likely fix to the errors that people cause.
func (c *Client) explain(err error) error {
	where := "Kafka at " + strings.Join(c.options.Brokers, ",")
	hungUp := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
	if reason := tlsconfig.Explain(err, tlsFlags); reason != "" {
		return fmt.Errorf("%s: %s", where, reason)
	}
	switch {
	case errors.Is(err, kafkago.SASLAuthenticationFailed):
		return fmt.Errorf("%s refused the user name or password; check --kafka-username and --kafka-password", where)
	case errors.Is(err, kafkago.UnsupportedSASLMechanism), errors.Is(err, kafkago.IllegalSASLState):
		return fmt.Errorf("%s does not offer SASL %s on this port; check --kafka-sasl and --brokers", where, c.options.SASL)
	case errors.Is(err, kafkago.TopicAuthorizationFailed), errors.Is(err, kafkago.GroupAuthorizationFailed),
		errors.Is(err, kafkago.ClusterAuthorizationFailed):
		return fmt.Errorf("%s denies this user access; grant it the pipeline's topics and groups: %w", where, err)
	case errors.Is(err, kafkago.InvalidSessionTimeout):
		return fmt.Errorf("%s refuses a session timeout of %s; change --session-timeout", where, c.options.SessionTimeout)
	case c.watch.elsewhere != nil && (errors.Is(err, silence.ErrSilent) || c.watch.unanswered(err)):
		return fmt.Errorf("the termflow process that serves the data folder's topics is silent; resume it or end it: %w", err)
	case errors.Is(err, silence.ErrSilent):
		return fmt.Errorf("%s is silent; check the brokers and the network: %w", where, err)
	case c.watch.unanswered(err):
		return fmt.Errorf("%s gives no answer to a new connection; check --brokers, the brokers and the network: %w", where, err)
	case hungUp:
		return fmt.Errorf("%s closed the connection; if that lasts, %s: %w", where, c.hangUpCause(), err)
	}
	if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" {
		return fmt.Errorf("%s is unreachable; check --brokers and that it runs: %w", where, dial)
	}
	return fmt.Errorf("%s: %w", where, err)
}

// hangUpCause narrows down why a broker, which gives no reason, keeps hanging up.
func (c *Client) hangUpCause() string {
	const wantsSASL, certificate = "it wants SASL (set --kafka-sasl)", "a client certificate that it trusts (set --kafka-cert-file and --kafka-key-file)"
	usesSASL := c.transport.SASL != nil
	switch {
	case c.transport.TLS == nil && usesSASL:
		return "it expects TLS on this port (set --kafka-tls)"
	case c.transport.TLS == nil:
		return "it expects TLS on this port (set --kafka-tls), or " + wantsSASL
	case !c.spokeTLS.Load():
		return "this port is plain text (leave out --kafka-tls and the certificate files, or name the TLS port in --brokers)"
	case usesSASL:
		return "it refuses the login (check --kafka-username and --kafka-password), or wants " + certificate
	default:
		return wantsSASL + " or " + certificate
	}
}

// codeError turns a response's error code into an error.
func codeError(code int16) error {
	if code == 0 {
		return nil
	}
	return kafkago.Error(code)
}

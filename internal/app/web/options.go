package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/platform/config"
)

// minTokenLength puts a token beyond guessing, so attempts need no rate limit.
const minTokenLength = 16

// Options says who may use the server.
type Options struct {
	Token          config.Secret `flag:"token" help:"Require this bearer token, of 16 characters or more, on the API. The page asks for it."`
	AllowAnonymous bool          `flag:"allow-anonymous" help:"Listen beyond loopback without a token. Whoever reaches the address can then read the corpus."`
	AllowOriginals bool          `flag:"allow-originals" help:"Serve the documents' original files beyond loopback too. They may hold more than was indexed."`
	AllowedHosts   []string      `flag:"allowed-hosts" placeholder:"NAMES" help:"Host names to answer to besides localhost and IP addresses, such as search.example.com, *.example.com or *."`
	RequestTimeout time.Duration `flag:"request-timeout" default:"30s" min:"1ms" help:"Give up on a request after this long."`
	SearchLog      bool          `flag:"search-log" help:"Log searches and opened hits for 90 days, with no address or account. Every reader can see them summed up."`

	AllowWrite  bool          `flag:"allow-write" help:"Let applications push and delete documents. Beyond loopback it needs --write-token."`
	WriteToken  config.Secret `flag:"write-token" help:"Require this bearer token, of 16 characters or more, to push and delete. It also reads."`
	MaxPushSize config.Bytes  `flag:"max-push-size" default:"64MB" min:"1" help:"Largest body of a push, and most text that it may unpack to."`
}

// Validate checks the options for a listen address: HOST:PORT, :PORT for every
// interface, or a bare port on loopback.
func (o *Options) Validate(address string) error {
	host, port, err := net.SplitHostPort(complete(address))
	if _, portErr := strconv.ParseUint(port, 10, 16); cmp.Or(err, portErr) != nil {
		return fmt.Errorf("--listen %q is not an address; write HOST:PORT, such as 127.0.0.1:8080", address)
	}
	if err := cmp.Or(checkToken("--token", o.Token), checkToken("--write-token", o.WriteToken)); err != nil {
		return err
	}
	switch {
	case o.WriteToken.IsSet() && o.WriteToken.Reveal() == o.Token.Reveal():
		return errors.New("--write-token is the same as --token, so every reader could write; give it one of its own")
	case !isLoopback(host) && o.AllowWrite && !o.WriteToken.IsSet():
		return fmt.Errorf("--allow-write with --listen %s would let other machines change the corpus; use 127.0.0.1:%s, or set --write-token", address, port)
	case !isLoopback(host) && !o.Token.IsSet() && !o.AllowAnonymous:
		return fmt.Errorf("--listen %s would let other machines read the corpus; use 127.0.0.1:%s, or set --token, or --allow-anonymous if something else guards it",
			address, port)
	}
	for _, name := range o.AllowedHosts {
		if name != "*" && strings.ContainsAny(strings.TrimPrefix(name, "*."), "*/: ") {
			return fmt.Errorf("--allowed-hosts: %q is not a host name; leave out scheme and port, as in search.example.com or *.example.com", name)
		}
	}
	return nil
}

func checkToken(flag string, secret config.Secret) error {
	switch token := secret.Reveal(); {
	case secret.IsSet() && len(token) < minTokenLength:
		return fmt.Errorf("%s is short enough to guess; give it %d characters or more, as `openssl rand -hex 16` does", flag, minTokenLength)
	case strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return fmt.Errorf("%s cannot be sent in a header; use printable ASCII without spaces", flag)
	}
	return nil
}

// Listen opens an address that Validate has accepted.
func Listen(ctx context.Context, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", complete(address))
	if err != nil {
		return nil, fmt.Errorf("cannot serve on %s (%w); give --listen a free address, or port 0 for any", address, err)
	}
	return listener, nil
}

// URL returns where a browser on this machine finds the page.
func URL(listener net.Listener) string {
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	if net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return "http://" + net.JoinHostPort(host, port) + "/"
}

func complete(address string) string {
	if _, err := strconv.ParseUint(address, 10, 16); err == nil {
		return net.JoinHostPort("127.0.0.1", address)
	}
	return address
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// knownHost stops DNS rebinding, in which a web site points its own name at
// this server to read it through a visitor's browser. That takes a name, so IP
// addresses pass.
func (o *Options) knownHost(header string) bool {
	host, _, err := net.SplitHostPort(header)
	if err != nil {
		host = strings.Trim(header, "[]")
	}
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	if _, err := netip.ParseAddr(host); err == nil || host == "localhost" {
		return true
	}
	return slices.ContainsFunc(o.AllowedHosts, func(allowed string) bool {
		allowed = strings.ToLower(allowed)
		domain, wild := strings.CutPrefix(allowed, "*")
		return host == allowed || wild && strings.HasSuffix(host, domain)
	})
}

// Package tlsconfig builds client TLS settings from files and explains failed
// handshakes, for Kafka, S3 and Elasticsearch alike.
package tlsconfig

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
)

// Files names the PEM files of a client. All are optional.
type Files struct {
	CA   string // authorities to trust besides the system's
	Cert string // client certificate
	Key  string // its private key
}

// Flags names a client's flags, dashes included, for messages. A client leaves
// out those it does not have.
type Flags struct {
	CA, Cert, Key string
	Address       string // the flag that names the server
	Enable        string // the switch that turns TLS on; without one, Address is a URL
}

// Load reads the files. The client certificate is read again for every
// handshake, so a renewed one is used without a restart.
func Load(files Files, flags Flags) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if files.CA != "" {
		pool, err := loadAuthorities(files.CA, flags.CA)
		if err != nil {
			return nil, err
		}
		config.RootCAs = pool
	}
	if files.Cert == "" && files.Key == "" {
		return config, nil
	}
	if files.Cert == "" || files.Key == "" {
		return nil, fmt.Errorf("a client certificate needs its key: set both %s and %s", flags.Cert, flags.Key)
	}
	if _, err := loadKeyPair(files, flags); err != nil {
		return nil, err
	}
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		return loadKeyPair(files, flags)
	}
	return config, nil
}

func loadAuthorities(path, flag string) (*x509.CertPool, error) {
	pem, err := readPEM(path, flag)
	if err != nil {
		return nil, err
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool() // a minimal image has no system roots
	}
	if !pool.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s: %s holds no certificate: give a PEM file with a BEGIN CERTIFICATE block (convert DER, JKS and PKCS#12 first)", flag, path)
	}
	return pool, nil
}

func loadKeyPair(files Files, flags Flags) (*tls.Certificate, error) {
	cert, err := readPEM(files.Cert, flags.Cert)
	if err != nil {
		return nil, err
	}
	key, err := readPEM(files.Key, flags.Key)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, fmt.Errorf("%s %s and %s %s do not form a pair (%w): give a PEM certificate and its unencrypted PEM key",
			flags.Cert, files.Cert, flags.Key, files.Key, err)
	}
	return &pair, nil
}

func readPEM(path, flag string) ([]byte, error) {
	if strings.Contains(path, "-----BEGIN") {
		// Do not echo it: this may be a private key.
		return nil, fmt.Errorf("%s holds PEM text: give the path of a file instead", flag)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w: name a readable PEM file", flag, err)
	}
	return []byte(strings.TrimPrefix(string(content), "\ufeff")), nil
}

// Explain returns the cause and the fix of a failed handshake, or "" when err
// is not about TLS.
func Explain(err error, flags Flags) string {
	if err == nil {
		return ""
	}
	turnOn, turnOff := "use https:// in "+flags.Address, "use http:// or the TLS port in "+flags.Address
	if flags.Enable != "" {
		turnOn, turnOff = "set "+flags.Enable, "leave out "+flags.Enable+", or name the TLS port in "+flags.Address
	}
	giveCertificate := "set " + flags.Cert + " and " + flags.Key
	if flags.Cert == "" {
		giveCertificate = "use an address that does not need one in " + flags.Address
	}
	// Not every client library wraps its errors, so their text counts too.
	says := func(text string) bool { return strings.Contains(err.Error(), text) }
	var host x509.HostnameError
	switch {
	case errors.As(err, new(x509.UnknownAuthorityError)), says("signed by unknown authority"), says("certificate is not trusted"):
		return "the server's certificate is signed by an unknown authority: set " + flags.CA + " to the PEM file of its CA"
	case errors.As(err, &host):
		return fmt.Sprintf("the server's certificate is for %s, not %s: use a name it covers in %s, or reissue it",
			namesOf(host.Certificate), host.Host, flags.Address)
	case says("x509: certificate is valid for"), says("x509: cannot validate certificate for"):
		return "the server's certificate is for another host: use a name it covers in " + flags.Address + ", or reissue it"
	case says("x509: certificate has expired or is not yet valid"):
		return "the server's certificate has expired or is not yet valid: renew it, or correct this machine's clock"
	case errors.As(err, new(tls.RecordHeaderError)), errors.Is(err, http.ErrSchemeMismatch),
		says("does not look like a TLS handshake"), says("HTTP response to HTTPS client"):
		return "the server does not speak TLS on this port: " + turnOff
	case says("HTTP request to an HTTPS server"), says("plain HTTP request was sent to HTTPS port"), says(`malformed HTTP response "\x15\x03`):
		return "the server expects TLS on this port: " + turnOn
	case says("remote error: tls: certificate required"):
		return "the server requires a client certificate: " + giveCertificate
	case says("remote error: tls: bad certificate"), says("remote error: tls: unknown certificate"), says("remote error: tls: expired certificate"):
		return "the server wants a valid client certificate from a CA it trusts: " + giveCertificate
	case says("tls: protocol version not supported"), says("tls: server selected unsupported protocol version"):
		return "the server offers no TLS version from 1.2 up: enable one on the server"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return fmt.Sprintf("the server's certificate was refused (%v): check it and %s", err, flags.CA)
	default:
		return ""
	}
}

func namesOf(cert *x509.Certificate) string {
	names := slices.Clone(cert.DNSNames)
	for _, ip := range cert.IPAddresses {
		names = append(names, ip.String())
	}
	if len(names) == 0 {
		return "no host name"
	}
	return fmt.Sprintf("%q", names)
}

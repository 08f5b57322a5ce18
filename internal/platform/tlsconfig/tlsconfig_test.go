package tlsconfig

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var flags = Flags{CA: "--ca", Cert: "--cert", Key: "--key", Address: "--brokers", Enable: "--tls"}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// selfSigned makes a certificate for broker.test that is its own authority.
func selfSigned(t *testing.T, validFor time.Duration) Files {
	t.Helper()
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{DNSNames: []string{"broker.test"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(validFor)}
	write := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	cert := write("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, public, private)))
	return Files{CA: cert, Cert: cert, Key: write("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(private)))}
}

// greet connects to a server on loopback and reads its first byte.
func greet(t *testing.T, config *tls.Config, host string, serve func(net.Conn)) error {
	t.Helper()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			serve(conn)
			_, _ = io.Copy(io.Discard, conn)
			_ = conn.Close()
		}
	}()
	config.ServerName = host
	conn, err := tls.Dial("tcp", listener.Addr().String(), config)
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = conn.Read(make([]byte, 1))
	return err
}

func tlsServer(files Files, auth tls.ClientAuthType) func(net.Conn) {
	config := &tls.Config{Certificates: []tls.Certificate{must(tls.LoadX509KeyPair(files.Cert, files.Key))}, ClientAuth: auth}
	config.ClientCAs = must(loadAuthorities(files.CA, ""))
	return func(conn net.Conn) { _, _ = tls.Server(conn, config).Write([]byte("!")) }
}

func TestHandshakeFailuresNameTheFlag(t *testing.T) {
	good, other, expired := selfSigned(t, time.Hour), selfSigned(t, time.Hour), selfSigned(t, -time.Minute)
	open, mutual := tlsServer(good, tls.NoClientCert), tlsServer(good, tls.RequireAndVerifyClientCert)
	for name, c := range map[string]struct {
		files Files
		host  string
		serve func(net.Conn)
		want  string
	}{
		"unknown CA":      {Files{CA: other.CA}, "broker.test", open, "unknown authority: set --ca"},
		"wrong host":      {Files{CA: good.CA}, "other.test", open, `["broker.test"], not other.test: use a name it covers in --brokers`},
		"expired":         {Files{CA: expired.CA}, "broker.test", tlsServer(expired, tls.NoClientCert), "has expired"},
		"no client cert":  {Files{CA: good.CA}, "broker.test", mutual, "set --cert and --key"},
		"bad client cert": {Files{good.CA, other.Cert, other.Key}, "broker.test", mutual, "a CA it trusts"},
		"plain answer":    {good, "broker.test", func(c net.Conn) { _, _ = io.WriteString(c, "HTTP/1.1 400") }, "leave out --tls"},
	} {
		err := greet(t, must(Load(c.files, flags)), c.host, c.serve)
		if got := Explain(err, flags); !strings.Contains(got, c.want) {
			t.Errorf("%s: %v is explained as %q, want %q", name, err, got, c.want)
		}
	}
	if got := Explain(io.EOF, flags) + Explain(nil, flags) + Explain(errors.New("refused"), flags); got != "" {
		t.Errorf("other errors are explained as %q", got)
	}
}

func TestRenewedClientCertificateIsUsed(t *testing.T) {
	good, stale := selfSigned(t, time.Hour), selfSigned(t, time.Hour)
	server := tlsServer(good, tls.RequireAndVerifyClientCert)
	config := must(Load(Files{good.CA, stale.Cert, stale.Key}, flags))
	for from, to := range map[string]string{good.Cert: stale.Cert, good.Key: stale.Key} {
		if err := os.WriteFile(to, must(os.ReadFile(from)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := greet(t, config, "broker.test", server); err != nil {
		t.Error(err)
	}
}

func TestBadFiles(t *testing.T) {
	a, b := selfSigned(t, time.Hour), selfSigned(t, time.Hour)
	for want, files := range map[string]Files{
		"--ca: open":           {CA: a.CA + ".absent"},
		"holds no certificate": {CA: a.Key},
		"set both --cert and":  {Cert: a.Cert},
		"do not form a pair":   {Cert: a.Cert, Key: b.Key},
		"--key holds PEM text": {Cert: a.Cert, Key: string(must(os.ReadFile(a.Key)))},
	} {
		if _, err := Load(files, flags); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "PRIVATE") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

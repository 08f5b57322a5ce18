package stack

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// CA is a certificate authority made for one test. A second one serves as the wrong CA.
type CA struct {
	File string // its certificate, as PEM

	root Certificate
}

// Certificate identifies a client, or a server on loopback.
type Certificate struct {
	CertFile, KeyFile string // PEM
	TLS               tls.Certificate

	certPEM, keyPEM []byte
}

// NewCA makes an authority that nothing else trusts.
func NewCA(tb testing.TB) *CA {
	tb.Helper()
	root := newCertificate(tb, &x509.Certificate{
		Subject:               pkix.Name{CommonName: uniqueName("termflow-test-ca")},
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign,
	}, nil)
	return &CA{File: root.CertFile, root: root}
}

// Issue signs a certificate with the given common name.
func (ca *CA) Issue(tb testing.TB, name string) Certificate {
	tb.Helper()
	return newCertificate(tb, &x509.Certificate{
		Subject:     pkix.Name{CommonName: name},
		DNSNames:    []string{"localhost"},
		IPAddresses: []net.IP{net.ParseIP(loopback)},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}, &ca.root.TLS)
}

// ClientConfig returns a TLS configuration that trusts this authority alone.
func (ca *CA) ClientConfig() *tls.Config {
	roots := x509.NewCertPool()
	roots.AddCert(ca.root.TLS.Leaf)
	return &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
}

// newCertificate makes a key and certifies it. Without an issuer it signs itself.
func newCertificate(tb testing.TB, template *x509.Certificate, issuer *tls.Certificate) Certificate {
	tb.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(tb, err)
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	certDER, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	must(tb, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	must(tb, err)

	dir := tb.TempDir()
	c := Certificate{
		CertFile: filepath.Join(dir, "cert.pem"),
		KeyFile:  filepath.Join(dir, "key.pem"),
		certPEM:  pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}),
		keyPEM:   pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}),
	}
	must(tb, os.WriteFile(c.CertFile, c.certPEM, 0o644))
	must(tb, os.WriteFile(c.KeyFile, c.keyPEM, 0o600))
	c.TLS, err = tls.X509KeyPair(c.certPEM, c.keyPEM)
	must(tb, err)
	return c
}

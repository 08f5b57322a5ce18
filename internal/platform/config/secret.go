package config

import (
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"

	"github.com/spf13/pflag"
)

const (
	fileSuffix    = "-file"
	maxSecretSize = 64 << 10
)

// Secret is a password or key. Only Reveal gives its text; printing, logging
// and marshalling give "[redacted]". The zero value is unset.
type Secret struct {
	// A pointer, because fmt skips the methods of unexported fields and would
	// print a string held here.
	text *string
}

// NewSecret wraps text.
func NewSecret(text string) Secret {
	if text == "" {
		return Secret{}
	}
	return Secret{&text}
}

// Reveal returns the text, for the one place that sends it to a server.
func (s Secret) Reveal() string {
	if s.text == nil {
		return ""
	}
	return *s.text
}

// IsSet reports whether the secret has any text.
func (s Secret) IsSet() bool { return s.text != nil }

func (s Secret) String() string {
	if s.IsSet() {
		return "[redacted]"
	}
	return ""
}

// Format redacts under every fmt verb.
func (s Secret) Format(state fmt.State, _ rune) { _, _ = io.WriteString(state, s.String()) }

// MarshalText redacts in JSON and YAML.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// secretFile is the --NAME-file flag of a secret. It implements pflag.Value.
type secretFile struct {
	secret *setting
	flag   *pflag.Flag
	path   string
}

func (f *secretFile) Type() string   { return "file" }
func (f *secretFile) String() string { return f.path }

func (f *secretFile) Set(path string) error {
	text, err := readSecret(path)
	if err != nil {
		return err
	}
	f.path = path
	f.secret.field.Set(reflect.ValueOf(NewSecret(text)))
	f.flag.Changed = true
	return nil
}

// readSecret drops what editors add: a byte order mark and a last line end.
func readSecret(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("%w: name a readable file that holds the secret", err)
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, maxSecretSize+1))
	if err != nil {
		return "", fmt.Errorf("%w: name a readable file that holds the secret", err)
	}
	text := strings.TrimRight(strings.TrimPrefix(string(content), "\ufeff"), "\r\n")
	if text == "" || len(content) > maxSecretSize {
		return "", fmt.Errorf("the file is empty or over %s: it must hold the secret and nothing else", Bytes(maxSecretSize))
	}
	return text, nil
}

// checkSecrets refuses a secret given both ways. Set cannot do it, because
// pflag quotes the value of a flag that fails.
func checkSecrets(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if file, ok := flag.Value.(*secretFile); ok && file.path != "" && file.secret.given {
			name := file.secret.name
			err = fmt.Errorf("both --%s (%s) and --%s (%s) are set: keep one", name, EnvName(name), flag.Name, EnvName(flag.Name))
		}
	})
	return err
}

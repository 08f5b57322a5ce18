package config

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

func secretIn(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestSecretNeverPrints(t *testing.T) {
	options, flags, err := parse("--password=hunter2")
	secret := options.Login.Password
	if err != nil || secret.Reveal() != "hunter2" {
		t.Fatalf("got %q, %v", secret.Reveal(), err)
	}
	var out strings.Builder
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%d"} {
		for _, value := range []any{secret, &secret, options, struct{ unexported Secret }{secret}} {
			fmt.Fprintf(&out, verb, value)
		}
	}
	if err := json.NewEncoder(&out).Encode(options); err != nil {
		t.Fatal(err)
	}
	log := zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(zapcore.EncoderConfig{}), zapcore.AddSync(&out), zap.InfoLevel))
	log.Info("", zap.Any("secret", secret), zap.Reflect("options", options))
	out.WriteString(flags.FlagUsages() + flags.Lookup("password").Value.String() + fmt.Sprint(Describe(flags)))
	if text := out.String(); strings.Contains(text, "hunter2") || !strings.Contains(text, `"secret":"[redacted]"`) {
		t.Errorf("got %s", text)
	}
}

func TestSecretFromFile(t *testing.T) {
	for _, content := range []string{" a b", " a b\n", "\ufeff a b\r\n"} {
		options, flags, err := parse("--password-file", secretIn(t, content))
		if got := options.Login.Password.Reveal(); err != nil || got != " a b" || !flags.Changed("password") {
			t.Errorf("%q: got %q, %v", content, got, err)
		}
	}
	_, _, err := parse("--password-file", secretIn(t, "\n"))
	wantError(t, err, "--password-file", "empty")
	_, _, err = parse("--password-file", filepath.Join(t.TempDir(), "absent"))
	wantError(t, err, "--password-file", "no such file")
}

func TestSecretGivenTwice(t *testing.T) {
	file := secretIn(t, "from-file")
	_, _, err := parse("--password-file", file, "--password=hunter2")
	wantError(t, err, "keep one")

	t.Setenv("TERMFLOW_PASSWORD", "hunter2")
	t.Setenv("TERMFLOW_PASSWORD_FILE", secretIn(t, "from-variable"))
	_, _, err = parse()
	wantError(t, err, "TERMFLOW_PASSWORD_FILE", "keep one")
	if strings.Contains(fmt.Sprint(err), "hunter2") {
		t.Errorf("the secret is in %v", err)
	}

	for want, arg := range map[string]string{"from-file": "--password-file=" + file, "from-flag": "--password=from-flag"} {
		if options, _, err := parse(arg); err != nil || options.Login.Password.Reveal() != want {
			t.Errorf("%s must beat both variables: got %q, %v", arg, options.Login.Password.Reveal(), err)
		}
	}
}

// Package nlp checks pkg/nlp against Snowball's published vocabularies and against scikit-learn.
package nlp

import (
	"context"
	"path/filepath"

	"github.com/termflow/termflow/e2e/stack"
)

// Python returns an interpreter with scikit-learn and PyStemmer, which it installs unless they are cached.
func Python(ctx context.Context) (string, error) {
	prefix, err := stack.Conda(ctx, "python=3.12", "scikit-learn=1.9.1", "pystemmer=2.2.0.3")
	if err != nil {
		return "", err
	}
	return filepath.Join(prefix, "bin", "python"), nil
}

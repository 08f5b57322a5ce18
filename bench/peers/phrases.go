package peers

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/termflow/termflow/e2e/stack"
)

//go:embed key_phrases.py
var phraseScript string

const yakeVersion = "0.6.0"

// PhraseFinder is a program that finds key phrases.
type PhraseFinder struct{ Name, method string }

// The phrase finders.
var (
	YAKE        = PhraseFinder{"YAKE " + yakeVersion, "yake"}
	TFIDFNGrams = PhraseFinder{"scikit-learn's TF-IDF n-grams", "tfidf"}
)

// Found is each text's ten best phrases, and the CPU seconds that they took.
type Found struct {
	Phrases [][]string `json:"phrases"`
	Seconds float64    `json:"seconds"`
}

// Find runs the program on texts of one language. It installs it unless it is cached.
func (f PhraseFinder) Find(ctx context.Context, texts []string, language string) (found Found, err error) {
	prefix, err := stack.Conda(ctx, "python=3.12", "scikit-learn=1.9.1", "yake="+yakeVersion)
	if err != nil {
		return found, fmt.Errorf("install %s: %w", f.Name, err)
	}
	input, err := json.Marshal(texts)
	if err != nil {
		return found, err
	}
	cmd := exec.CommandContext(ctx, filepath.Join(prefix, "bin", "python"), "-c", phraseScript, f.method, language)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return found, fmt.Errorf("run %s: %w", f.Name, err)
	}
	err = json.Unmarshal(output, &found)
	return found, err
}

// Package jsonl reads files of JSON Lines.
package jsonl

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Read returns a file's records. One that ends in .gz is gzipped.
func Read[T any](path string) ([]T, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var lines io.Reader = bytes.NewReader(data)
	if filepath.Ext(path) == ".gz" {
		lines, err = gzip.NewReader(lines)
	}
	var values []T
	if err == nil {
		values, err = decodeLines[T](lines)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return values, nil
}

func decodeLines[T any](lines io.Reader) ([]T, error) {
	var values []T
	for decoder := json.NewDecoder(lines); ; {
		var value T
		err := decoder.Decode(&value)
		if errors.Is(err, io.EOF) {
			return values, nil
		}
		if err != nil {
			return nil, fmt.Errorf("record %d: %w", len(values)+1, err)
		}
		values = append(values, value)
	}
}

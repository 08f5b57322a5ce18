// Package jsonhttp asks servers that answer in JSON.
package jsonhttp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// StatusError is an answer other than 200 OK.
type StatusError struct {
	Code int
	Body []byte
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("status %d: %.500s", e.Code, bytes.TrimSpace(e.Body))
}

// Call sends a request and decodes its answer into reply.
func Call(ctx context.Context, method, url string, body []byte, reply any) error {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s %s: %w", method, request.URL.Redacted(), &StatusError{response.StatusCode, answer})
	}
	return json.Unmarshal(answer, reply)
}

package stack

import (
	"context"
	"fmt"
	"io"
	"net/http"
)

// AnswersOK returns a check for [Process.WaitUntil] that passes when a GET of url gives 200.
func AnswersOK(url string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := call(ctx, http.MethodGet, url)
		return err
	}
}

// call makes a request without a body, and returns the body of a 200 reply.
func call(ctx context.Context, method, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, http.NoBody)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return "", err
	}
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s %s: %s: %s", method, request.URL.Redacted(), response.Status, body)
	}
	return string(body), nil
}

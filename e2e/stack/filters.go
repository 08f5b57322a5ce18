package stack

import (
	"fmt"
	"io"
	"net/http"
	"strings"
)

// Throttle is a [Filter] that answers 429, in the words of S3 or of Elasticsearch.
func Throttle(w http.ResponseWriter, r *http.Request) bool {
	if strings.HasPrefix(r.Header.Get("Authorization"), "AWS4-") {
		refuse(w, r, http.StatusTooManyRequests, "application/xml",
			"<Error><Code>SlowDown</Code><Message>Too many requests.</Message></Error>")
	} else {
		refuseAsElasticsearch(w, r, http.StatusTooManyRequests, "es_rejected_execution_exception", "too many requests")
	}
	return false
}

// BasicAuth returns a [Filter] that answers 401 unless it gets this user and password.
func BasicAuth(user, password string) Filter {
	return authenticate(func(r *http.Request) bool {
		gotUser, gotPassword, _ := r.BasicAuth()
		return gotUser == user && gotPassword == password
	})
}

// APIKey returns a [Filter] that answers 401 unless it gets "Authorization: ApiKey KEY".
func APIKey(key string) Filter {
	return authenticate(func(r *http.Request) bool { return r.Header.Get("Authorization") == "ApiKey "+key })
}

func authenticate(known func(*http.Request) bool) Filter {
	return func(w http.ResponseWriter, r *http.Request) bool {
		if !known(r) {
			refuseAsElasticsearch(w, r, http.StatusUnauthorized, "security_exception", "unable to authenticate")
			return false
		}
		return true
	}
}

func refuseAsElasticsearch(w http.ResponseWriter, r *http.Request, status int, kind, reason string) {
	refuse(w, r, status, "application/json", fmt.Sprintf(`{"error":{"type":%q,"reason":%q},"status":%d}`, kind, reason, status))
}

func refuse(w http.ResponseWriter, r *http.Request, status int, contentType, body string) {
	// A client that is still sending would see a broken pipe instead of the status.
	_, _ = io.Copy(io.Discard, r.Body)
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

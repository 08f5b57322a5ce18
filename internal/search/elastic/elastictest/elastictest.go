// Package elastictest is a mock of as much of Elasticsearch as loading a corpus
// takes. It keeps the indices' names, aliases and ids, and cannot search.
package elastictest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A Rule sees each request first. It returns true if it has dealt with it.
type Rule func(w http.ResponseWriter, r *http.Request, body []byte) bool

// Server is the mock. It is safe for concurrent use.
type Server struct {
	URL string

	mu      sync.Mutex
	rule    Rule
	indices map[string]*index
}

type index struct {
	Aliases  map[string]any  `json:"aliases"`
	Mappings json.RawMessage `json:"mappings"`
	live     map[string]bool
}

// New starts a server that ends with the test.
func New(tb testing.TB) *Server {
	tb.Helper()
	s := &Server{indices: map[string]*index{}}
	server := httptest.NewServer(http.HandlerFunc(s.handle))
	tb.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	return s
}

// SetRule replaces the rule. Nil leaves none.
func (s *Server) SetRule(rule Rule) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rule = rule
}

// IDs lists the live documents of an index in order.
func (s *Server) IDs(name string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.indices[name] == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(s.indices[name].live))
}

// Refuse answers with an error in Elasticsearch's form.
func Refuse(w http.ResponseWriter, status int, kind, reason string) {
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `{"error":{"type":%q,"reason":%q},"status":%d}`, kind, reason, status) //nolint:gosec // JSON of a test's own words
}

// Heap9 is the rule of an idle Elasticsearch 9 that allows this many bytes of writes.
// It holds the request, and reserves four times the largest document on top.
func Heap9(limit int) Rule {
	return func(w http.ResponseWriter, r *http.Request, body []byte) bool {
		if r.URL.Path != "/_bulk" {
			return false
		}
		lines, reserved := bytes.Split(bytes.TrimSpace(body), []byte("\n")), 0
		for _, line := range lines {
			reserved = max(reserved, 4*len(line))
		}
		if len(body)+reserved <= limit {
			return false
		}
		item := fmt.Sprintf(`{"index":{"status":429,"error":{"type":"es_rejected_execution_exception","reason":`+
			`"rejected execution of primary operation [coordinating_and_primary_bytes=%[1]d, replica_bytes=0, all_bytes=%[1]d, `+
			`primary_operation_bytes=%d, max_primary_bytes=%d]"}}}`, len(body), reserved, limit)
		answerItems(w, item, len(lines)/2)
		return true
	}
}

func answerItems(w io.Writer, item string, count int) {
	_, _ = fmt.Fprintf(w, `{"items":[%s]}`, strings.Join(slices.Repeat([]string{item}, count), ","))
}

func (s *Server) handle(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	s.mu.Lock()
	rule := s.rule
	s.mu.Unlock()
	if err != nil || rule != nil && rule(w, r, body) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch name := r.URL.Path[1:]; {
	case name == "":
		_, err = io.WriteString(w, `{"version":{"number":"9.1.4"}}`)
	case name == "_bulk":
		err = s.bulk(w, body)
	case name == "_aliases":
		err = s.addAliases(w, body)
	case strings.HasSuffix(name, "/_refresh"):
		_, err = io.WriteString(w, `{}`)
	case r.Method == http.MethodGet:
		err = json.NewEncoder(w).Encode(s.indices)
	case r.Method == http.MethodPut && s.indices[name] != nil:
		Refuse(w, http.StatusBadRequest, "resource_already_exists_exception", name)
	case r.Method == http.MethodPut:
		s.indices[name] = &index{live: map[string]bool{}}
		err = json.Unmarshal(body, s.indices[name])
	case r.Method == http.MethodDelete:
		delete(s.indices, name)
	default:
		w.WriteHeader(http.StatusNotFound)
	}
	if err != nil {
		Refuse(w, http.StatusBadRequest, "parse_exception", err.Error())
	}
}

func (s *Server) bulk(w io.Writer, body []byte) error {
	count := 0
	for lines := json.NewDecoder(bytes.NewReader(body)); lines.More(); count++ {
		var action struct {
			Index struct {
				Alias string `json:"_index"`
			}
		}
		var entry struct {
			ID      string
			Deleted bool
		}
		if err := errors.Join(lines.Decode(&action), lines.Decode(&entry)); err != nil {
			return err
		}
		switch target := s.indices[strings.TrimSuffix(action.Index.Alias, "-write")]; {
		case target == nil:
			return fmt.Errorf("no alias %s", action.Index.Alias)
		case entry.Deleted:
			delete(target.live, entry.ID)
		default:
			target.live[entry.ID] = true
		}
	}
	answerItems(w, `{"index":{"status":201}}`, count)
	return nil
}

func (s *Server) addAliases(w io.Writer, body []byte) error {
	var request struct {
		Actions []struct{ Add struct{ Index, Alias string } }
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return err
	}
	for _, action := range request.Actions {
		if target := s.indices[action.Add.Index]; target != nil {
			target.Aliases[action.Add.Alias] = struct{}{}
		}
	}
	_, err := io.WriteString(w, `{"acknowledged":true}`)
	return err
}

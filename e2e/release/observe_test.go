package release_test

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

// observe takes the steps that apply to the site, and returns what they showed.
// A listing is observed in each of the formats.
func (s *site) observe(steps []step, formats ...string) facts {
	s.t.Helper()
	all := facts{}
	for _, step := range steps {
		if step.cluster && !s.cluster || step.folder && s.cluster {
			continue
		}
		seen := facts{}
		if method, target, _ := strings.Cut(step.line, " "); method == http.MethodGet || method == http.MethodPost {
			s.request(seen, step, method, target)
		} else {
			s.execute(seen, step, formats)
		}
		if step.varies != "" {
			seen = seen.without(step.varies)
		}
		maps.Copy(all, seen)
	}
	return all
}

func (s *site) execute(seen facts, step step, formats []string) {
	s.t.Helper()
	if step.unlisted {
		s.expect(step.status, step.line)
		return
	}
	for _, format := range formats {
		stdout := s.expect(step.status, step.line+" --format "+format)
		must(s.t, seen.addOutput(step.line+" as "+format+": ", format, step.status, s.generalise(stdout)))
	}
}

func (f facts) addOutput(name, format string, status int, stdout string) error {
	f[name+"exit status"] = exact(strconv.Itoa(status))
	if format == "csv" {
		columns, err := csv.NewReader(strings.NewReader(stdout)).Read()
		for i, column := range columns {
			f[fmt.Sprint(name, "column ", i+1)] = exact(column)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	}
	lines := []any{}
	for line := range strings.Lines(stdout) {
		var value any
		if err := json.Unmarshal([]byte(line), &value); err != nil {
			return fmt.Errorf("%s%q: %w", name, line, err)
		}
		lines = append(lines, value)
	}
	f.add(name, lines)
	return nil
}

var (
	sample = regexp.MustCompile(`(?m)^(termflow_\w+)(?:\{(.*)\})? `)
	label  = regexp.MustCompile(`(\w+)="`)
	kind   = regexp.MustCompile(`(?m)^# TYPE (termflow_\w+) (\w+)`)
)

// request takes a target of the form SERVER/PATH, where SERVER is one that the site runs.
func (s *site) request(seen facts, step step, method, target string) {
	s.t.Helper()
	server, path, _ := strings.Cut(s.expand(target), "/")
	request, err := http.NewRequestWithContext(s.t.Context(), method, "http://"+s.addresses[server]+"/"+path, strings.NewReader(step.body))
	must(s.t, err)
	response, err := http.DefaultClient.Do(request)
	must(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(s.t, err)
	if want := max(step.status, http.StatusOK); response.StatusCode != want {
		s.t.Fatalf("%s: %s answers %d, not %d: %s", s.name, step.line, response.StatusCode, want, body)
	}
	name := step.line + ": "
	contentType, _, _ := strings.Cut(response.Header.Get("Content-Type"), ";")
	seen[name+"content type"] = exact(contentType)
	switch {
	case contentType == "application/json":
		var value any
		must(s.t, json.Unmarshal([]byte(s.generalise(string(body))), &value))
		seen.add(name, value)
		if code, isError := seen[name+".error.code"].(string); isError {
			seen[name+".error.code"] = exact(code)
		}
	case path == "metrics":
		for _, metric := range kind.FindAllStringSubmatch(string(body), -1) {
			seen[name+metric[1]] = exact(metric[2])
		}
		for _, metric := range sample.FindAllStringSubmatch(string(body), -1) {
			for _, found := range label.FindAllStringSubmatch(metric[2], -1) {
				seen[name+metric[1]+" label "+found[1]] = exact(found[1])
			}
		}
	}
}

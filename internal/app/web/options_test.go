package web

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/platform/config"
)

func TestOnlyLoopbackIsOpenByDefault(t *testing.T) {
	token := config.NewSecret("0123456789abcdef")
	for _, test := range []struct {
		address string
		options Options
		want    string
	}{
		{"127.0.0.1:8080", Options{}, ""},
		{"[::1]:0", Options{}, ""},
		{"localhost:8080", Options{}, ""},
		{"8080", Options{}, ""},
		{":8080", Options{}, "--allow-anonymous"},
		{"0.0.0.0:8080", Options{}, "--token"},
		{"search.example.com:80", Options{}, "--token"},
		{":8080", Options{Token: token}, ""},
		{":8080", Options{AllowAnonymous: true}, ""},
		{":8080", Options{Token: config.NewSecret("hunter2")}, "16 characters"},
		{":8080", Options{Token: config.NewSecret("correct horse battery")}, "without spaces"},
		{"8080", Options{AllowWrite: true}, ""},
		{":8080", Options{AllowWrite: true, Token: token}, "--write-token"},
		{":8080", Options{AllowWrite: true, AllowAnonymous: true}, "--write-token"},
		{":8080", Options{AllowWrite: true, WriteToken: token}, "--allow-anonymous"},
		{":8080", Options{AllowWrite: true, WriteToken: token, AllowAnonymous: true}, ""},
		{":8080", Options{AllowWrite: true, WriteToken: token, Token: token}, "one of its own"},
		{"8080", Options{AllowWrite: true, WriteToken: config.NewSecret("hunter2")}, "--write-token is short"},
		{"localhost", Options{}, "HOST:PORT"},
		{"http://localhost:8080", Options{}, "HOST:PORT"},
		{"localhost:99999", Options{}, "HOST:PORT"},
		{"8080", Options{AllowedHosts: []string{"*", "*.example.com", "docs"}}, ""},
		{"8080", Options{AllowedHosts: []string{"https://example.com"}}, "not a host name"},
		{"8080", Options{AllowedHosts: []string{"*example.com"}}, "not a host name"},
	} {
		err := test.options.Validate(test.address)
		if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s with %+v: %v; want %q", test.address, test.options, err, test.want)
		}
	}
}

func TestKnownHosts(t *testing.T) {
	options := Options{AllowedHosts: []string{"Search.example.com", "*.example.org"}}
	for host, want := range map[string]bool{
		"localhost:8080": true, "LOCALHOST.": true, "127.0.0.1": true, "[::1]:8080": true, "[::1]": true, "192.0.2.1:80": true,
		"search.example.com:443": true, "a.b.example.org": true,
		"": false, "example.com": false, "example.org": false, "notexample.org": false,
		"localhost.example.net": false, "127.0.0.1.example.net": false,
	} {
		if got := options.knownHost(host); got != want {
			t.Errorf("%q: %v, want %v", host, got, want)
		}
	}
	if anyHost := (Options{AllowedHosts: []string{"*"}}); !anyHost.knownHost("example.net") {
		t.Error("* does not allow every name")
	}
}

// The answers are held to the description in e2e/web, on both back ends.
func TestDescriptionHasEveryRouteAndParameter(t *testing.T) {
	type parameter struct {
		Ref    string `json:"$ref"`
		Name   string
		Schema struct{ Type string }
	}
	var description struct {
		Paths      map[string]map[string]struct{ Parameters []parameter }
		Components struct{ Parameters map[string]parameter }
	}
	text, err := files.ReadFile("openapi.json")
	if err == nil {
		err = json.Unmarshal(text, &description)
	}
	if err != nil {
		t.Fatal(err)
	}
	described, served := map[string]bool{}, map[string]bool{"GET /healthz": true, "GET /readyz": true}
	for path, operations := range description.Paths {
		for method, operation := range operations {
			signature := []string{strings.ToUpper(method), path}
			for _, p := range operation.Parameters {
				if name, shared := strings.CutPrefix(p.Ref, "#/components/parameters/"); shared {
					p = description.Components.Parameters[name]
				}
				signature = append(signature, p.Name+":"+p.Schema.Type)
			}
			described[strings.Join(signature, " ")] = true
		}
	}
	for _, r := range slices.Concat(routes, writeRoutes) {
		signature := []string{r.method, apiRoot + r.name}
		for _, name := range r.parameters {
			signature = append(signature, name+":"+typeOf(name, r.parameters))
		}
		served[strings.Join(signature, " ")] = true
	}
	if !maps.Equal(described, served) {
		t.Errorf("described: %q\nserved:    %q", slices.Sorted(maps.Keys(described)), slices.Sorted(maps.Keys(served)))
	}
}

func typeOf(parameter string, all []string) string {
	if isList(parameter, all) {
		return "array"
	}
	for kind, names := range map[string][]string{"integer": numbers, "boolean": switches} {
		if slices.Contains(names, parameter) {
			return kind
		}
	}
	return "string"
}

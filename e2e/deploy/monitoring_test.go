package deploy_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/termflow/termflow/e2e/stack"
)

// prometheus is a real one, scraping the running services.
type prometheus struct {
	*stack.Process

	url string
}

func monitoringFile(t *testing.T, name string) string {
	t.Helper()
	return readFile(t, filepath.Join(chartDir(t), "monitoring", name))
}

// startPrometheus uses the demo's configuration, with the names that it would
// look up in DNS resolved already.
func startPrometheus(t *testing.T, running map[string][]*instance) *prometheus {
	t.Helper()
	var config object
	must(t, yaml.Unmarshal([]byte(readFile(t, filepath.Join(stack.Root(t), "deploy", "compose", "prometheus.yml"))), &config))
	job := convert[[]object](t, config["scrape_configs"])[0]
	discovery := convert[[]struct {
		Names []string
		Port  int
	}](t, job["dns_sd_configs"])[0]
	var targets []object
	for _, name := range discovery.Names {
		for _, i := range running[name] {
			targets = append(targets, object{"targets": []string{i.ports[discovery.Port]}, "labels": object{"__meta_dns_name": name}})
		}
	}
	delete(job, "dns_sd_configs")
	job["static_configs"], job["scrape_interval"] = targets, "1s"
	config["scrape_configs"] = []object{job}
	encoded, err := yaml.Marshal(config)
	must(t, err)

	programs := mustOutput(t, exec.CommandContext(t.Context(), "make", "--silent", "--no-print-directory", "-C", stack.Root(t), "prometheus"))
	address := stack.FreeAddress(t)
	cmd := isolated(t, filepath.Join(strings.TrimSpace(programs), "prometheus"),
		"--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address="+address)
	writeFile(t, cmd.Dir, "prometheus.yml", string(encoded))
	writeFile(t, cmd.Dir, "alerts.yml", monitoringFile(t, "alerts.yml"))
	return &prometheus{Process: stack.Spawn(t, cmd), url: "http://" + address}
}

// series waits until an expression gives some, and returns their labels.
func (p *prometheus) series(t *testing.T, expression string) []map[string]string {
	t.Helper()
	var found []map[string]string
	eventually(t, p.Process, func(ctx context.Context) error {
		body, err := call(ctx, http.DefaultClient, http.MethodGet, p.url+"/api/v1/query?query="+url.QueryEscape(expression), "", nil)
		if err != nil {
			return err
		}
		var reply struct {
			Data struct {
				Result []struct{ Metric map[string]string }
			}
		}
		must(t, json.Unmarshal(body, &reply))
		for _, result := range reply.Data.Result {
			found = append(found, result.Metric)
		}
		if len(found) == 0 {
			return fmt.Errorf("the services export nothing for %s", expression)
		}
		return nil
	})
	return found
}

// matches returns the first group of each match.
func matches(pattern, text string) []string {
	var groups []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

func (p *prometheus) requireLabels(t *testing.T, expression string, labels []string) {
	t.Helper()
	first := p.series(t, expression)[0]
	for _, label := range labels {
		if first[label] == "" {
			t.Errorf("%s has no label %s", expression, label)
		}
	}
}

// checkDashboard requires data, and the labels of its legend, for every panel.
func (p *prometheus) checkDashboard(t *testing.T) {
	t.Helper()
	var dashboard struct {
		Panels []struct {
			Targets []struct{ Expr, LegendFormat string }
		}
	}
	text := monitoringFile(t, "dashboard.json")
	must(t, json.Unmarshal([]byte(text), &dashboard))
	pipeline := p.series(t, matches(`label_values\((\w+), pipeline\)`, text)[0])[0]["pipeline"]
	variables := strings.NewReplacer("$pipeline", pipeline, "$__rate_interval", "5m", "$__range", "1h")
	queries := 0
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			p.requireLabels(t, variables.Replace(target.Expr), matches(`{{(\w+)}}`, target.LegendFormat))
			queries++
		}
	}
	if want := strings.Count(text, `"expr"`); queries != want {
		t.Errorf("checked %d of the dashboard's %d queries", queries, want)
	}
}

// checkAlerts requires that a healthy pipeline exports every series that an alert
// reads, with the labels that it groups by and prints. `make lint-alerts` makes them fire.
func (p *prometheus) checkAlerts(t *testing.T) {
	t.Helper()
	var file struct {
		Groups []struct {
			Rules []struct {
				Alert, Expr string
				Annotations struct{ Summary string }
			}
		}
	}
	must(t, yaml.Unmarshal([]byte(monitoringFile(t, "alerts.yml")), &file))
	for _, group := range file.Groups {
		for _, rule := range group.Rules {
			labels := regexp.MustCompile(`\w+`).FindAllString(strings.Join(matches(`by \((.*?)\)`, rule.Expr), ","), -1)
			labels = append(labels, matches(`\$labels\.(\w+)`, rule.Annotations.Summary)...)
			selectors := matches(`\b((?:up|termflow_\w+)\b(?:{.*?})?)`, rule.Expr)
			if len(selectors) == 0 {
				t.Errorf("%s reads none of our metrics", rule.Alert)
			}
			for _, selector := range selectors {
				p.requireLabels(t, selector, labels)
			}
		}
	}
}

// checkManual requires that the manual lists exactly the metrics that are exported.
func (p *prometheus) checkManual(t *testing.T) {
	t.Helper()
	listed := matches("(?m)^\\| `(termflow_\\w+)`", readFile(t, filepath.Join(stack.Root(t), "docs", "monitoring.md")))
	for _, name := range listed {
		p.series(t, fmt.Sprintf(`{__name__=~"%s(_count)?"}`, name))
	}
	for _, labels := range p.series(t, `count by (__name__) ({__name__=~"termflow_.*"})`) {
		if name := regexp.MustCompile(`_(bucket|count|sum)$`).ReplaceAllString(labels["__name__"], ""); !slices.Contains(listed, name) {
			t.Errorf("docs/monitoring.md does not list %s", name)
		}
	}
}

package deploy_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/termflow/termflow/e2e/stack"
	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/services/loader"
)

type composeService struct {
	Image               string
	Build               *struct{ Context, Dockerfile string }
	ContainerName       string `json:"container_name"`
	Entrypoint, Command []string
	Environment         map[string]string
	Healthcheck         struct{ Test []string }
	DependsOn           map[string]struct{ Condition string } `json:"depends_on"`
	Volumes             []struct{ Type, Source, Target string }
	Ports               []struct {
		HostIP string `json:"host_ip"`
	}
}

func (s composeService) container() container {
	c := container{command: slices.Concat(s.Entrypoint, s.Command), env: s.Environment, mounts: map[string]string{}}
	for _, volume := range s.Volumes {
		if volume.Type == "bind" {
			c.mounts[volume.Target] = volume.Source
		}
	}
	return c
}

// composeServices has Compose itself validate and resolve the file, which needs no engine.
func composeServices(t *testing.T, env ...string) map[string]composeService {
	t.Helper()
	cmd := isolated(t, installed(t, composePackage, "docker-compose"),
		"--file", filepath.Join(stack.Root(t), "deploy", "compose", "compose.yaml"),
		"--env-file", os.DevNull, "--profile", "*", "config", "--format", "json")
	cmd.Env = append(cmd.Env, env...)
	var project struct{ Services map[string]composeService }
	must(t, json.Unmarshal([]byte(mustOutput(t, cmd)), &project))
	return project.Services
}

var stageServices = []string{"loader", "tokenizer", "tfidf", "indexer"}

// checkPrograms names the program that each image is known to have for a health
// check. Ours has no name; TestComposeDemo runs its check.
var checkPrograms = map[string]string{
	"":                    "wget",
	"apache/kafka":        "/opt/kafka/bin/kafka-topics.sh",
	"chrislusf/seaweedfs": "wget",
	"prom/prometheus":     "wget",
	"grafana/grafana":     "wget",

	"docker.elastic.co/elasticsearch/elasticsearch": "curl",
	"docker.elastic.co/kibana/kibana":               "curl",
}

func TestComposeFile(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	services := composeServices(t, "DOCUMENTS="+folder)
	if got := services["upload"].container().mounts["/folder"]; got != folder {
		t.Errorf("upload mounts %s, not the folder in DOCUMENTS", got)
	}
	if got, want := services["upload"].Image, "rclone/"+strings.ReplaceAll(rclonePackage, "=", ":"); got != want {
		t.Errorf("upload uses %s, but %s is tested", got, want)
	}

	for name, service := range services {
		repository, tag, _ := strings.Cut(service.Image, ":")
		if service.Build != nil {
			readFile(t, filepath.Join(service.Build.Context, service.Build.Dockerfile))
		} else if !regexp.MustCompile(`^v?\d+\.\d+`).MatchString(tag) {
			t.Errorf("%s has the unpinned image %s", name, service.Image)
		}
		if test := service.Healthcheck.Test; name != "upload" && name != "rebuild" && (len(test) < 2 || test[0] != "CMD" || test[1] != checkPrograms[repository]) {
			t.Errorf("%s has the health check %q, but its image has %s", name, test, checkPrograms[repository])
		}
		for _, port := range service.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s publishes a port on %q", name, port.HostIP)
			}
		}
		for other, dependency := range service.DependsOn {
			if dependency.Condition == "service_started" {
				t.Errorf("%s does not wait for %s to be ready", name, other)
			}
		}
		for _, source := range service.container().mounts {
			if _, err := os.Stat(source); err != nil {
				t.Errorf("%s mounts what is not there: %v", name, err)
			}
		}
	}

	for _, name := range stageServices {
		service := services[name]
		shared := slices.ContainsFunc(service.Volumes, func(v struct{ Type, Source, Target string }) bool { return v.Source != "" })
		if service.Build == nil || service.ContainerName != "" || len(service.Ports) > 0 || shared {
			t.Errorf("--scale %s needs it to be built here, and to have no fixed name, port or volume: %+v", name, service)
		}
	}
}

func TestComposePassesSettingsThrough(t *testing.T) {
	t.Parallel()
	analysis, reading := pflag.NewFlagSet("", pflag.ContinueOnError), pflag.NewFlagSet("", pflag.ContinueOnError)
	config.Bind(analysis, "", new(settings.AnalysisOptions))
	config.Bind(reading, "", new(loader.ReadOptions))
	words := writeFile(t, t.TempDir(), "words.txt", "")
	env := []string{"TERMFLOW_WRITE_TOKEN=token"}
	for _, flags := range []*pflag.FlagSet{analysis, reading} {
		flags.VisitAll(func(flag *pflag.Flag) { env = append(env, config.EnvName(flag.Name)+"="+words) })
	}
	plain, set := composeServices(t), composeServices(t, env...)

	rebuild := set["rebuild"].container()
	analysis.VisitAll(func(flag *pflag.Flag) {
		given, unset := rebuild.env[config.EnvName(flag.Name)], plain["rebuild"].Environment[config.EnvName(flag.Name)]
		if flag.Name == "stop-words" {
			given, unset = rebuild.mounts[given], ""
		}
		if given != words || unset != flag.DefValue {
			t.Errorf("--%s is %q when given, and %q when not", flag.Name, given, unset)
		}
	})
	reading.VisitAll(func(flag *pflag.Flag) {
		// The upload leaves hidden files out.
		if got := set["loader"].Environment[config.EnvName(flag.Name)]; got != words && flag.Name != "hidden" {
			t.Errorf("the loader's --%s is %q", flag.Name, got)
		}
	})
	for _, name := range []string{"tokenizer", "tfidf"} {
		if !reflect.DeepEqual(plain[name], set[name]) || set[name].DependsOn["rebuild"].Condition != "service_completed_successfully" {
			t.Errorf("%s would restart for new settings, or begin the pipeline without them: %+v", name, set[name])
		}
	}
	if off, on := plain["web"].Environment["TERMFLOW_ALLOW_WRITE"], set["web"].Environment["TERMFLOW_ALLOW_WRITE"]; off != "" || on != "true" {
		t.Errorf("pushes are %q without a token, and %q with one", off, on)
	}
	if got := plain["web"].Environment["TERMFLOW_SEARCH_LOG"]; got != "" {
		t.Errorf("the search log is %q unasked", got)
	}
}

func TestComposeDemo(t *testing.T) {
	t.Parallel()
	servers, bucket := stack.Servers(t), stack.Bucket(t)
	must(t, stack.S3(t).RemoveBucket(t.Context(), bucket)) // upload must create it
	words := writeFile(t, t.TempDir(), "words.txt", "narwhals")
	services := composeServices(t, "S3_ACCESS_KEY="+servers.S3AccessKey, "S3_SECRET_KEY="+servers.S3SecretKey,
		"TERMFLOW_STOP_WORDS="+words, "TERMFLOW_TEXT_FIELD=body", "TERMFLOW_SEARCH_LOG=true")
	h := newHost(t,
		"kafka:19092", strings.Join(servers.Brokers, ","),
		"http://seaweedfs:8333", servers.S3Endpoint,
		"http://elasticsearch:9200", servers.Elasticsearch,
		"demo-corpus", bucket)
	h.add(t, "rclone", installed(t, rclonePackage, "rclone"))

	upload, docs := services["upload"].container(), t.TempDir()
	documents := copyPages(t, upload.mounts["/folder"], docs) // a copy, which the test can change
	upload.mounts["/folder"] = docs
	h.complete(t, upload)
	h.complete(t, services["rebuild"].container())

	running := map[string][]*instance{}
	for _, name := range slices.Concat(stageServices, []string{"tfidf", "web"}) { // as with --scale tfidf=2
		running[name] = append(running[name], h.start(t, services[name].container()))
	}
	prometheus := startPrometheus(t, running)
	for name, instances := range running {
		for _, i := range instances {
			eventually(t, i.Process, func(context.Context) error {
				_, err := output(i.command(t, services[name].Healthcheck.Test[1:]...))
				return err
			})
		}
	}

	web := running["web"][0]
	if status := web.awaitDocuments(t, documents); status.Offloaded == 0 {
		t.Error("the demo's threshold offloads none of the docs")
	}
	web.awaitHit(t, "", "micromamba", "s3://"+bucket+"/documents/development.md")

	// A second upload mirrors changes, and the loader notices by itself.
	must(t, os.Remove(filepath.Join(docs, "development.md")))
	writeFile(t, docs, "new.txt", "Narwhals dive under the ice.")
	writeFile(t, docs, "newer.txt", "So do belugas.")
	writeFile(t, docs, "newest.csv", "body\nWalruses rest on it.\n")
	h.complete(t, upload)
	web.awaitDocuments(t, documents+2)
	web.awaitHit(t, "", "narwhal", "s3://"+bucket+"/documents/new.txt")
	web.awaitHit(t, "", "walrus", "s3://"+bucket+"/documents/newest.csv#row=1")
	if got := mustOutput(t, web.command(t, "termflow", "keywords", "s3://"+bucket+"/documents/new.txt")); strings.Contains(got, "narwhal") || !strings.Contains(got, "dive") {
		t.Errorf("the stop words are not in force:\n%s", got)
	}

	prometheus.series(t, `termflow_consumed_records_total{component="indexer",stage="joiner"} > 0`)
	prometheus.checkDashboard(t)
	prometheus.checkAlerts(t)
	prometheus.checkManual(t)

	for name, instances := range running {
		for _, i := range instances {
			must(t, i.Stop(patience))
			if _, err := output(i.command(t, services[name].Healthcheck.Test[1:]...)); err == nil {
				t.Errorf("the health check of %s passes after it has stopped", name)
			}
		}
	}
}

func copyPages(t *testing.T, from, to string) int {
	t.Helper()
	pages, err := filepath.Glob(filepath.Join(from, "*.md"))
	must(t, err)
	for _, page := range pages {
		writeFile(t, to, filepath.Base(page), readFile(t, page))
	}
	return len(pages)
}

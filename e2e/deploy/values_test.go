package deploy_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/pipeline"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/config"
	"github.com/termflow/termflow/internal/platform/kafka"
)

func TestWrongValuesFailAtRender(t *testing.T) {
	t.Parallel()
	const secret = "swordfish"
	// The chart reports all problems at once, so one rendering serves several.
	for _, problems := range []map[string]string{
		{
			"image.tag=":                               "set it or image.digest",
			"kafka.brokers={kafka}":                    "write each broker as HOST:PORT",
			"kafka.sasl=plain":                         "set kafka.username and kafka.password",
			"kafka.cert.name=a,kafka.cert.key=b":       "set both kafka.cert and kafka.key",
			"s3.secretKey=null":                        "set both s3.accessKey and s3.secretKey",
			"s3.endpoint=s3.example.com":               "start it with https://",
			"elasticsearch.username=a":                 "set both elasticsearch.username and elasticsearch.password",
			"pipeline.offloadPath=":                    "set it to s3://bucket/prefix",
			"pipeline.sources={bucket/docs}":           "write s3://bucket/prefix",
			"tokenizer.replicas=9":                     "beyond the 8 partitions",
			"loader.resources.limits.memory=512Mi":     "give it at least 1Gi",
			"web.allowAnonymous=false":                 "set either web.token",
			"web.allowWrite=true":                      "set both web.allowWrite and web.writeToken",
			"web.ingress.enabled=true":                 "set web.ingress.host",
			"reset.enabled=true":                       "set reset.confirm to termflow",
			"settings.log-levl=debug":                  "settings.log-levl is not a setting",
			"settings.kafka-password=" + secret:        "set kafka.password to {name: SECRET, key: KEY}",
			"settings.brokers=a:1":                     "use kafka.brokers",
			"settings.idf=smoth":                       "give one of plain, smooth",
			"settings.top=ten":                         "give a whole number",
			"settings.tolerance=2":                     "give at most 1",
			"settings.offload-threshold=big":           "give a size",
			"loader.settings.scan-interval=5":          "give a duration",
			"loader.settings.top=5":                    "means nothing to termflow-loader",
			"tfidf.settings.phrases=true":              "move it to settings.phrases",
			"secretFiles.a.name=a,secretFiles.a.key=b": "secretFiles.a is not a setting that names a file",

			"elasticsearch.urls={https://a:" + secret + "@b}":     "keep them in a Secret",
			"indexer.replicas=0,indexer.autoscaling.enabled=true": "set it between 1 and",
		},
		{
			"image.repository=":     "build the Dockerfile",
			"kafka.brokers=null":    "list your brokers",
			"pipeline.sources=null": "the loader has nothing to read",
			"kafka.username=a":      "set kafka.sasl",
			"scan.enabled=true":     "scan has nothing to list",

			"reset.enabled=true,rebuild.enabled=true": "disable one",
		},
		{
			"loader.replica=2":      "'replica' not allowed",
			"kafka.sasl=scram":      "must be one of",
			"pipeline.prefix=Upper": "/pipeline/prefix",
			"gc.schedule=daily":     "/gc/schedule",
			"web.token.name=web":    "/web/token",
		},
	} {
		var changes []string
		for change := range problems {
			changes = append(changes, change)
		}
		_, err := template(t, "minimal", changes...)
		if err == nil {
			t.Fatalf("the chart accepts %q", changes)
		}
		_, message, _ := strings.Cut(err.Error(), "\n") // after the command line
		for change, fix := range problems {
			if !strings.Contains(message, fix) {
				t.Errorf("%s does not give %q:\n%s", change, fix, message)
			}
		}
		if strings.Contains(message, secret) {
			t.Errorf("the message shows a secret:\n%s", message)
		}
	}
}

func TestContainersGetOnlyWhatTheyTake(t *testing.T) {
	t.Parallel()
	chart := render(t, "production", "settings.log-level=warn", "tfidf.settings.log-level=debug",
		"settings.batch-records=2000000", "settings.idf=null")
	for _, c := range []struct{ component, variable, want string }{
		{"tfidf", "TERMFLOW_LOG_LEVEL", "debug"},
		{"indexer", "TERMFLOW_LOG_LEVEL", "warn"},
		{"indexer", "TERMFLOW_BATCH_RECORDS", "2000000"},
		{"loader", "TERMFLOW_SCAN_INTERVAL", "0"},
		{"loader", "TERMFLOW_EXCLUDE", "*.tmp,drafts/**"},
		{"tfidf", "TERMFLOW_TOP", "20"},
		{"tfidf", "TERMFLOW_IDF", "plain"},
		{"tfidf", "TERMFLOW_FOLLOW_ANALYSIS", "true"},
		{"rebuild", "TERMFLOW_IDF", "plain"},
		{"rebuild", "TERMFLOW_IF_CHANGED", "true"},
		{"rebuild", "TERMFLOW_TOP", ""},
		{"tokenizer", "TERMFLOW_TOP", ""},
		{"tokenizer", "TERMFLOW_ELASTICSEARCH_PASSWORD_FILE", ""},
		{"indexer", "TERMFLOW_TOKEN_FILE", ""},
	} {
		if got := chart.variables(t, &chart.pod(t, c.component).Containers[0])[c.variable]; got != c.want {
			t.Errorf("%s has %s=%q, want %q", c.component, c.variable, got, c.want)
		}
	}
}

func TestAChartForPushesNeedsNoSource(t *testing.T) {
	t.Parallel()
	chart := render(t, "minimal", "pipeline.sources=null", "web.allowWrite=true", "web.writeToken.name=web", "web.writeToken.key=write")
	if got := chart.variables(t, &chart.pod(t, "loader").Containers[0])["TERMFLOW_NO_SOURCE"]; got != "true" {
		t.Errorf("the loader has TERMFLOW_NO_SOURCE=%q, and would not start", got)
	}
}

func TestOnlyAChartThatAsksLogsSearches(t *testing.T) {
	t.Parallel()
	for example, want := range map[string]string{"minimal": "", "production": "true"} {
		chart := render(t, example)
		if got := chart.variables(t, &chart.pod(t, "web").Containers[0])["TERMFLOW_SEARCH_LOG"]; got != want {
			t.Errorf("the web pod of the %s example has TERMFLOW_SEARCH_LOG=%q, want %q", example, got, want)
		}
	}
}

func TestChangedSettingsRestartThePodsThatTakeThem(t *testing.T) {
	t.Parallel()
	before := render(t, "production")
	for change, want := range map[string][]string{
		"settings.top=5":                 {"tfidf"},
		"pipeline.stopWords={other}":     {"rebuild"},
		"settings.phrases=true":          {"rebuild"},
		"pipeline.epoch=2":               nil,
		"rebuild.enabled=true":           {"rebuild"},
		"elasticsearch.password.key=new": {"indexer", "web", "rebuild"},
		"web.searchLog=false":            {"web"},
		"gc.schedule=@daily":             nil,
	} {
		after := render(t, "production", change)
		var restarted []string
		for _, name := range append(slices.Clone(stageServices), "web", "rebuild") {
			if !reflect.DeepEqual(podOf(before.workload(t, name)), podOf(after.workload(t, name))) {
				restarted = append(restarted, name)
			}
		}
		if !slices.Equal(restarted, want) {
			t.Errorf("%s restarts %q, want %q", change, restarted, want)
		}
	}
}

func TestAutoscalingWatchesWhatTheServicesRead(t *testing.T) {
	t.Parallel()
	options := config.Defaults[pipeline.Options]()
	options.Topology.TopicTemplate, options.Topology.GroupTemplate = "search.{prefix}.{name}", "{prefix}-{name}" // as in the example
	names, err := pipeline.New(pipeline.Environment{}, options)
	must(t, err)

	changes := []string{"pipeline.partitions=6", "indexer.autoscaling.maxReplicas=50", "networkPolicy.enabled=true"}
	for _, name := range stageServices {
		changes = append(changes, name+".autoscaling.enabled=true")
	}
	chart := render(t, "aws", changes...)

	var got, want []string
	for _, stage := range []kafka.Stage{names.Stage(topology.Loader), names.Stage(topology.InputRouter("articles"))} {
		for _, topic := range stage.Inputs {
			want = append(want, stage.Group+" "+topic)
		}
	}
	for _, trigger := range convert[[]object](t, dig(chart.find(t, "loader", "ScaledObject"), "spec.triggers")) {
		got = append(got, fmt.Sprint(dig(trigger, "metadata.consumerGroup"), " ", dig(trigger, "metadata.topic")))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the loader scales on %q, but reads %q", got, want)
	}

	for _, name := range stageServices {
		if most := dig(chart.find(t, name, "ScaledObject"), "spec.maxReplicaCount"); most != 6 {
			t.Errorf("%s scales to %v on 6 partitions", name, most)
		}
		if replicas := dig(chart.workload(t, name), "spec.replicas"); replicas != nil {
			t.Errorf("an upgrade would put %s back to %v replicas", name, replicas)
		}
	}
	for _, one := range chart {
		if rules := fmt.Sprint(dig(one, "spec.ingress")); one["kind"] == "NetworkPolicy" && !strings.Contains(rules, "metadata.name:keda") {
			t.Errorf("KEDA cannot ask for the lag: %s", rules)
		}
	}
}

// lagPath follows a service's trigger through its Service to the pods' ops port, and returns the path that it asks for.
func (m manifests) lagPath(t *testing.T, name string) string {
	t.Helper()
	trigger, service := convert[[]object](t, dig(m.find(t, name, "ScaledObject"), "spec.triggers"))[0], m.find(t, name, "Service")
	port := convert[[]object](t, dig(service, "spec.ports"))[0]
	origin := fmt.Sprintf("http://%s.%s.svc:%v", dig(service, "metadata.name"), dig(service, "metadata.namespace"), port["port"])
	path, reaches := strings.CutPrefix(convert[string](t, dig(trigger, "metadata.url")), origin)
	selects := reflect.DeepEqual(dig(service, "spec.selector"), dig(m.workload(t, name), "spec.selector.matchLabels"))
	if !reaches || !selects || port["targetPort"] != "ops" || dig(trigger, "metadata.valueLocation") != "lag" {
		t.Fatalf("the trigger %v does not reach the pods through %v", trigger, service)
	}
	return path
}

func TestResetStopsEverything(t *testing.T) {
	t.Parallel()
	chart := render(t, "production", "reset.enabled=true", "reset.confirm=handbook")
	for _, name := range stageServices {
		annotations := convert[object](t, dig(chart.find(t, name, "ScaledObject"), "metadata.annotations"))
		if annotations["autoscaling.keda.sh/paused-replicas"] != "0" {
			t.Errorf("KEDA would keep %s running", name)
		}
	}
	if replicas := dig(chart.workload(t, "web"), "spec.replicas"); replicas != 0 {
		t.Errorf("web has %v replicas", replicas)
	}
	for _, name := range []string{"scan", "gc", "verify"} {
		if !convert[bool](t, dig(chart.workload(t, name), "spec.suspend")) {
			t.Errorf("%s is not suspended", name)
		}
	}
}

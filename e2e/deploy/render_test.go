package deploy_test

import (
	"errors"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/termflow/termflow/e2e/stack"
)

// object is decoded YAML or JSON.
type object = map[string]any

// dig follows a dotted path, and gives nil if it leads nowhere.
func dig(value any, path string) any {
	for key := range strings.SplitSeq(path, ".") {
		parent, _ := value.(object)
		value = parent[key]
	}
	return value
}

// release is the name that the chart is rendered and installed under.
const release = "termflow"

func chartDir(t *testing.T) string {
	t.Helper()
	return filepath.Join(stack.Root(t), "deploy", "helm", "termflow")
}

// helm prepares a command that knows of no cluster but the one in kubeconfig.
func helm(t *testing.T, kubeconfig string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := isolated(t, installed(t, helmPackage, "helm"), args...)
	cmd.Env = append(cmd.Env, "KUBECONFIG="+kubeconfig)
	return cmd
}

// chartArgs name the release, the chart, an example under ci/ and changes to it.
func chartArgs(t *testing.T, example string, changes ...string) []string {
	t.Helper()
	args := []string{release, chartDir(t), "--values", filepath.Join(chartDir(t), "ci", example+"-values.yaml")}
	for _, change := range changes {
		args = append(args, "--set", change)
	}
	return args
}

func template(t *testing.T, example string, changes ...string) (string, error) {
	t.Helper()
	return output(helm(t, os.DevNull, append([]string{"template"}, chartArgs(t, example, changes...)...)...))
}

type manifests []object

func render(t *testing.T, example string, changes ...string) manifests {
	t.Helper()
	text, err := template(t, example, changes...)
	must(t, err)
	return parseManifests(t, text)
}

func parseManifests(t *testing.T, text string) manifests {
	t.Helper()
	var all manifests
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var one object
		err := decoder.Decode(&one)
		if errors.Is(err, io.EOF) {
			return all
		}
		must(t, err)
		if one != nil {
			all = append(all, one)
		}
	}
}

// find returns a component's object of one of the kinds.
func (m manifests) find(t *testing.T, component string, kinds ...string) object {
	t.Helper()
	for _, one := range m {
		name, kind := convert[string](t, dig(one, "metadata.name")), convert[string](t, one["kind"])
		if strings.HasPrefix(name, release+"-"+component) && slices.Contains(kinds, kind) {
			return one
		}
	}
	t.Fatalf("the chart has no %s for %s", strings.Join(kinds, " or "), component)
	return nil
}

func (m manifests) workload(t *testing.T, component string) object {
	t.Helper()
	return m.find(t, component, "Deployment", "StatefulSet", "CronJob", "Job", "Pod")
}

// podOf returns the pod that an object is or makes, or nil.
func podOf(one object) any {
	switch one["kind"] {
	case "Pod":
		return one
	case "CronJob":
		return dig(one, "spec.jobTemplate.spec.template")
	default:
		return dig(one, "spec.template")
	}
}

type probe struct{ HTTPGet struct{ Path, Port string } }

type podContainer struct {
	Name          string
	Command, Args []string
	Env           []struct{ Name, Value string }
	EnvFrom       []struct{ ConfigMapRef struct{ Name string } }
	Ports         []struct {
		Name          string
		ContainerPort int
	}
	VolumeMounts                  []struct{ Name, MountPath string }
	LivenessProbe, ReadinessProbe probe
}

type podVolume struct {
	Name      string
	ConfigMap struct{ Name string }
	Projected struct {
		Sources []struct {
			Secret struct {
				Name  string
				Items []struct{ Key, Path string }
			}
		}
	}
}

type podSpec struct {
	Containers []podContainer
	Volumes    []podVolume
}

func (m manifests) pod(t *testing.T, component string) podSpec {
	t.Helper()
	return convert[podSpec](t, dig(podOf(m.workload(t, component)), "spec"))
}

func (m manifests) configMap(t *testing.T, name string) map[string]string {
	t.Helper()
	return convert[map[string]string](t, m.find(t, strings.TrimPrefix(name, release+"-"), "ConfigMap")["data"])
}

func (m manifests) variables(t *testing.T, c *podContainer) map[string]string {
	t.Helper()
	variables := map[string]string{}
	for _, source := range c.EnvFrom {
		maps.Copy(variables, m.configMap(t, source.ConfigMapRef.Name))
	}
	for _, variable := range c.Env {
		variables[variable.Name] = variable.Value
	}
	return variables
}

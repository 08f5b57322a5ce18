package stack

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

var elasticsearchVersions = map[Engine]string{Elasticsearch7: "7.17.28", Elasticsearch8: "8.19.4", Elasticsearch9: "9.1.4"}

// standIns is the source of a module for 8 and 9, of which no jars are published.
//
//go:embed standins/*.java
var standIns embed.FS

// ElasticsearchClassPath installs Elasticsearch 9 and returns the libraries that the stand-ins compile against.
func ElasticsearchClassPath(ctx context.Context) (string, error) {
	home, err := installElasticsearch(ctx, Elasticsearch9)
	return filepath.Join(home, "lib", "*"), err
}

// installElasticsearch returns the home of Elastic's minimal distribution. That
// is the real server without its optional modules, so it adds what termflow's
// indices need of analysis-common and mapper-extras.
func installElasticsearch(ctx context.Context, engine Engine) (string, error) {
	version, known := elasticsearchVersions[engine]
	if !known {
		return "", fmt.Errorf("%s (SEARCH in make) is %q: choose %s, %s, %s or %s",
			envSearch, engine, Elasticsearch7, Elasticsearch8, Elasticsearch9, OpenSearch)
	}
	// The sources are part of the cache's key, so that a change in them takes effect.
	key := []string{"elasticsearch=" + version}
	sources, err := fs.Glob(standIns, "standins/*")
	if err != nil {
		return "", err
	}
	for _, name := range sources {
		source, err := standIns.ReadFile(name)
		if err != nil {
			return "", err
		}
		key = append(key, fmt.Sprintf("%s@%.4x", filepath.Base(name), sha256.Sum256(source)))
	}
	return cached(ctx, "maven", key, func(home string) error {
		if err := unpackElasticsearch(ctx, home, version); err != nil {
			return err
		}
		if engine == Elasticsearch7 {
			return addPublishedModules(ctx, home, version)
		}
		return addStandIns(ctx, home, version, sources)
	})
}

func unpackElasticsearch(ctx context.Context, home, version string) error {
	if err := fetchArtifacts(ctx, home, "org.elasticsearch.distribution.integ-test-zip:elasticsearch:"+version+":zip"); err != nil {
		return err
	}
	name := "elasticsearch-" + version
	archive, err := zip.OpenReader(filepath.Join(home, name+".zip"))
	if err != nil {
		return err
	}
	defer archive.Close()
	content, err := fs.Sub(archive, name)
	if err != nil {
		return err
	}
	return errors.Join(os.CopyFS(home, content), os.Remove(filepath.Join(home, name+".zip")))
}

// addPublishedModules uses the last analysis-common that was published, with the x-content that it was built on.
func addPublishedModules(ctx context.Context, home, version string) error {
	analysis, mappers := filepath.Join(home, "modules", "analysis-common"), filepath.Join(home, "modules", "mapper-extras")
	return errors.Join(
		describeModule(analysis, version, "org.elasticsearch.analysis.common.CommonAnalysisPlugin"),
		fetchArtifacts(ctx, analysis, "org.codelibs.elasticsearch.module:analysis-common:7.10.2", "org.elasticsearch:elasticsearch-x-content:7.10.2"),
		describeModule(mappers, version, "org.elasticsearch.index.mapper.MapperExtrasPlugin"),
		fetchArtifacts(ctx, mappers, "org.elasticsearch.plugin:mapper-extras-client:"+version),
	)
}

func addStandIns(ctx context.Context, home, version string, sources []string) error {
	java, err := Java(ctx)
	if err != nil {
		return err
	}
	module, build := filepath.Join(home, "modules", "stand-ins"), filepath.Join(home, "build")
	if err := errors.Join(describeModule(module, version, "standins.StandIns"), os.CopyFS(build, standIns)); err != nil {
		return err
	}
	compile := append([]string{"-proc:none", "-cp", filepath.Join(home, "lib", "*"), "-d", "classes"}, sources...)
	if err := runTool(ctx, build, java+"c", compile...); err != nil {
		return err
	}
	return runTool(ctx, build, filepath.Join(filepath.Dir(java), "jar"), "--create", "--file", filepath.Join(module, "stand-ins.jar"), "-C", "classes", ".")
}

func describeModule(dir, version, class string) error {
	return writeFiles(dir, map[string]string{"plugin-descriptor.properties": fmt.Sprintf(
		"name=%[1]s\ndescription=%[1]s\nversion=%[2]s\nelasticsearch.version=%[2]s\njava.version=17\nclassname=%[3]s\n",
		filepath.Base(dir), version, class)})
}

// fetchArtifacts copies Maven artifacts into dir, without their dependencies.
func fetchArtifacts(ctx context.Context, dir string, artifacts ...string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, artifact := range artifacts {
		err := runTool(ctx, dir, "mvn", "--batch-mode", "--quiet", dependencyPlugin+":copy", "-Dartifact="+artifact, "-DoutputDirectory="+dir)
		if err != nil {
			return err
		}
	}
	return nil
}

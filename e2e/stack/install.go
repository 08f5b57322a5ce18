package stack

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const dependencyPlugin = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1"

// howToGet completes the message about a missing program.
var howToGet = map[string]string{
	"micromamba": "get it with 'brew install micromamba', or see https://mamba.readthedocs.io",
	"mvn":        "get it with 'apt-get install maven' or 'brew install maven'",
	"apt-get":    "this step needs Debian 12",
	"dpkg-deb":   "this step needs Debian 12",
}

// Conda installs conda-forge packages, each given as NAME=VERSION, unless the
// cache has that set already. It returns their prefix; programs are in its bin/.
func Conda(ctx context.Context, packages ...string) (string, error) {
	return cached(ctx, "conda", packages, func(dir string) error {
		args := []string{"create", "--yes", "--quiet", "--prefix", dir, "--override-channels", "--channel", "conda-forge"}
		return runTool(ctx, "", "micromamba", append(args, packages...)...)
	})
}

// Pip installs an interpreter and packages from PyPI, each given as NAME==VERSION, unless the
// cache has them already. It returns the program and the folder to use as PYTHONPATH.
func Pip(ctx context.Context, packages ...string) (program, dir string, err error) {
	prefix, err := Conda(ctx, "python=3.12", "pip")
	if err != nil {
		return "", "", err
	}
	program = filepath.Join(prefix, "bin", "python")
	dir, err = cached(ctx, "pip", packages, func(dir string) error {
		return runTool(ctx, "", program, append([]string{"-m", "pip", "install", "--quiet", "--no-compile", "--target", dir}, packages...)...)
	})
	return program, dir, err
}

// Maven fetches artifacts, each given as GROUP:ARTIFACT:VERSION, with all that
// they need at run time, unless the cache has that set already. It returns a class path.
func Maven(ctx context.Context, artifacts ...string) (string, error) {
	pom, err := pomFor(artifacts)
	if err != nil {
		return "", err
	}
	dir, err := cached(ctx, "maven", artifacts, func(dir string) error {
		if err := writeFiles(dir, map[string]string{"pom.xml": pom}); err != nil {
			return err
		}
		return runTool(ctx, dir, "mvn", "--batch-mode", "--quiet", dependencyPlugin+":copy-dependencies",
			"-DincludeScope=runtime", "-DoutputDirectory=lib")
	})
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, "lib", "*"), nil
}

// Java installs the JDK that the servers run on and returns the path of its java program.
func Java(ctx context.Context) (string, error) {
	prefix, err := Conda(ctx, jdkPackage)
	if err != nil {
		return "", err
	}
	return filepath.Join(prefix, "bin", "java"), nil
}

func pomFor(artifacts []string) (string, error) {
	var pom strings.Builder
	pom.WriteString("<project><modelVersion>4.0.0</modelVersion>\n" +
		"<groupId>termflow</groupId><artifactId>set</artifactId><version>1</version><dependencies>\n")
	for _, artifact := range artifacts {
		parts := strings.Split(artifact, ":")
		if len(parts) != 3 {
			return "", fmt.Errorf("artifact %q is not GROUP:ARTIFACT:VERSION", artifact)
		}
		fmt.Fprintf(&pom, "<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></dependency>\n",
			parts[0], parts[1], parts[2])
	}
	pom.WriteString("</dependencies></project>\n")
	return pom.String(), nil
}

// cached returns the cache's folder for a set of packages, calling install to
// create it if no earlier call finished. It installs in place, because conda
// writes the prefix into the files, and marks success beside the folder.
func cached(ctx context.Context, kind string, packages []string, install func(dir string) error) (string, error) {
	if len(packages) == 0 {
		return "", errors.New("no packages to install")
	}
	root, err := cacheDir()
	if err != nil {
		return "", err
	}
	label := strings.NewReplacer("=", "-", ":", "-").Replace(packages[0])
	digest := sha256.Sum256([]byte(strings.Join(packages, "\n")))
	dir := filepath.Join(root, kind, fmt.Sprintf("%s-%x", label, digest[:4]))
	marker := dir + ".installed"
	if exists(marker) && exists(dir) {
		return dir, nil
	}

	// One lock for each kind: installers of a kind share a download cache.
	err = withLock(ctx, filepath.Join(root, kind, "lock"), func() error {
		if exists(marker) && exists(dir) {
			return nil
		}
		if err := errors.Join(os.RemoveAll(marker), os.RemoveAll(dir)); err != nil {
			return err
		}
		if err := install(dir); err != nil {
			return err
		}
		return os.WriteFile(marker, nil, 0o644)
	})
	if err != nil {
		return "", fmt.Errorf("install %s: %w", strings.Join(packages, " "), err)
	}
	return dir, nil
}

// cacheDir agrees with the Makefile on every system, which os.UserCacheDir does not.
func cacheDir() (string, error) {
	if dir := os.Getenv("XDG_CACHE_HOME"); dir != "" {
		return filepath.Join(dir, "termflow"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("find the cache (set XDG_CACHE_HOME): %w", err)
	}
	return filepath.Join(home, ".cache", "termflow"), nil
}

// withLock runs do while no other process or goroutine holds the lock file.
func withLock(ctx context.Context, path string, do func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, pollInterval); err != nil {
		return fmt.Errorf("lock %s: %w", path, err)
	}
	return errors.Join(do(), lock.Unlock())
}

// runTool runs a program to its end, and shows its output only if it fails.
func runTool(ctx context.Context, dir, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.WaitDelay = time.Second
	output, err := cmd.CombinedOutput()
	switch {
	case errors.Is(err, exec.ErrNotFound) && howToGet[program] != "":
		return fmt.Errorf("%s is not on PATH: %s", program, howToGet[program])
	case err != nil:
		return fmt.Errorf("%s: %w\n%s", filepath.Base(program), err, lastLines(string(output)))
	}
	return nil
}

// writeFiles creates dir and the files in it, given by name and content.
func writeFiles(dir string, files map[string]string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

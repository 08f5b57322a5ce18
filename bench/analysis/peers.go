package analysis

import (
	"bufio"
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	e2enlp "github.com/termflow/termflow/e2e/nlp"
	"github.com/termflow/termflow/e2e/stack"
)

//go:embed peers/*.java peers/*.py
var sources embed.FS

const luceneVersion = "10.6.0"

// LuceneClassPath installs Lucene unless it is cached.
func LuceneClassPath(ctx context.Context) (string, error) {
	return stack.Maven(ctx, "org.apache.lucene:lucene-analysis-common:"+luceneVersion)
}

// A peer is a program whose arguments are a file of texts separated by NUL, and the stop words.
// It warms up, and prints a line of count and term for each term of the corpus, then an empty line.
// For each line on its standard input it then analyses the corpus and prints the CPU seconds taken.
type peer struct {
	name    string
	source  string
	command func(ctx context.Context) ([]string, error) // runs the source
}

func lucene(stemmer string) peer {
	return peer{"Lucene " + luceneVersion + " with " + stemmer, "LucenePeer.java", func(ctx context.Context) ([]string, error) {
		java, javaErr := stack.Java(ctx)
		classPath, mavenErr := LuceneClassPath(ctx)
		snowball := fmt.Sprint("-Dsnowball=", stemmer == "Snowball")
		return []string{java, "-XX:+UseParallelGC", "-Xms512m", snowball, "-cp", classPath}, errors.Join(javaErr, mavenErr)
	}}
}

var scikitLearn = peer{"scikit-learn with PyStemmer", "sklearn_peer.py", func(ctx context.Context) ([]string, error) {
	python, err := e2enlp.Python(ctx)
	return []string{python}, err
}}

// job is the work that each peer is given, and the counts that it should come to.
type job struct {
	dir       string
	stopWords []string
	counts    map[string]int
	running   []*exec.Cmd
}

const textsFile = "texts"

func newJob(texts [][]byte) (*job, error) {
	dir, err := os.MkdirTemp("", "analysis-")
	if err != nil {
		return nil, err
	}
	j := &job{dir: dir}
	if err := errors.Join(os.CopyFS(dir, sources), os.WriteFile(filepath.Join(dir, textsFile), bytes.Join(texts, []byte{0}), 0o644)); err != nil {
		j.close()
		return nil, err
	}
	j.counts, j.stopWords = survey(texts)
	return j, nil
}

func (j *job) close() {
	for _, cmd := range j.running {
		_ = cmd.Process.Kill() // It may have ended by itself.
		_ = cmd.Wait()
	}
	_ = os.RemoveAll(j.dir)
}

// start runs a peer and checks its counts. The function it returns runs a round.
func (j *job) start(ctx context.Context, p peer) (round, error) {
	command, err := p.command(ctx)
	if err != nil {
		return nil, fmt.Errorf("install %s: %w", p.name, err)
	}
	command = append(command, filepath.Join(j.dir, "peers", p.source), filepath.Join(j.dir, textsFile))
	cmd := exec.CommandContext(ctx, command[0], append(command[1:], j.stopWords...)...)
	cmd.Stderr = os.Stderr
	input, inputErr := cmd.StdinPipe()
	pipe, outputErr := cmd.StdoutPipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start %s: %w", p.name, err)
	}
	j.running = append(j.running, cmd)
	output := bufio.NewReader(pipe)
	counts, err := readCounts(output)
	if err == nil {
		err = checkCounts(j.counts, counts)
	}
	if err != nil {
		return nil, fmt.Errorf("check the output of %s: %w", p.name, err)
	}
	return func() (seconds float64, err error) {
		if _, err = fmt.Fprintln(input); err == nil {
			_, err = fmt.Fscanln(output, &seconds)
		}
		return seconds, err
	}, nil
}

func readCounts(output *bufio.Reader) (map[string]int, error) {
	counts := map[string]int{}
	for {
		line, err := output.ReadString('\n')
		if err != nil || line == "\n" {
			return counts, err
		}
		count, term, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if counts[term], err = strconv.Atoi(count); err != nil {
			return nil, err
		}
	}
}

package config

import (
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"pgregory.net/rapid"
)

type limits struct {
	MaxSize Bytes         `flag:"max-size" default:"256MB" min:"1KB" help:"Largest object"`
	Wait    time.Duration `flag:"wait" default:"30s" max:"30d" help:"How long to wait."`
}

type sample struct {
	limits
	Top       int      `flag:"top" short:"k" default:"10" min:"0" max:"100" placeholder:"K" help:"Keywords to keep."`
	Tolerance float64  `flag:"tolerance" default:"0.01" min:"0" help:"Drift."`
	Format    string   `flag:"format" default:"table" enum:"table,csv" help:"Either a|b."`
	Watch     bool     `flag:"watch" help:"Keep going."`
	Globs     []string `flag:"include" default:"*.txt" help:"Patterns."`
	Login     struct {
		Password Secret `flag:"password" help:"The password."`
	}
}

func newFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("test", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return flags
}

func parse(args ...string) (*sample, *pflag.FlagSet, error) {
	options, flags := new(sample), newFlags()
	Bind(flags, "Sample", options)
	if err := flags.Parse(args); err != nil {
		return options, flags, err
	}
	return options, flags, ApplyEnv(flags)
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func TestDefaults(t *testing.T) {
	want := sample{limits: limits{256e6, 30 * time.Second}, Top: 10, Tolerance: 0.01, Format: "table", Globs: []string{"*.txt"}}
	if got := Defaults[sample](); !reflect.DeepEqual(got, want) {
		t.Errorf("Defaults: got %+v, want %+v", got, want)
	}
	if got, _, err := parse(); err != nil || !reflect.DeepEqual(*got, want) {
		t.Errorf("Bind: got %+v, %v, want %+v", got, err, want)
	}
}

func TestFlagsSetEveryType(t *testing.T) {
	got, _, err := parse("--max-size", "1.5 MiB", "--wait=7d", "-k", "010", "--tolerance=0", "--format=CSV", "--watch",
		"--include", "*.{md,rst}, a", "--include", "b")
	want := sample{limits: limits{3 << 19, 168 * time.Hour}, Top: 10, Format: "csv", Watch: true, Globs: []string{"*.{md,rst}", "a", "b"}}
	if err != nil || !reflect.DeepEqual(*got, want) {
		t.Errorf("got %+v, %v, want %+v", got, err, want)
	}
}

func TestFlagBeatsVariableBeatsDefault(t *testing.T) {
	t.Setenv("TERMFLOW_TOP", "not even a number")
	t.Setenv("TERMFLOW_MAX_SIZE", "2KB")
	t.Setenv("TERMFLOW_WATCH", "yes")
	t.Setenv("TERMFLOW_FORMAT", "")
	got, flags, err := parse("--top=3")
	if err != nil || got.Top != 3 || got.MaxSize != 2000 || !got.Watch || got.Format != "table" {
		t.Fatalf("got %+v, %v", got, err)
	}
	if !flags.Changed("max-size") || flags.Changed("format") {
		t.Error("Changed must tell a variable from a default")
	}
	if !FromVariable(flags.Lookup("max-size")) || FromVariable(flags.Lookup("top")) || FromVariable(flags.Lookup("format")) {
		t.Error("FromVariable must tell a variable from a flag and from a default")
	}
}

func TestRepeatedValuesKeepTheirCommas(t *testing.T) {
	var options struct {
		Authors Repeated `flag:"author"`
	}
	flags := newFlags()
	Bind(flags, "Sample", &options)
	err := flags.Parse([]string{"--author", "Melville, Herman", "--author=Lee"})
	if want := (Repeated{"Melville, Herman", "Lee"}); err != nil || !reflect.DeepEqual(options.Authors, want) {
		t.Errorf("got %q, %v", options.Authors, err)
	}
}

func TestVariablesFillPlainFlagsButNotVersion(t *testing.T) {
	t.Setenv("TERMFLOW_VERSION", "1.2.3")
	t.Setenv("TERMFLOW_REPAIR", "true")
	flags := newFlags()
	version, repair := flags.Bool("version", false, ""), flags.Bool("repair", false, "")
	if err := ApplyEnv(flags); err != nil || *version || !*repair {
		t.Errorf("got version %v, repair %v, %v", *version, *repair, err)
	}
}

func TestBadValuesNameTheSettingAndTheFix(t *testing.T) {
	for _, c := range []struct{ flag, value, fix string }{
		{"max-size", "big", "such as 256MB"},
		{"max-size", "1,5MB", "such as 256MB"},
		{"max-size", "-1", "such as 256MB"},
		{"max-size", "9EiB", "such as 256MB"},
		{"max-size", "999", "at least 1KB"},
		{"wait", "30", "with a unit"},
		{"wait", "31d", "at most 30d"},
		{"top", "1.5", "whole number"},
		{"top", "101", "between 0 and 100"},
		{"tolerance", "NaN", "a number"},
		{"tolerance", "-0.1", "at least 0"},
		{"format", "xml", "one of table, csv"},
		{"watch", "maybe", "true or false"},
	} {
		t.Run(c.flag+"="+c.value, func(t *testing.T) {
			_, _, err := parse("--" + c.flag + "=" + c.value)
			wantError(t, err, "--"+c.flag, c.fix)
			t.Setenv(EnvName(c.flag), c.value)
			_, _, err = parse()
			wantError(t, err, EnvName(c.flag), c.value, c.fix)
		})
	}
}

func TestAFlagCannotBeDeclaredTwice(t *testing.T) {
	flags := newFlags()
	Bind(flags, "A", new(limits))
	defer func() {
		if message, _ := recover().(string); !strings.Contains(message, "redefined") {
			t.Errorf("got panic %q", message)
		}
	}()
	Bind(flags, "B", new(limits))
}

func TestWrongDeclarationsPanic(t *testing.T) {
	for name, options := range map[string]any{
		"not a pointer": limits{},
		"type": &struct {
			A map[string]int `flag:"a"`
		}{},
		"default": &struct {
			A int `flag:"a" default:"0" min:"1"`
		}{},
		"bound on text": &struct {
			A string `flag:"a" min:"1"`
		}{},
	} {
		t.Run(name, func(t *testing.T) {
			flags := newFlags()
			Bind(flags, "A", new(limits))
			defer func() {
				if message, _ := recover().(string); !strings.HasPrefix(message, "config: ") {
					t.Errorf("got panic %q", message)
				}
			}()
			Bind(flags, "B", options)
		})
	}
}

func TestSizesSurvivePrinting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := Bytes(rapid.Int64Range(0, 1<<20).Draw(t, "count") * rapid.SampledFrom([]int64{1, 1e3, 1 << 10, 1e6, 1 << 30}).Draw(t, "unit"))
		if got, err := ParseBytes(size.String()); err != nil || got != size {
			t.Fatalf("%d printed as %s and read as %d, %v", int64(size), size, int64(got), err)
		}
	})
}

func TestHelp(t *testing.T) {
	_, flags, _ := parse("--top=7", "--password=hunter2")
	flags.Bool("help", false, "help for test")
	sections := Describe(flags, flags)
	const help = `Sample:
  --max-size SIZE                 Largest object. At least 1KB. (default 256MB)
  --wait DURATION                 How long to wait. At most 30d. (default 30s)
  -k, --top K                     Keywords to keep. Between 0 and 100. (default 10)
  --tolerance NUMBER              Drift. At least 0. (default 0.01)
  --format STRING                 Either a|b. One of: table, csv. (default table)
  --watch                         Keep going.
  --include LIST                  Patterns. (default *.txt)
  --password SECRET               The password.
  --password-file FILE            Read --password from this file.

Other:
  --help                          Help for test.
`
	if got := Help(sections); got != help {
		t.Errorf("got\n%s\nwant\n%s", got, help)
	}
}

func TestHelpWraps(t *testing.T) {
	text := Help([]Section{{"S", []Setting{{Flag: strings.Repeat("long-", 9), Help: strings.Repeat("word ", 60)}}}})
	for line := range strings.Lines(text) {
		if len(line) > 101 {
			t.Errorf("line is too long: %q", line)
		}
	}
	if got := strings.Count(strings.ToLower(text), "word"); got != 60 {
		t.Errorf("%d of 60 words are left", got)
	}
}

func TestAssignmentsKeepTheCommasInTheirValues(t *testing.T) {
	var options struct {
		Pairs Assignments `flag:"pair"`
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	Bind(flags, "", &options)
	err := flags.Parse([]string{"--pair", "a=cut -f1,2, b=x 'c=1,d=2'", "--pair", "e=3"})
	if want := (Assignments{"a=cut -f1,2", "b=x 'c=1,d=2'", "e=3"}); err != nil || !slices.Equal(options.Pairs, want) {
		t.Errorf("got %q, %v; want %q", options.Pairs, err, want)
	}
}

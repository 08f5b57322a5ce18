// Package convert runs the programs that users name for the types that termflow
// cannot read itself, above all OCR.
//
// A file's name and content are someone else's, so neither ever becomes part of a
// command: the content goes to standard input, and there is no shell. Commands
// come only from this process's flags. Topics hold just their hashes, which tell
// every process that a source needs a converter, and whether it has that one.
package convert

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"github.com/termflow/termflow/internal/platform/config"
)

// Image stands for all the types of picture that OCR programs read.
const Image = "image"

// OCR is the flag that reads scans, for messages.
const OCR = "--converter '" + Image + "=tesseract stdin stdout'"

// IsImage reports whether Image stands for a type.
func IsImage(fileType string) bool {
	return slices.Contains([]string{"png", "jpg", "tiff", "bmp", "gif", "webp", "jp2", "pbm", "pgm", "ppm"}, fileType)
}

// Options names this process's converters.
type Options struct {
	Converters config.Assignments `flag:"converter" placeholder:"TYPE=COMMAND" help:"Read files of a type with a program, which gets each on its standard input and prints its text. 'image=tesseract stdin stdout' reads pictures and scanned PDFs. Repeatable."`
}

// Converter is a program for one type.
type Converter struct {
	Type string

	// argv is nil if the source was loaded with a converter that this process lacks.
	argv []string
}

// Set holds converters by type.
type Set map[string]Converter

// Parse checks the flags, and that their programs exist.
func (o Options) Parse() (Set, error) {
	set := Set{}
	for _, assignment := range o.Converters {
		name, command, _ := strings.Cut(assignment, "=")
		fileType := normalType(name)
		if !typePattern.MatchString(fileType) || strings.TrimSpace(command) == "" {
			return nil, fmt.Errorf("--converter needs a file type, such as png or ps, then = and a command, as in %s", OCR)
		}
		argv, err := split(command)
		if err == nil {
			_, err = exec.LookPath(argv[0])
		}
		if notFound, ok := errors.AsType[*exec.Error](err); ok {
			err = fmt.Errorf("cannot run %q (%w); install it, or give its whole path", notFound.Name, notFound.Err)
		}
		if _, twice := set[fileType]; twice {
			err = errors.New("it is given twice; keep one")
		}
		if err != nil {
			return nil, fmt.Errorf("--converter for %s: %w", fileType, err)
		}
		set[fileType] = Converter{Type: fileType, argv: argv}
	}
	return set, nil
}

var typePattern = regexp.MustCompile(`^[a-z0-9_+-]{1,16}$`)

// normalType takes an extension or a media type.
func normalType(name string) string {
	name = strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(name)), "*"), ".")
	switch name {
	case "jpeg":
		return "jpg"
	case "tif":
		return "tiff"
	case "image/*":
		return Image
	}
	if known := mimetype.Lookup(name); known != nil {
		return strings.TrimPrefix(known.Extension(), ".")
	}
	return name
}

// word is a run of quoted and unquoted pieces.
var word = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|[^\s'"]+)+`)

var quoted = regexp.MustCompile(`'([^']*)'|"([^"]*)"`)

// split cuts a command at white space outside quotes. Nothing else is special, so
// what only a shell would understand is refused rather than passed on.
func split(command string) ([]string, error) {
	if strings.TrimSpace(word.ReplaceAllString(command, "")) != "" {
		return nil, errors.New("a quote is never closed")
	}
	argv := word.FindAllString(command, -1)
	for i, arg := range argv {
		if slices.Contains([]string{"|", "<", ">", "&&", ";", "2>/dev/null"}, arg) {
			return nil, fmt.Errorf("%s needs a shell, and there is none; put the steps in a script", arg)
		}
		if arg == "{}" {
			return nil, errors.New("the file's name is never passed; have the program read its standard input, as with - or stdin")
		}
		argv[i] = quoted.ReplaceAllString(arg, "$1$2")
	}
	return argv, nil
}

// For returns the converter for the first of these types that has one.
func (s Set) For(types ...string) (Converter, bool) {
	if len(s) == 0 {
		return Converter{}, false
	}
	for _, name := range types {
		if c, ok := s[normalType(name)]; ok {
			return c, true
		}
	}
	c, ok := s[Image]
	return c, ok && slices.ContainsFunc(types, IsImage)
}

// Hashes returns the form in which a source remembers the set.
func (s Set) Hashes() map[string]string {
	hashes := map[string]string{}
	for fileType, c := range s {
		hashes[fileType] = c.hash()
	}
	return hashes
}

func (c Converter) hash() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", c.argv))
	return fmt.Sprintf("%x", sum[:8])
}

// Matching returns the set that a source remembers. Those of its converters that
// are not in s fail with an *UnavailableError.
func (s Set) Matching(hashes map[string]string) Set {
	matching := Set{}
	for fileType, hash := range hashes {
		matching[fileType] = Converter{Type: fileType}
		if c, ok := s[fileType]; ok && c.hash() == hash {
			matching[fileType] = c
		}
	}
	return matching
}

// String names the program but not its arguments, which may hold a key.
func (c Converter) String() string {
	if c.argv == nil {
		return "the converter for " + c.Type
	}
	return fmt.Sprintf("the converter for %s (%s)", c.Type, c.argv[0])
}

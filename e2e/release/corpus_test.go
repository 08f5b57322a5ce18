package release_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
)

// None of these is a default, so an upgrade that forgets one shows.
const (
	reading = "--text-field text --id-field id --title-field title --time-field when"
	scoring = "--top 3 --tolerance 0"
)

// someFailed is the exit status of whatever loads the corpus, since a file in it is broken.
const someFailed = 3

// large makes a text that is offloaded, and quick to index.
func large(words string) string {
	return words + strings.Repeat(strings.Repeat(" ", 999)+"\n", 1100) + words
}

var firstFiles = map[string]string{
	"moby.txt":         "The white whale sank the ship. Whales and sailors share the sea, and the harpoon was lost.",
	"harbour.md":       "# The harbour\n\nShips drop anchor in the harbour, where the sailors mend their nets.",
	"rigging.md":       "The crew checks rope[mast][zebrafish].", // the release's Markdown reader loses the last word
	"sub/leucht.txt":   "Der Leuchtturm steht an der Küste, und die Schiffe sehen sein Licht in der Nacht.",
	"latin1.txt":       "Die Fischer k\xf6nnen \xfcber die Br\xfccke gehen, und die M\xf6wen fliegen \xfcber die gro\xdfe F\xe4hre.",
	"edited.txt":       "A gull follows the ship and the nets.",
	"deleted.txt":      "The kraken drags the ship and the whale under the sea.",
	"large.txt":        large("The almanac lists the tides of the sea for every ship."),
	"large-edited.txt": large("The ledger lists the cargo of the ship."),
	"broken.gz":        "\x1f\x8b\x08 and nothing more",
	"log.jsonl": `{"id":"1","title":"Monday","when":"2024-03-04","text":"A storm struck the ship at sea."}
{"id":"2","title":"Tuesday","when":"2024-03-05","text":"The storm tore the sail of the ship."}
{"id":"3","title":"Wednesday","when":"2024-03-06","text":"Calm after the storm, and a whale."}
`,
}

// everyOutcome has two files that are loaded, one that is skipped and one that fails.
var everyOutcome = map[string]string{
	"moby.txt": "The white whale.", "ship.txt": "The tall ship.", "art.png": "\x89PNG\r\n\x1a\n0000", "bad.txt.gz": "\x1f\x8b\x08 cut short",
}

const firstArticle = `{"title":"Pilots","text":"The pilot steers the ship past the reef."}`

var changedFiles = map[string]string{
	"edited.txt":       "An albatross follows the ship and the whale.",
	"deleted.txt":      "",
	"added.txt":        "The lighthouse guides the ship into the harbour.",
	"large-edited.txt": large("The ledger lists the barrels of the ship."),
	"log.jsonl": `{"id":"1","title":"Monday","when":"2024-03-04","text":"A storm struck the ship at sea."}
{"id":"2","title":"Tuesday","when":"2024-03-05","text":"The storm broke the mast of the ship."}
{"id":"4","title":"Thursday","when":"2024-03-07","text":"The ship sights land."}
`,
}

func lastFiles() map[string]string {
	files := maps.Clone(firstFiles)
	maps.Copy(files, changedFiles)
	maps.DeleteFunc(files, func(_, text string) bool { return text == "" })
	return files
}

const (
	firstMetadata   = "id,author,tags\nmoby.txt,Melville,\"sea, whale\"\nedited.txt,Coleridge,bird\nharbour.md,Anonymous,port\n"
	changedMetadata = "id,author,tags\nharbour.md,,\nadded.txt,Woolf,light\n"
)

func (s *site) importMetadata(table string) {
	s.t.Helper()
	must(s.t, os.WriteFile(filepath.Join(s.dir, "metadata.csv"), []byte(table), 0o644))
	s.expect(0, "metadata import metadata.csv --base $SOURCE --list-field tags")
}

// settle has the source scanned, and waits for the work.
func (s *site) settle() {
	s.t.Helper()
	if s.cluster {
		s.expect(0, "scan")
	} else {
		s.expect(someFailed, "scan")
	}
	s.expect(someFailed, "status --wait")
}

// fill makes the corpus, and leaves the site's servers running.
func (s *site) fill() {
	s.t.Helper()
	s.write(firstFiles)
	if s.cluster {
		s.produce("$INPUT", "article-1", firstArticle)
		s.produce("$INPUT", "article-2", "Smugglers hide the ship in a cove.")
		s.deploy()
		s.settle()
	} else {
		s.expect(someFailed, "run $SOURCE "+reading+" "+scoring)
	}
	s.importMetadata(firstMetadata)
	s.serve()
	s.produce("$PREFIX.metadata", "$SOURCE/dismissed.txt", "not JSON")
	s.settle()
	s.expect(0, "dead-letters dismiss")
	s.produce("$PREFIX.metadata", "$SOURCE/open.txt", "not JSON either")
	s.settle()
}

// change edits, adds and deletes something of every kind.
func (s *site) change() {
	s.t.Helper()
	s.write(changedFiles)
	if s.cluster {
		s.produce("$INPUT", "article-2", "")
		s.produce("$INPUT", "article-3", "Divers search the wreck of the ship.")
	}
	s.settle()
	s.importMetadata(changedMetadata)
	s.settle()
}

// recount loads the changed sources into an empty site, in one run.
func (s *site) recount() *site {
	s.t.Helper()
	fresh, line := s.another(s.version), "run $SOURCE "+reading+" "+scoring
	if s.cluster {
		line += " --input-topic $INPUT"
	}
	fresh.expect(someFailed, line)
	fresh.importMetadata(firstMetadata)
	fresh.importMetadata(changedMetadata)
	fresh.expect(someFailed, line)
	return fresh
}

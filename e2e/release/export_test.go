package release_test

import (
	"encoding/json"
	"strings"
	"testing"
)

type exportedDocument struct {
	Path, Title, Type, Language string
	Metadata                    struct{ Author string }
	Keywords                    []struct{ Word, Term string }
}

func TestTheReleasesCorpusIsExportedAsDocuments(t *testing.T) {
	t.Parallel()
	onBothSites(t, func(t *testing.T, cluster bool) {
		t.Helper()
		s := newSite(t, release(t), cluster)
		s.write(map[string]string{"tax/q3.md": "# Third quarter\n\nThe invoices are late, and the invoices are many.", "sea.txt": "The ship is late."})
		const run = "run $SOURCE --no-index --language en --export top-terms"
		s.expect(0, run)
		s.importMetadata("id,author,tags\ntax/q3.md,Accounts,\n")
		s.expect(0, run)

		s.version = today(t)
		s.expect(0, run+",documents")
		exported := map[string]*exportedDocument{}
		for line := range strings.Lines(s.expect(0, "cat document-keywords")) {
			var record struct {
				Key   string
				Value *exportedDocument
			}
			must(t, json.Unmarshal([]byte(line), &record))
			if exported[s.generalise(record.Key)] = record.Value; record.Value == nil {
				t.Fatalf("%s has a tombstone", record.Key)
			}
		}
		got := exported["$SOURCE/tax/q3.md"]
		if len(exported) != 2 || got.Path != "tax/q3.md" || got.Title != "Third quarter" || got.Type != "md" || got.Language != "en" ||
			got.Metadata.Author != "Accounts" || got.Keywords[0].Word != "invoices" || got.Keywords[0].Term != "invoic" {
			t.Errorf("of %d documents, one is %+v", len(exported), got)
		}
		if strings.Contains(s.expect(0, "cat top-terms"), `"value":null`) {
			t.Error("the upgrade has deleted a top term")
		}
	})
}

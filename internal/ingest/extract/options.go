package extract

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/termflow/termflow/internal/ingest/extract/charset"
	"github.com/termflow/termflow/internal/ingest/extract/rows"
	"github.com/termflow/termflow/internal/platform/config"
)

// Version rises whenever the same bytes and options start to give another
// result, which makes the loader read every object again.
const Version = 2

// Options says how objects become documents. A limit left at zero takes its
// default.
type Options struct {
	TextFields     []string `flag:"text-field" placeholder:"NAME" help:"read each row of a CSV, TSV, JSON Lines, spreadsheet or Parquet file as a document, with its text in these fields"`
	IDField        string   `flag:"id-field" help:"field that identifies a row; without it rows are numbered, so inserting one renames those after it"`
	TitleField     string   `flag:"title-field" help:"field that holds a row's title"`
	TimeField      string   `flag:"time-field" help:"field that holds a row's date or time"`
	MetadataFields []string `flag:"metadata-field" placeholder:"NAME" help:"field of a row, or of an input topic's record, to keep as metadata; '*' keeps all that no other flag names"`
	Encoding       string   `flag:"encoding" help:"encoding of text that is not Unicode and declares none, such as windows-1250; guessed when unset"`

	MaxObjectSize   config.Bytes  `flag:"max-object-size" default:"256MB" help:"largest object to read; a larger one fails"`
	MaxExpandedSize config.Bytes  `flag:"max-expanded-size" default:"512MB" help:"most data that one object may unpack to, all layers and parts together"`
	MaxNesting      int           `flag:"max-nesting" default:"4" help:"most layers of compression, containers and attachments around a text"`
	MaxExtractTime  time.Duration `flag:"max-extract-time" default:"2m" help:"longest time to spend parsing one object"`
}

// Digest is a short, stable name for everything that shapes the output. The
// limits are part of it, since they decide which objects fail.
func (o Options) Digest() string {
	o = o.withDefaults()
	settings := fmt.Appendf(nil, "%d %q %q %q %q %q %q %d %d %d %d", Version,
		o.TextFields, o.IDField, o.TitleField, o.TimeField, o.MetadataFields, o.Encoding,
		int64(o.MaxObjectSize), int64(o.MaxExpandedSize), o.MaxNesting, int64(o.MaxExtractTime))
	sum := sha256.Sum256(settings)
	return fmt.Sprintf("%x", sum[:6])
}

func (o Options) names() rows.Names {
	return rows.Names{Text: o.TextFields, ID: o.IDField, Title: o.TitleField, Time: o.TimeField, Metadata: o.MetadataFields}
}

func (o Options) withDefaults() Options {
	defaults := config.Defaults[Options]()
	o.MaxObjectSize = cmp.Or(o.MaxObjectSize, defaults.MaxObjectSize)
	o.MaxExpandedSize = cmp.Or(o.MaxExpandedSize, defaults.MaxExpandedSize)
	o.MaxNesting = cmp.Or(o.MaxNesting, defaults.MaxNesting)
	o.MaxExtractTime = cmp.Or(o.MaxExtractTime, defaults.MaxExtractTime)
	return o
}

// Validate reports a setting that cannot work.
func (o Options) Validate() error {
	if len(o.TextFields) == 0 && o.IDField+o.TitleField+o.TimeField != "" {
		return errors.New("--id-field, --title-field and --time-field describe the rows of a collection: add --text-field")
	}
	if o.MaxObjectSize < 0 || o.MaxExpandedSize < 0 || o.MaxNesting < 0 || o.MaxExtractTime < 0 {
		return errors.New("--max-object-size, --max-expanded-size, --max-nesting and --max-extract-time must be positive")
	}
	return CheckEncoding(o.Encoding)
}

// CheckEncoding reports a value of --encoding that names none.
func CheckEncoding(name string) error {
	if name != "" && charset.Lookup(name) == nil {
		return fmt.Errorf("--encoding: %q is not a known encoding: use a name such as windows-1252, koi8-r or shift_jis", name)
	}
	return nil
}

package find

import (
	"math"
	"time"

	"github.com/termflow/termflow/internal/search/fulltext"
)

// Node is a condition on a document, and gives those that meet it a score. Only Words and Bonus give more than 0.
type Node interface{ isNode() }

type (
	// All holds if every part does, and adds their scores. Without parts it holds for every document.
	All []Node
	// Any holds if some part does, and adds the scores of those that do.
	Any []Node
	// Not holds if its node does not.
	Not struct{ Node }
	// Optional always holds, and gives its node's score where that holds.
	Optional struct{ Node }
	// Bonus always holds, and gives BonusScore where its node holds.
	Bonus struct{ Node }

	// Words holds if a document has the clause. It scores by BM25 in each part, and joins those with Blend.
	Words struct {
		fulltext.Clause
		// Languages are those of the documents that are looked at. Stemming goes by the document's.
		Languages []string
		Parts     Parts
		Weight    float64
		// TitleWeight is that of the title against the text and the path.
		TitleWeight float64
	}

	// Has holds if a field has one of the values.
	Has struct {
		Field  Field
		Values []string
	}
	// Under holds if the id starts with one of the prefixes.
	Under []string
	// During holds if the document's time is Since or later and before Until, to the millisecond. Zero sets no bound.
	During struct{ Since, Until time.Time }
	// Scored holds if its node does for the document's entry in the keywords index.
	Scored struct{ Node }
	// Holds holds if the document's vector has the term, a word's or a phrase's. In an outdated epoch its text stands in.
	Holds struct{ Term string }
)

func (All) isNode()    {}
func (Any) isNode()    {}
func (Words) isNode()  {}
func (Has) isNode()    {}
func (Under) isNode()  {}
func (During) isNode() {}
func (Holds) isNode()  {}

// BonusScore lifts a document above those that BM25 alone ranks, whose scores stay far below it.
const BonusScore = 100

// Parts says where in a document words are looked for.
type Parts int

// The choices of parts.
const (
	Everywhere Parts = iota // text, title and path
	InTitle
	InText
)

// OtherParts is how much the parts count beside the best one, which counts whole. A title mostly repeats words of the text.
const OtherParts = 0.3

// NameLengthEffect is BM25's b for a title or a path, in place of the text's 0.75. A long title is little less about its words than a short one.
const NameLengthEffect = 0.3

// IDF is BM25's weight of a word that df of so many documents hold.
func IDF(documents, df float64) float64 { return math.Log(1 + (documents-df+0.5)/(df+0.5)) }

// Blend joins the weighted scores of a document's parts.
func Blend(best, sum float64) float64 { return best + OtherParts*(sum-best) }

// Field is something that Has can ask about.
type Field int

// The fields. Only the keywords index has the last two.
const (
	FieldID Field = iota
	FieldLanguage
	FieldType
	FieldFacet    // search.Header.FacetTerms
	FieldMetadata // search.Field.FilterTerm; only asked of an outdated index
	FieldKeyword
	FieldPhrase
)

func has(field Field, values ...string) Has { return Has{Field: field, Values: values} }

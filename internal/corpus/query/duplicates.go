package query

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/pipeline/topology"
	"github.com/termflow/termflow/internal/platform/display"
	"github.com/termflow/termflow/internal/ranking/duplicates"
	"github.com/termflow/termflow/internal/search"
)

// DefaultThreshold leaves a copy with a twentieth of its words changed as much room again.
const DefaultThreshold = 0.9

// readingCost is what is set aside for reading texts, before their number is known.
const readingCost = 96 << 20

// DuplicatesQuery asks for the groups of copies in a selection.
type DuplicatesQuery struct {
	search.Selection

	Threshold float64
	// Limit is the most groups to list, and MaxBytes the most that their ids and titles may take. 0 sets no bound.
	Limit, MaxBytes int
}

// Duplicates is the groups of copies and near-copies in a selection, largest first.
type Duplicates struct {
	Threshold float64 `json:"threshold"`
	// Documents counts those that were compared, and Copies those of them that are in a group but not its first.
	Documents int `json:"documents"`
	Copies    int `json:"copies"`
	// Total counts the groups, listed or not.
	Total  int              `json:"total"`
	Groups []DuplicateGroup `json:"groups"`
	Notes  []string         `json:"notes,omitempty"`
	// Stale is as in Themes.
	Stale bool `json:"stale,omitempty"`
}

// DuplicateGroup is a document and its copies.
type DuplicateGroup struct {
	IDs []string `json:"ids"`
	// Similarity is the lowest that any of the others has with the first.
	Similarity float64 `json:"similarity"`
	// Size is the number of IDs, unless MaxBytes has cut them short.
	Size int `json:"size"`
	// Title is the first's.
	Title string `json:"title"`
}

// ParseThreshold reads a share such as 0.9, 0,9 or 90%. An empty text gives the default.
func ParseThreshold(text string) (float64, error) {
	if isBlank(text) {
		return DefaultThreshold, nil
	}
	number, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	threshold, err := strconv.ParseFloat(strings.ReplaceAll(strings.TrimSpace(number), ",", "."), 64)
	if percent {
		threshold /= 100
	}
	if err == nil && threshold >= duplicates.MinThreshold && threshold <= 1 {
		return threshold, nil
	}
	return 0, search.BadQuery("the threshold is the share of words that copies have in common, from %v to 1, such as 0.9 or 90%%; %.40q is not that", duplicates.MinThreshold, text)
}

// Duplicates compares the bodies of the stored texts. It leaves asides out, or a site's menus
// would make its pages copies of each other, and none a copy of the same article as a PDF.
func (e *Explorer) Duplicates(ctx context.Context, q DuplicatesQuery, reserve Reserve) (answer Duplicates, err error) {
	if q.Limit < 0 {
		return answer, search.BadQuery("the limit must be a count, or 0 for all groups, not %d", q.Limit)
	}
	if err := e.CheckOpen(); err != nil {
		return answer, err
	}
	if err := reserve(ctx, readingCost); err != nil {
		return answer, err
	}
	var texts spooledTexts
	request := spooling{selection: q.Selection, topic: e.corpus.Pipeline.Topic(topology.Documents), step: "reading texts", convert: texts.encode}
	err = e.withSpool(ctx, request, func(s *spooled) error {
		texts.spooled = s
		if err := reserve(ctx, texts.cost()); err != nil {
			return err
		}
		groups, wordless, err := e.group(ctx, &texts, q.Threshold)
		if err != nil {
			return err
		}
		answer = Duplicates{Threshold: q.Threshold, Documents: len(s.ids) - wordless, Total: len(groups), Groups: []DuplicateGroup{}, Notes: s.notes}
		if wordless > 0 {
			answer.Notes = append(answer.Notes, fmt.Sprintf("Left out %s without words.", display.Plural(wordless, "document")))
		}
		for _, group := range groups {
			answer.Copies += len(group.Members) - 1
		}
		return answer.list(groups, &texts, q)
	})
	return answer, err
}

func (e *Explorer) group(ctx context.Context, texts *spooledTexts, threshold float64) (groups []duplicates.Group, wordless int, err error) {
	var finder duplicates.Finder
	passing := e.passing(ctx, "sketching")
	for number := range texts.ids {
		text, err := texts.text(number)
		if err := cmp.Or(err, passing(number, len(texts.ids))); err != nil {
			return nil, 0, err
		}
		if len(text) == 0 {
			wordless++
		}
		finder.Add(text)
	}
	groups, err = finder.Groups(threshold, duplicates.Source{Text: texts.text, Progress: e.passing(ctx, "comparing")})
	return groups, wordless, err
}

// list names the groups, as far as the query's bounds allow.
func (d *Duplicates) list(groups []duplicates.Group, texts *spooledTexts, q DuplicatesQuery) error {
	room := cmp.Or(q.MaxBytes, math.MaxInt)
	for _, group := range groups[:min(len(groups), cmp.Or(q.Limit, len(groups)))] {
		title, _, err := texts.read(group.Members[0])
		if err != nil {
			return err
		}
		named := DuplicateGroup{Similarity: group.Similarity, Size: len(group.Members), Title: string(title)}
		room -= len(title)
		for _, number := range group.Members {
			if room < 0 && len(named.IDs) > 1 {
				break
			}
			named.IDs = append(named.IDs, texts.ids[number])
			room -= len(texts.ids[number])
		}
		d.Groups = append(d.Groups, named)
		if room < 0 {
			d.Notes = append(d.Notes, fmt.Sprintf("The list ends after %s of ids; narrow the selection, or use `termflow duplicates`.", display.Bytes(q.MaxBytes)))
			break
		}
	}
	return nil
}

// spooledTexts keeps each document as its title's length, its title and its tokens.
type spooledTexts struct {
	*spooled

	mu      sync.Mutex
	longest int
}

// numberBytes is the size of that length, and of a token.
const numberBytes = 4

func (t *spooledTexts) encode(payload []byte) ([]byte, error) {
	document, text, err := record.DecodeDocument(payload)
	if err != nil {
		return nil, record.BadData(err)
	}
	title, tokens := document.GetDescription().GetTitle(), duplicates.Tokenize(record.Body(document, text))
	t.mu.Lock()
	t.longest = max(t.longest, len(tokens))
	t.mu.Unlock()
	value := append(binary.LittleEndian.AppendUint32(nil, uint32(len(title))), title...)
	return binary.Append(value, binary.LittleEndian, []uint32(tokens))
}

func (t *spooledTexts) read(number int) (title, tokens []byte, err error) {
	value, err := t.Get(t.ids[number])
	if err != nil {
		return nil, nil, err
	}
	end := numberBytes + binary.LittleEndian.Uint32(value)
	return value[numberBytes:end], value[end:], nil
}

func (t *spooledTexts) text(number int) (duplicates.Text, error) {
	_, encoded, err := t.read(number)
	if err != nil {
		return nil, err
	}
	tokens := make([]uint32, len(encoded)/numberBytes)
	_, err = binary.Decode(encoded, binary.LittleEndian, tokens)
	return tokens, err
}

// cost is the memory of the spool's keys and of grouping.
func (t *spooledTexts) cost() int64 {
	const perKey = 80
	cost := duplicates.Cost(len(t.ids), t.longest)
	for _, id := range t.ids {
		cost += int64(perKey + len(id))
	}
	return cost
}

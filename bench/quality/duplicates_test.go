package quality_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/termflow/termflow/bench/quality/measure"
	"github.com/termflow/termflow/internal/testkit/nearcopy"
)

const (
	mostCopies = 1200
	// A text of fewer words has no twentieth to change.
	fewestWords = 20
	// A look-alike is made of a text in which at least one word in figureEvery is a figure.
	figureEvery = 20
)

// hasNewsOrPapers picks short texts that share templates, and long ones.
func hasNewsOrPapers(s *set) bool {
	const paperBytes = 10_000
	return hasTopics(s) || measure.Mean(len(s.documents), func(i int) float64 { return float64(len(s.documents[i].Text)) }) > paperBytes
}

// planting is a set's own texts, followed by copies and look-alikes of some.
type planting struct {
	texts []string
	// origin gives the place of the set's text that each is or was copied from. A look-alike has its own place.
	origin []int
	own    int
	copies []int
}

func plantIn(s *set) *planting {
	p := &planting{own: len(s.documents)}
	for i, d := range s.documents {
		p.add(d.titledText(), i)
	}
	planter := nearcopy.New(p.texts)
	for i := 0; i < p.own; i += (p.own + mostCopies - 1) / mostCopies {
		text := p.texts[i]
		words := len(strings.Fields(text))
		if words < fewestWords {
			continue
		}
		p.copies = append(p.copies, len(p.texts))
		p.add(planter.Copy(text, nearcopy.Change(len(p.copies)%nearcopy.Changes)), i)
		if nearcopy.Figures(text)*figureEvery >= words {
			p.add(planter.Refigured(text), len(p.texts))
		}
	}
	return p
}

func (p *planting) add(text string, origin int) {
	p.texts, p.origin = append(p.texts, text), append(p.origin, origin)
}

// score returns the percentages of the copies that are paired with their originals, and of the pairs that are true.
// What was planted is known. Two of the set's own texts have no label, so difflib judges them.
func (p *planting) score(b *testing.B, pairs [][2]int) (found, correct float64) {
	b.Helper()
	paired, right, unlabelled := map[[2]int]bool{}, 0, [][2]string{}
	for _, pair := range pairs {
		paired[[2]int{min(pair[0], pair[1]), max(pair[0], pair[1])}] = true
		switch one, other := p.origin[pair[0]], p.origin[pair[1]]; {
		case one == other:
			right++
		case one < p.own && other < p.own:
			unlabelled = append(unlabelled, [2]string{p.texts[one], p.texts[other]})
		}
	}
	for _, same := range askPython[[]bool](b, "copies.py", unlabelled, "judge") {
		if same {
			right++
		}
	}
	fmt.Printf("%d pairs reported, %d of them judged by difflib, %d true\n", len(pairs), len(unlabelled), right)
	return 100 * measure.Mean(len(p.copies), func(i int) float64 {
		if paired[[2]int{p.origin[p.copies[i]], p.copies[i]}] {
			return 1
		}
		return 0
	}), 100 * float64(right) / float64(max(1, len(pairs)))
}

func measureDuplicates(b *testing.B, s *set) {
	b.Helper()
	p := plantIn(s)
	fmt.Printf("%s: %d documents, %d copies and %d look-alikes\n", s.name, p.own, len(p.copies), len(p.texts)-p.own-len(p.copies))
	documents := make([]document, len(p.texts))
	for i, text := range p.texts {
		documents[i] = document{ID: strconv.Itoa(i), Text: text}
	}
	const peer = "scikit-learn's cosine of all pairs"
	found := figure{measure: "Planted copies found", format: "%.1f%%", peer: peer}
	correct := figure{measure: "Reported pairs that are true", format: "%.1f%%", peer: peer}
	found.theirs, correct.theirs = p.score(b, askPython[[][2]int](b, "copies.py", p.texts, "find"))
	for _, server := range serveOnEach(b, writeDocuments(b, documents), len(documents)) {
		ourFound, ourCorrect := p.score(b, server.duplicatePairs(b))
		found.ours, correct.ours = append(found.ours, ourFound), append(correct.ours, ourCorrect)
	}
	record(s, found)
	record(s, correct)
}

// duplicatePairs returns every two documents that share a group.
func (s server) duplicatePairs(b *testing.B) (pairs [][2]int) {
	b.Helper()
	var answer struct{ Groups []struct{ IDs []string } }
	must(b, s.ask(b.Context(), "duplicates", nil, &answer))
	for _, group := range answer.Groups {
		var places []int
		for _, id := range group.IDs {
			place, err := strconv.Atoi(strings.TrimPrefix(id, s.idPrefix))
			must(b, err)
			for _, earlier := range places {
				pairs = append(pairs, [2]int{earlier, place})
			}
			places = append(places, place)
		}
	}
	return pairs
}

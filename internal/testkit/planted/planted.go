// Package planted makes texts whose topics are known.
package planted

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/termflow/termflow/pkg/nlp"
)

// Text is forty words. A third are its topic's, and the rest are common to all topics.
type Text struct {
	Topic int
	Words []string
}

func (t Text) String() string { return strings.Join(t.Words, " ") }

// Prefix starts each word of a topic.
func Prefix(topic int) string { return fmt.Sprintf("topic%dx", topic) }

// Texts returns so many texts of each topic, shuffled, and the same on every run.
func Texts(sizes ...int) []Text {
	const length, topicWords, commonWords = 40, 50, 1000
	random := rand.New(rand.NewPCG(1, uint64(len(sizes))))
	zipf := func(words float64) int { return int(math.Pow(words, random.Float64())) }
	var texts []Text
	for topic, size := range sizes {
		for range size {
			words := make([]string, length)
			for i := range words {
				if i%3 == 0 {
					words[i] = fmt.Sprint(Prefix(topic), zipf(topicWords))
				} else {
					words[i] = fmt.Sprint("common", zipf(commonWords))
				}
			}
			texts = append(texts, Text{topic, words})
		}
	}
	random.Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
	return texts
}

// Terms counts words, in order of first appearance.
func Terms(words []string) (terms []nlp.Term) {
	places := map[string]int{}
	for _, word := range words {
		if _, seen := places[word]; !seen {
			places[word], terms = len(terms), append(terms, nlp.Term{Term: word, Word: word})
		}
		terms[places[word]].Count++
	}
	return terms
}

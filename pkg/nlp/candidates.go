package nlp

import "math"

const (
	// A phrase has at most maxPhraseWords between spaces, not counting "of" and the like, and at most
	// maxPhraseTerms in all. A run of katakana is one word, and may have more bigrams.
	maxPhraseWords   = 4
	maxPhraseTerms   = 6
	maxKatakanaTerms = 12

	// maxCandidates bounds the memory that a text takes. Once there are so many, only those are counted.
	maxCandidates = 1 << nodeBits
	nodeBits      = 17
	// maxReusedCandidates is the most that are worth clearing for the next text instead of replacing.
	maxReusedCandidates = 1 << 14

	// openingWords is about the length of a title and an abstract.
	openingWords = 250
)

// phraseTrie counts every sequence of a text's words that could be a phrase, in a trie of terms.
type phraseTrie struct {
	nodes    []candidate      // the first stands for none
	children map[uint64]int32 // by parent and term, apart from each parent's first child
	terms    []termStats      // the first stands for none
	byTerm   []int32          // places in terms, by id

	position  int32 // how many words the text has had
	sentences int32
}

// termStats is how a term occurs, in any phrase.
type termStats struct {
	term         uint32
	node         int32
	count, first int32
	starts, ends int32 // how often it starts or ends a run
}

// candidate is a node of the trie. One that only leads to others, as "bank of" does, has no count.
type candidate struct {
	parent, stats, firstChild int32

	count, opening      int32    // all occurrences, and those among the openingWords
	first, last         int32    // positions
	starts, ends, fills int32    // occurrences that start a run, end one, or both
	cutsName            int32    // occurrences outside headings that are a piece of a name
	left, right         majority // for the neighbours within a run
	headings            int32
	firstSentence       uint8
	defined             bool // an acronym follows it in brackets, or it is that acronym
	shown               occurrence
}

// majority finds the value that most of a stream has, if any does (Boyer and Moore).
type majority struct {
	value uint32
	lead  int32
}

// add reports whether the value has just taken the lead.
func (v *majority) add(value uint32) bool {
	switch {
	case v.lead == 0:
		v.value, v.lead = value, 1
		return true
	case v.value == value:
		v.lead++
	default:
		v.lead--
	}
	return false
}

// setting ranks the places where a phrase can stand by how little they force its capitals.
type setting uint8

const (
	inCapitalLine setting = iota + 1
	inHeading
	atSentenceStart
	inRunningText
)

// sentenceView is a sentence whose runs are marked.
type sentenceView struct {
	text       []byte
	words      []sentenceWord
	setting    setting
	showsNames bool // by their capitals
}

func (c *phraseTrie) reset() {
	for _, t := range c.terms {
		c.byTerm[t.term] = 0
	}
	if len(c.nodes) > maxReusedCandidates {
		c.nodes, c.terms = nil, nil
	}
	if c.children == nil || len(c.children) > maxReusedCandidates/4 {
		c.children = map[uint64]int32{}
	}
	clear(c.children)
	if c.byTerm == nil {
		c.byTerm = make([]int32, 1)
	}
	c.nodes, c.terms = append(c.nodes[:0], candidate{}), append(c.terms[:0], termStats{})
	c.position, c.sentences = 0, 0
}

func (c *phraseTrie) add(s *sentenceView) {
	if c.position > math.MaxInt32-2*maxSentenceWords {
		return
	}
	for i := range s.words {
		if w := &s.words[i]; w.opens || w.continues {
			c.countTerm(w, c.position+int32(i))
		}
	}
	for i := range s.words {
		if s.words[i].opens {
			c.addFrom(s, i)
		}
	}
	c.position += int32(len(s.words))
	c.sentences++
}

func (c *phraseTrie) countTerm(w *sentenceWord, position int32) {
	if missing := int(w.term) + 1 - len(c.byTerm); missing > 0 {
		c.byTerm = append(c.byTerm, make([]int32, missing)...)
	}
	if c.byTerm[w.term] == 0 && len(c.terms) < maxCandidates {
		c.byTerm[w.term] = int32(len(c.terms))
		c.terms = append(c.terms, termStats{term: w.term, first: position})
	}
	w.stats = c.byTerm[w.term]
	t := &c.terms[w.stats]
	t.count++
	t.starts += oneIf(w.startsRun)
	t.ends += oneIf(w.endsRun)
}

func oneIf(condition bool) int32 {
	if condition {
		return 1
	}
	return 0
}

// addFrom counts the phrases that start with one word of a sentence.
func (c *phraseTrie) addFrom(s *sentenceView, first int) {
	var (
		node                 int32
		spelling             uint32
		words, links, filled int32
	)
	limit := maxPhraseTerms
	if s.words[first].gram && !s.words[first].closes {
		limit = maxKatakanaTerms
	}
	for last := first; last < min(first+limit, len(s.words)); last++ {
		w := &s.words[last]
		words += oneIf(last == first || w.gap != gapHyphen && w.gap != gapOverlap && !w.link)
		links += oneIf(last > first && (w.class == classOf && w.gap != gapHyphen || w.gap == gapElidedOf))
		if last > first && !w.continues || words > maxPhraseWords || links > 1 || w.stats == 0 {
			return
		}
		node = c.child(node, w.stats)
		if node == 0 {
			return
		}
		spelling = hashSpelling(spelling, s.text[w.start:w.end], last > first && w.gap == gapHyphen)
		filled += oneIf(w.class.isContent())
		if w.closes && filled > 0 {
			c.count(&c.nodes[node], s, first, last, spelling)
		}
	}
}

// hashSpelling tells the spellings of one phrase apart, which differ in their capitals, endings and hyphens.
// It does not use the words' ids, since a collision must not depend on what the lexicon has cached.
func hashSpelling(hash uint32, word []byte, hyphen bool) uint32 {
	const prime = 16777619
	return (hash ^ uint32(word[0]) ^ uint32(word[len(word)-1])<<8 ^ uint32(len(word))<<16 ^ uint32(oneIf(hyphen))<<31) * prime
}

// child returns the node that extends parent by a term, or 0 if it is new and there is no more room.
func (c *phraseTrie) child(parent, stats int32) int32 {
	direct := &c.nodes[parent].firstChild
	if parent == 0 {
		direct = &c.terms[stats].node
	}
	if *direct != 0 && (parent == 0 || c.nodes[*direct].stats == stats) {
		return *direct
	}
	key, node := uint64(parent)<<32|uint64(stats), int32(len(c.nodes))
	if *direct != 0 {
		if known := c.children[key]; known != 0 {
			return known
		}
	}
	switch {
	case node >= maxCandidates:
		return 0
	case *direct == 0:
		*direct = node
	default:
		c.children[key] = node
	}
	c.nodes = append(c.nodes, candidate{})
	c.nodes[node].parent, c.nodes[node].stats = parent, stats // Field by field, as in scanner.add.
	return node
}

func (c *phraseTrie) count(n *candidate, s *sentenceView, first, last int, spelling uint32) {
	n.last = c.position + int32(first)
	if n.count == 0 {
		n.first, n.firstSentence = n.last, uint8(min(c.sentences, math.MaxUint8))
	}
	starts, ends := s.words[first].startsRun, s.words[last].endsRun
	n.count++
	n.opening += oneIf(n.last < openingWords)
	n.starts += oneIf(starts)
	n.ends += oneIf(ends)
	n.fills += oneIf(starts && ends)
	if !starts {
		n.left.add(uint32(s.words[first-1].stats))
	}
	if !ends {
		n.right.add(uint32(s.words[last+1].stats))
	}
	n.defined = n.defined || isBracketedAcronym(s.words, last+1) || first == last && isBracketedAcronym(s.words, last)

	setting, hasCapitals := s.setting, s.words[first].shape == shapeCapital || s.words[last].shape == shapeCapital
	if setting < atSentenceStart {
		n.headings++
	} else {
		n.cutsName += oneIf(s.showsNames && hasCapitals && cutsName(s.words, first, last))
	}
	if setting == inRunningText && first == 0 && s.words[0].shape == shapeCapital {
		setting = atSentenceStart
	}
	if setting > n.shown.setting {
		n.shown.setting, n.shown.spelling = setting, majority{}
	}
	if setting == n.shown.setting && n.shown.spelling.add(spelling) {
		n.shown.describe(s.words, first, last)
	}
}

func isBracketedAcronym(words []sentenceWord, i int) bool {
	return i < len(words) && words[i].gap == gapOpening && words[i].shape >= shapeMixed
}

package duplicates

import (
	"cmp"
	"slices"
)

// MinThreshold is the lowest threshold at which sketches still find what reaches it.
const MinThreshold = 0.5

// Group is a text, its leader, and others that each reach the threshold with that very text.
// So a chain of small changes cannot join unlike texts.
type Group struct {
	// Members are numbers of texts: the leader's, and then the others' in order.
	Members []int
	// Similarity is the lowest that a member has with the leader.
	Similarity float64
}

// Finder groups texts, which it numbers from 0 as they are added. The same texts in
// the same order give the same groups. The zero value is ready for use.
type Finder struct {
	documents []document
	byHash    map[uint64]int
	added     int32
	aligner   aligner
}

// Cost estimates the most memory that a Finder takes for so many texts, of which the longest has so many tokens.
func Cost(texts, longest int) int64 {
	const perText, perShingle, perToken = 200, 16, 16
	return int64(texts)*int64(perText+perShingle*min(sketchSize, longest)) + int64(longest)*perToken
}

// Add keeps a sketch of a text. One without tokens joins no group.
func (f *Finder) Add(text Text) {
	number := f.added
	f.added++
	if len(text) == 0 {
		return
	}
	if f.byHash == nil {
		f.byHash = map[uint64]int{}
	}
	hash := text.hash()
	if same, seen := f.byHash[hash]; seen {
		f.documents[same].numbers = append(f.documents[same].numbers, number)
		return
	}
	f.byHash[hash] = len(f.documents)
	sketch := sketchOf(text)
	f.documents = append(f.documents, document{numbers: []int32{number}, tokens: len(text), sampled: len(sketch), sketch: sketch})
}

// Source gives the texts again, and hears how far the work is. An error from either function ends it.
type Source struct {
	Text     func(number int) (Text, error)
	Progress func(done, total int) error
}

// Groups returns the groups of two or more, largest first. It may be called once.
//
// Documents take turns, the most typical first. Each joins the most similar leader, or becomes one.
func (f *Finder) Groups(threshold float64, source Source) ([]Group, error) {
	x := newIndex(f.documents)
	groups := map[int32]*Group{}
	for done, number := range f.byTypicality() {
		if err := source.Progress(done, len(f.documents)); err != nil {
			return nil, err
		}
		d := &f.documents[number]
		leader, similarity, err := f.nearest(d, x.candidates(d, threshold), threshold, source)
		if err != nil {
			return nil, err
		}
		if similarity < threshold {
			x.addLeader(number)
			leader, similarity = number, 1
		}
		if leader != number || len(d.numbers) > 1 {
			f.join(groups, leader, number, similarity)
		}
	}
	return inOrder(groups), nil
}

func (f *Finder) byTypicality() []int32 {
	order := make([]int32, len(f.documents))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int {
		return cmp.Or(cmp.Compare(f.documents[b].typicality, f.documents[a].typicality), cmp.Compare(a, b))
	})
	return order
}

// nearest aligns a document with each candidate, and returns the most similar.
func (f *Finder) nearest(d *document, candidates []int32, threshold float64, source Source) (leader int32, best float64, err error) {
	if len(candidates) == 0 {
		return 0, 0, nil
	}
	text, err := source.Text(int(d.numbers[0]))
	if err != nil {
		return 0, 0, err
	}
	for _, candidate := range candidates {
		other, err := source.Text(int(f.documents[candidate].numbers[0]))
		if err != nil {
			return 0, 0, err
		}
		if similarity := f.aligner.similarity(other, text, threshold); similarity > best {
			leader, best = candidate, similarity
		}
	}
	return leader, best, nil
}

func (f *Finder) join(groups map[int32]*Group, leader, member int32, similarity float64) {
	group := groups[leader]
	if group == nil {
		group = &Group{Similarity: 1}
		group.add(f.documents[leader].numbers)
		groups[leader] = group
	}
	if member != leader {
		group.add(f.documents[member].numbers)
		group.Similarity = min(group.Similarity, similarity)
	}
}

func (g *Group) add(numbers []int32) {
	for _, number := range numbers {
		g.Members = append(g.Members, int(number))
	}
}

func inOrder(byLeader map[int32]*Group) []Group {
	groups := make([]Group, 0, len(byLeader))
	for _, group := range byLeader {
		slices.Sort(group.Members[1:])
		groups = append(groups, *group)
	}
	slices.SortFunc(groups, func(a, b Group) int {
		return cmp.Or(cmp.Compare(len(b.Members), len(a.Members)), cmp.Compare(b.Similarity, a.Similarity), cmp.Compare(a.Members[0], b.Members[0]))
	})
	return groups
}

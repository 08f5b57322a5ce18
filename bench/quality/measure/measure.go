// Package measure scores rankings against people's judgments. A ranking lists ids, best first.
package measure

import (
	"math"
	"slices"
)

// AveragePrecision is the mean, over all relevant documents, of the precision at
// each one's rank. One that is not among the first depth counts as 0.
func AveragePrecision(ranking, relevant []string, depth int) float64 {
	ranks, total := relevantRanks(ranking, relevant, depth)
	sum := 0.0
	for i, rank := range ranks {
		sum += float64(i+1) / float64(rank)
	}
	return sum / float64(max(total, 1))
}

// NDCG is the discounted gain of the first depth, as a share of the best possible.
// Every relevant document has a gain of 1.
func NDCG(ranking, relevant []string, depth int) float64 {
	ranks, total := relevantRanks(ranking, relevant, depth)
	var gain, ideal float64
	for _, rank := range ranks {
		gain += discount(rank)
	}
	for i := range min(total, depth) {
		ideal += discount(i + 1)
	}
	if ideal == 0 {
		return 0
	}
	return gain / ideal
}

func discount(rank int) float64 { return 1 / math.Log2(float64(rank+1)) }

// relevantRanks returns where the relevant documents first appear, counting from 1,
// and how many distinct ones there are to find.
func relevantRanks(ranking, relevant []string, depth int) (ranks []int, total int) {
	missing := map[string]bool{}
	for _, id := range relevant {
		missing[id] = true
	}
	total = len(missing)
	for i, id := range ranking[:min(len(ranking), depth)] {
		if missing[id] {
			ranks = append(ranks, i+1)
			delete(missing, id)
		}
	}
	return ranks, total
}

// SharedTopic is the share of a document's first depth neighbors that have a topic
// in common with it. A place that is empty, or holds the document itself, is a miss.
func SharedTopic(id string, neighbors []string, topics map[string][]string, depth int) float64 {
	isOwn := func(topic string) bool { return slices.Contains(topics[id], topic) }
	shared := 0
	for _, neighbor := range neighbors[:min(len(neighbors), depth)] {
		if neighbor != id && slices.ContainsFunc(topics[neighbor], isOwn) {
			shared++
		}
	}
	return float64(shared) / float64(depth)
}

// Mean averages a score over count questions.
func Mean(count int, score func(i int) float64) float64 {
	sum := 0.0
	for i := range count {
		sum += score(i)
	}
	return sum / float64(count)
}

// Package themes groups documents by what they are about, and names the groups.
//
// A Sample of the documents is weighed by TF-IDF, reduced to a few dimensions and grouped there.
// Each group's centroid among the terms is then a theme, to which any document can be assigned.
// Every random choice is seeded and every sum has a fixed order, so the same documents give the same themes.
package themes

import (
	"context"

	"github.com/termflow/termflow/internal/ranking/vector"
	"github.com/termflow/termflow/pkg/nlp"
)

const (
	// MaxCount is the most themes that may be asked for.
	MaxCount = 100

	// None is the theme of a document that has none of a model's terms.
	None = -1

	refinements = 3
)

// Theme describes a group by those of its documents that are in the sample.
type Theme struct {
	// Words are its distinctive words and phrases, and Examples its typical documents, both best first.
	Words    []string
	Examples []Document
	IDs      []string
}

// Model is the themes of a sample, in no useful order. Each has a document.
type Model struct {
	Themes []Theme

	space     space
	centroids [][]float64
}

// member is a document of the sample, with its cosine to its theme.
type member struct {
	*entry

	row    row
	cosine float64
}

// Fit finds count themes, or as many as suit the sample if count is 0. It finds fewer if too few documents differ.
func (s *Sample) Fit(ctx context.Context, count int) (*Model, error) {
	s.sort()
	dfs := frequencies(s.entries)
	m := &Model{space: newSpace(dfs, len(s.entries))}
	var members []member
	var rows []row
	for i := range s.entries {
		if r := m.space.row(vector.Unpack(s.entries[i].terms)); len(r.columns) > 0 {
			members, rows = append(members, member{entry: &s.entries[i], row: r}), append(rows, r)
		}
	}
	if len(rows) == 0 {
		return m, nil
	}
	groups, err := cluster(ctx, rows, len(m.space.idfs), count)
	if err != nil {
		return nil, err
	}
	themes := make([][]member, len(groups.sizes))
	for i, label := range groups.labels {
		themes[label] = append(themes[label], members[i])
	}
	for range refinements {
		themes = m.refine(themes)
	}
	for i, theme := range themes {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		m.Themes = append(m.Themes, Theme{Words: m.name(i, theme, dfs, len(members)), Examples: typical(theme), IDs: ids(theme)})
	}
	return m, nil
}

func cluster(ctx context.Context, rows []row, columns, count int) (partition, error) {
	points, err := reduce(ctx, rows, columns)
	if err == nil && count == 0 {
		count, err = chooseCount(ctx, points)
	}
	if err != nil {
		return partition{}, err
	}
	shorten(points, count)
	return group(ctx, points, count)
}

// refine is a step of k-means on whole vectors, which have the rare words that the reduction lost.
// It leaves every member where Assign would put it, and drops a theme that has lost them all.
func (m *Model) refine(themes [][]member) (refined [][]member) {
	m.centroids = nil
	centroids := matrix(len(themes), len(m.space.idfs))
	for i, theme := range themes {
		for _, d := range theme {
			d.row.addTo(centroids[i], 1)
		}
		normalize(centroids[i])
	}
	moved := make([][]member, len(themes))
	for _, theme := range themes {
		for _, d := range theme {
			to, cosine := nearest(centroids, d.row.dot)
			moved[to] = append(moved[to], member{d.entry, d.row, cosine})
		}
	}
	for i, theme := range moved {
		if len(theme) > 0 {
			refined, m.centroids = append(refined, theme), append(m.centroids, centroids[i])
		}
	}
	return refined
}

// Assign returns the place among Themes of the one that is nearest to a document, or None.
func (m *Model) Assign(terms []nlp.Term) int {
	theme, cosine := nearest(m.centroids, m.space.row(commonest(terms, documentTerms)).dot)
	if cosine <= 0 {
		return None
	}
	return theme
}

func ids(members []member) []string {
	all := make([]string, len(members))
	for i, d := range members {
		all[i] = d.ID
	}
	return all
}

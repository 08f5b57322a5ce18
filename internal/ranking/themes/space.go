package themes

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/termflow/termflow/pkg/nlp"
)

const (
	maxColumns = 30_000

	// loneWeight scales a term that one document holds. It links that to no other, and counts only if there is nothing else.
	loneWeight = 0.1

	dimensions = 64
	powerSteps = 5

	// negligible is a length or a distance that only rounding has left.
	negligible = 1e-9
)

// space has a column for each of a sample's commonest terms.
type space struct {
	columns map[string]int32
	idfs    []float64
}

func newSpace(dfs map[string]int32, documents int) space {
	var terms []nlp.Term
	for term, df := range dfs {
		if !isPhrase(term) {
			terms = append(terms, nlp.Term{Term: term, Count: int(df)})
		}
	}
	s := space{columns: map[string]int32{}}
	for column, term := range commonest(terms, maxColumns) {
		idf := math.Log(float64(documents+1) / float64(term.Count))
		if term.Count == 1 {
			idf *= loneWeight
		}
		s.columns[term.Term], s.idfs = int32(column), append(s.idfs, idf)
	}
	return s
}

// row is a document's TF-IDF vector, of length 1. It is empty if the space has none of its terms.
type row struct {
	columns []int32
	weights []float64
}

func (s space) row(terms []nlp.Term) row {
	r := row{make([]int32, 0, len(terms)), make([]float64, 0, len(terms))}
	for _, term := range terms {
		if column, known := s.columns[term.Term]; known {
			r.columns = append(r.columns, column)
			r.weights = append(r.weights, (1+math.Log(float64(term.Count)))*s.idfs[column])
		}
	}
	normalize(r.weights)
	return r
}

func (r row) dot(v []float64) (sum float64) {
	for i, column := range r.columns {
		sum += r.weights[i] * v[column]
	}
	return sum
}

func (r row) addTo(v []float64, factor float64) {
	for i, column := range r.columns {
		v[column] += factor * r.weights[i]
	}
}

// reduce projects the rows on their leading singular vectors, where documents are close if they use related words,
// and gives each the length 1. Cosines need only an orthonormal basis of that subspace, so the power
// iterations of a randomized SVD are enough. They also leave the strongest dimensions first.
func reduce(ctx context.Context, rows []row, columns int) ([][]float64, error) {
	random := rand.New(rand.NewPCG(0, 0))
	left := matrix(min(dimensions, len(rows)), len(rows))
	for _, u := range left {
		for i := range u {
			u[i] = random.NormFloat64()
		}
	}
	right := matrix(len(left), columns)
	for step := 1; step <= powerSteps; step++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		orthonormalize(left)
		for d, v := range right {
			clear(v)
			for i, r := range rows {
				r.addTo(v, left[d][i])
			}
		}
		if step == powerSteps {
			orthonormalize(right)
		}
		for d, u := range left {
			for i, r := range rows {
				u[i] = r.dot(right[d])
			}
		}
	}
	points := matrix(len(rows), len(left))
	for i, point := range points {
		for d := range point {
			point[d] = left[d][i]
		}
		normalize(point)
	}
	return points, nil
}

// shorten drops the weakest dimensions of a small sample, in which they hold what is peculiar to single documents.
// It keeps enough to tell count groups apart.
func shorten(points [][]float64, count int) {
	const fewest, documentsEach = 32, 16
	for i, point := range points {
		points[i] = point[:min(len(point), max(fewest, len(points)/documentsEach, count))]
		normalize(points[i])
	}
}

// orthonormalize is the Gram-Schmidt process. A vector that depends on those before it becomes zero.
func orthonormalize(vectors [][]float64) {
	for i, v := range vectors {
		normalize(v)
		for _, earlier := range vectors[:i] {
			add(v, earlier, -dot(v, earlier))
		}
		normalize(v)
	}
}

func matrix(rows, columns int) [][]float64 {
	m := make([][]float64, rows)
	for i := range m {
		m[i] = make([]float64, columns)
	}
	return m
}

// dot keeps four sums, which the processor adds side by side.
func dot(a, b []float64) float64 {
	var s0, s1, s2, s3 float64
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0 += a[0] * b[0]
		s1 += a[1] * b[1]
		s2 += a[2] * b[2]
		s3 += a[3] * b[3]
	}
	for i, x := range a {
		s0 += x * b[i]
	}
	return s0 + s1 + s2 + s3
}

func add(to, v []float64, factor float64) {
	for i, x := range v[:len(to)] {
		to[i] += factor * x
	}
}

func normalize(v []float64) {
	length := math.Sqrt(dot(v, v))
	if length < negligible {
		clear(v)
		return
	}
	for i := range v {
		v[i] /= length
	}
}

package web

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"

	"github.com/termflow/termflow/internal/corpus/query"
)

// keywordsAtOnce is how many keywords are encoded together. A text can have
// millions, whose JSON would take several times the memory that they do.
const keywordsAtOnce = 1000

// reply is an answer that is ready to be sent.
type reply struct {
	status int
	size   int64 // the memory that it holds

	// With many keywords, body is the JSON without them.
	body              []byte
	keywords, phrases []query.ExplainedKeyword
}

func newReply(status int, answer any) (reply, error) {
	r := reply{status: status}
	if many, ok := answer.(query.Explanation); ok && len(many.Keywords)+len(many.Phrases) > keywordsAtOnce {
		r.size, r.keywords, r.phrases = many.Size(), many.Keywords, many.Phrases
		many.Keywords, many.Phrases = []query.ExplainedKeyword{}, nil
		answer = many
	}
	body, err := json.Marshal(answer)
	if err != nil {
		return r, fmt.Errorf("cannot write the answer: %w", err)
	}
	body = append(body, '\n')
	r.body, r.size = body, r.size+int64(len(body))
	return r, nil
}

func (r reply) send(w http.ResponseWriter, body io.Writer) error {
	whole := len(r.keywords)+len(r.phrases) == 0
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	if whole {
		w.Header().Set("Content-Length", strconv.Itoa(len(r.body)))
	}
	w.WriteHeader(r.status)
	if whole {
		_, err := body.Write(r.body)
		return err
	}
	// The two lists are the answer's last fields.
	err := writeList(body, string(bytes.TrimSuffix(r.body, []byte("]}\n"))), r.keywords)
	if err == nil && len(r.phrases) > 0 {
		err = writeList(body, `],"phrases":[`, r.phrases)
	}
	if err == nil {
		_, err = io.WriteString(body, "]}\n")
	}
	return err
}

// writeList writes the opening and the list's elements.
func writeList(w io.Writer, opening string, list []query.ExplainedKeyword) error {
	if _, err := io.WriteString(w, opening); err != nil {
		return err
	}
	var encoded bytes.Buffer
	skip := 1 // the first has no comma before it
	for some := range slices.Chunk(list, keywordsAtOnce) {
		encoded.Reset()
		if err := json.NewEncoder(&encoded).Encode(some); err != nil {
			return err
		}
		elements := bytes.TrimSuffix(encoded.Bytes(), []byte("]\n"))
		elements[0] = ','
		if _, err := w.Write(elements[skip:]); err != nil {
			return err
		}
		skip = 0
	}
	return nil
}

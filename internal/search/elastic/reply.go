package elastic

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/search"
)

// replyOf is the answer to a search whose aggregations are an A.
type replyOf[A any] struct {
	ScrollID string `json:"_scroll_id"`
	TimedOut bool   `json:"timed_out"`
	Shards   struct {
		Total, Successful int
	} `json:"_shards"`
	Hits         hits
	Aggregations A
	Suggest      map[string][]struct {
		Options []struct {
			Text string
			Freq int64
		}
	}
}

type reply = replyOf[bucket]

// bucket is a set of documents and its aggregations, by the names that our requests give them.
type bucket struct {
	Key   string
	Count int64 `json:"doc_count"`

	Indices, Languages struct{ Buckets []bucket }

	Earliest, Latest struct{ Value *float64 }
	Sample           struct {
		Count int64 `json:"doc_count"`
		Terms struct{ Buckets []bucket }
	}
}

type hits struct {
	Total struct{ Value int64 }
	Hits  []hit
}

type hit struct {
	Index     string  `json:"_index"`
	EntryID   string  `json:"_id"`
	Version   int64   `json:"_version"`
	Score     float64 `json:"_score"`
	Source    source  `json:"_source"`
	Highlight map[string][]string
	Fields    struct {
		ID    []string
		Size  []int64
		Block []docValue `json:"blocks.data"`
	}
	InnerHits struct{ Blocks struct{ Hits hits } } `json:"inner_hits"`
}

// source is a stored entry of any index.
type source struct {
	search.Keywords

	Version      int64 // which the server keeps beside the source
	Deleted      bool
	Time         string `json:"time"` // a string, so that a damaged one does not fail the whole reply
	MetadataJSON string `json:"metadata_json"`
	Size         int64
	Pages        []int64
	Text         map[string]any
	Blocks       json.RawMessage
	Vector       json.RawMessage
	PhraseVector json.RawMessage `json:"phrase_vector"`
}

// sourceFields selects the header and more from an entry.
func sourceFields(more ...string) []string {
	return append(more, "id", "deleted", "title", "type", "language", "time", "revision", "metadata_json")
}

// decoded returns the header and whatever keywords the entry has.
func (s *source) decoded() *search.Keywords {
	k := s.Keywords
	k.Time, _ = time.Parse(time.RFC3339Nano, s.Time)             // absent means no time
	k.Metadata = append(json.RawMessage(nil), s.MetadataJSON...) // nil if there is none
	return &k
}

// text joins the passages. A field that someone has given another shape is
// returned as it is, so that verify reports the damage and does not stop at it.
func (s *source) text() string {
	stored := s.Text[textField(s.Language)]
	passages, ok := stored.([]any)
	if !ok {
		return fmt.Sprint(stored)
	}
	var text strings.Builder
	text.Grow(int(min(max(s.Size, 0), search.MaxRequestBytes)))
	for _, passage := range passages {
		fmt.Fprint(&text, passage)
	}
	return text.String()
}

// ids returns the document ids, if they were asked for as doc values.
func (h hits) ids() (ids []string) {
	for i := range h.Hits {
		ids = append(ids, h.Hits[i].Fields.ID...)
	}
	return ids
}

// checkShards refuses an answer to which some shard did not contribute.
func (r *replyOf[A]) checkShards() error {
	if r.TimedOut || r.Shards.Successful < r.Shards.Total {
		return fmt.Errorf("%w: only %d of %d shards answered in time", search.ErrUnavailable, r.Shards.Successful, r.Shards.Total)
	}
	return nil
}

// searchIn searches the active epoch's indices of the given kinds.
func (x *Index) searchIn(ctx context.Context, body object, kinds ...search.Kind) (*reply, error) {
	return searchFor[bucket](ctx, x, body, kinds...)
}

// searchFor is searchIn for aggregations that are an A.
func searchFor[A any](ctx context.Context, x *Index, body object, kinds ...search.Kind) (*replyOf[A], error) {
	var params url.Values
	if len(kinds) == 1 && kinds[0] == search.KindDocuments && body["size"] != 0 {
		// Or a text's rank would depend on its shard. With one shard it is free; with more it bypasses the request cache.
		params = url.Values{"search_type": {"dfs_query_then_fetch"}}
	}
	r := new(replyOf[A])
	if err := x.call(ctx, http.MethodPost, "/"+joinNames(kinds, ",", x.alias)+"/_search", params, body, r); err != nil {
		return nil, x.noIndexIfMissing(err)
	}
	return r, r.checkShards()
}

// fetch returns the live entries among the given _ids, by _id. It skips the
// query phase, which makes it the cheapest way to them.
func (x *Index) fetch(ctx context.Context, kind search.Kind, entryIDs []string) (map[string]*source, error) {
	found, err := x.fetchFrom(ctx, []search.Kind{kind}, entryIDs)
	return found[kind], err
}

// fetchFrom is fetch for several indices in one request.
func (x *Index) fetchFrom(ctx context.Context, kinds []search.Kind, entryIDs []string) (map[search.Kind]map[string]*source, error) {
	if len(entryIDs) == 0 {
		return nil, nil
	}
	var wanted []object
	found := map[search.Kind]map[string]*source{}
	for _, kind := range kinds {
		found[kind] = map[string]*source{}
		for _, id := range entryIDs {
			wanted = append(wanted, object{"_index": x.alias(kind), "_id": id})
		}
	}
	var reply struct {
		Docs []struct {
			EntryID string  `json:"_id"`
			Version int64   `json:"_version"`
			Source  *source `json:"_source"`
			Error   *struct{ Type, Reason string }
		}
	}
	// Not in real time, so that it sees what a search sees.
	params := url.Values{"realtime": {"false"}}
	if err := x.call(ctx, http.MethodPost, "/"+x.alias(kinds[0])+"/_mget", params, object{"docs": wanted}, &reply); err != nil {
		return nil, x.noIndexIfMissing(err)
	}
	for i, doc := range reply.Docs[:min(len(reply.Docs), len(wanted))] { // in the order asked
		switch {
		case doc.Error != nil && doc.Error.Type == "index_not_found_exception":
			return nil, x.noIndexIfMissing(&refusal{kind: doc.Error.Type})
		case doc.Error != nil:
			return nil, fmt.Errorf("%w: %s: %s", search.ErrUnavailable, doc.Error.Type, doc.Error.Reason)
		case doc.Source != nil && !doc.Source.Deleted: // an alias's filter does not apply here
			doc.Source.Version = doc.Version
			found[kinds[i/len(entryIDs)]][doc.EntryID] = doc.Source
		}
	}
	return found, nil
}

func (x *Index) noIndexIfMissing(err error) error {
	if refusalOf(err).indexMissing() {
		return fmt.Errorf("%s lacks one of the aliases %s: %w", x.options.Address(), joinNames(search.Kinds(), ", ", x.alias), search.ErrNoIndex)
	}
	return err
}

package elastic

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/termflow/termflow/internal/search"
)

// Revision returns a text that changes when searches begin to see a write, or another epoch. An
// engine shows a write only at its next refresh, which a reader has no right to force or to look up.
//
// Each write raises its entry's sequence number, so their count and sum tell what a search sees.
// Between refreshes the answer comes from the engine's request cache.
func (x *Index) Revision(ctx context.Context) (string, error) {
	body := object{"size": 0, "aggs": object{"indices": object{
		"terms": object{"field": "_index", "order": object{"_key": "asc"}},
		"aggs":  object{"writes": object{"sum": object{"field": "_seq_no"}}},
	}}}
	var r replyOf[struct {
		Indices struct {
			Buckets []struct {
				Key    string
				Count  int64 `json:"doc_count"`
				Writes struct{ Value float64 }
			}
		}
	}]
	params := url.Values{"ignore_unavailable": {"true"}} // there may be no epoch yet, or one without vectors
	if err := x.call(ctx, http.MethodPost, "/"+joinNames(search.Kinds(), ",", x.alias)+"/_search", params, body, &r); err != nil {
		return "", err
	}
	return fmt.Sprint(r.Shards.Total, r.Aggregations.Indices.Buckets), r.checkShards()
}

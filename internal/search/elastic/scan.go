package elastic

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/termflow/termflow/internal/platform/silence"
	"github.com/termflow/termflow/internal/search"
)

const (
	scanPage   = 200
	largeBytes = 256 << 10
	scrollLife = "5m"
	scrollPath = "/_search/scroll"
)

func larger(bytes int) object { return object{"range": object{"size": object{"gt": bytes}}} }

// Scan implements search.Index.
func (x *Index) Scan(ctx context.Context, epoch int, kind search.Kind, visit func(search.Entry) error) error {
	name := x.indexName(kind, epoch)
	if err := x.refresh(ctx, epoch, name); err != nil {
		return err
	}
	visitHit := func(h *hit) error {
		return visit(search.NewEntry(kind, h.Version, h.Source.decoded(), h.Source.checkedText(), h.Source.vector()))
	}
	// Large texts and vectors come one at a time, which bounds a page on both sides.
	err := x.scroll(ctx, name, object{"bool": object{"filter": live(), "must_not": larger(largeBytes)}}, scanPage, visitHit)
	if err == nil && kind != search.KindKeywords {
		err = x.scroll(ctx, name, object{"bool": object{"filter": []object{live(), larger(largeBytes)}}}, 1, visitHit)
	}
	return x.lostIfMissing(err, epoch)
}

func (x *Index) scroll(ctx context.Context, index string, query object, size int, visit func(*hit) error) (err error) {
	path, params := "/"+index+"/_search", url.Values{"scroll": {scrollLife}}
	body := object{"query": query, "size": size, "version": true, "sort": []string{"_doc"}}
	var scrollID string
	defer func() {
		if scrollID == "" || errors.Is(err, silence.ErrSilent) {
			return
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		// A scroll that is not cleared expires.
		_ = x.call(ctx, http.MethodDelete, scrollPath, nil, object{"scroll_id": []string{scrollID}}, nil)
	}()
	for {
		var page reply
		if err := x.call(ctx, http.MethodPost, path, params, body, &page); err != nil {
			return err
		}
		scrollID = page.ScrollID
		if err := page.checkShards(); err != nil || len(page.Hits.Hits) == 0 {
			return err
		}
		for i := range page.Hits.Hits {
			if err := visit(&page.Hits.Hits[i]); err != nil {
				return err
			}
		}
		path, params, body = scrollPath, nil, object{"scroll": scrollLife, "scroll_id": scrollID}
	}
}

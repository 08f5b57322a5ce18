package elastic

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/termflow/termflow/internal/search"
)

// adjustments are the changes that a cluster has asked for in an index's
// definition. They are learnt from its refusals, because reading its version or
// its settings takes a privilege that termflow does without.
type adjustments struct {
	// zones is the number that OpenSearch wants an index's copies to be a multiple of.
	zones int
	// noTamil is for Elasticsearch 7.17, whose Lucene lacks that stemmer.
	noTamil bool
}

var zoneRule = regexp.MustCompile(`multiple of total awareness attributes \[(\d+)\]`)

// zonesIn returns the number of zones that a refusal names, or 0.
func zonesIn(r refusal) int {
	m := zoneRule.FindStringSubmatch(r.message)
	if m == nil {
		return 0
	}
	return number(m[1])
}

// create makes one index unless it exists.
func (x *Index) create(ctx context.Context, kind search.Kind, epoch int, stamp search.Stamp) error {
	name := x.indexName(kind, epoch)
	var adjusted adjustments
	for {
		err := x.call(ctx, http.MethodPut, "/"+name, nil, x.definition(kind, epoch, stamp, adjusted), nil)
		switch r := refusalOf(err); {
		case err == nil, r.kind == "resource_already_exists_exception":
			return nil
		case adjusted.zones == 0 && zonesIn(r) > 0 && x.options.Replicas < 0:
			adjusted.zones = zonesIn(r)
		case !adjusted.noTamil && strings.Contains(r.message, "stemmer class specified: "+stemmers["ta"]):
			adjusted.noTamil = true
		default:
			return x.adminError("create the index "+name, err)
		}
	}
}

// adminError words a failure to create or change an index. A 400 or a 403 is final, and gets its fix.
func (x *Index) adminError(what string, err error) error {
	r := refusalOf(err)
	if r.status != http.StatusBadRequest && r.status != http.StatusForbidden {
		return fmt.Errorf("trying to %s: %w", what, err)
	}
	r.final = true
	r.message = fmt.Sprintf("%s refuses to %s (%d, %s); %s", x.options.Address(), what, r.status, strings.TrimRight(r.reason, "; "), x.fixFor(r))
	return &r
}

func (x *Index) fixFor(r refusal) string {
	says := func(words string) bool { return strings.Contains(r.reason, words) }
	switch zones := zonesIn(r); {
	case zones > 0:
		return fmt.Sprintf("set --elasticsearch-replicas to %d, for a copy in each of the %d zones", zones-1, zones)
	case says("shards open"):
		return "delete indices that are not needed, raise cluster.max_shards_per_node, or lower --elasticsearch-shards"
	case says("serverless"):
		return noServerless
	case r.kind == "invalid_alias_name_exception", r.kind == "invalid_index_name_exception":
		return "delete whatever has that name, or choose another --prefix"
	case strings.HasSuffix(r.kind, "block_exception"):
		return "lift the block"
	case r.status == http.StatusForbidden:
		return x.rightsHint()
	default:
		return fmt.Sprintf("check the --elasticsearch-shards and --elasticsearch-replicas given, and any index template that matches %s-*", x.prefix)
	}
}

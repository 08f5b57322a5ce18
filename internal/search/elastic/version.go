package elastic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/termflow/termflow/internal/search"
)

const noServerless = "termflow does not support the serverless offerings; use a hosted or self-managed cluster"

// Ping implements search.Index. It also refuses a server that termflow does not support.
func (x *Index) Ping(ctx context.Context) error {
	var reply struct {
		Tagline string
		Version struct {
			Number, Distribution string
			Flavor               string `json:"build_flavor"`
		}
	}
	err := x.call(ctx, http.MethodGet, "/", nil, nil, &reply)
	switch version := reply.Version; {
	case refusalOf(err).lacksPrivilege():
		// Signed in, with rights to our indices at most.
		_, err = x.Epochs(ctx)
		return err
	case errors.Is(err, search.ErrDenied), errors.Is(err, search.ErrUnavailable), ctx.Err() != nil:
		return err
	case err != nil || version.Number == "":
		return fmt.Errorf("%s does not answer like Elasticsearch or OpenSearch: check the scheme, port and path in --elasticsearch", x.options.Address())
	case version.Flavor == "serverless":
		return &refusal{final: true, message: x.options.Address() + " is Elastic Cloud Serverless: " + noServerless}
	case version.Distribution == "opensearch":
		return x.requireVersion("OpenSearch", version.Number, 2, 0)
	case strings.Contains(reply.Tagline, "OpenSearch"):
		return nil // in its compatibility mode, any release calls itself 7.10.2
	default:
		return x.requireVersion("Elasticsearch", version.Number, 7, 17)
	}
}

func (x *Index) requireVersion(product, number string, leastMajor, leastMinor int) error {
	var major, minor int
	if _, err := fmt.Sscanf(number, "%d.%d", &major, &minor); err != nil || cmp.Or(major-leastMajor, minor-leastMinor) >= 0 {
		return nil //nolint:nilerr // a version in an unknown style is not an old one
	}
	return &refusal{final: true, message: fmt.Sprintf("%s is %s %s, and termflow needs %s %d.%d or later; upgrade it",
		x.options.Address(), product, number, product, leastMajor, leastMinor)}
}

// requireCreatedVersion is the check of the version for a user who may not ask for it.
// A new index names the release that made it, as 7100299 for 7.10.2. The numbers
// of Elasticsearch 8 and 9 and of OpenSearch mean something else, but are higher.
func (x *Index) requireCreatedVersion(state indexState) error {
	id, err := strconv.Atoi(state.Settings.Index.Version.Created)
	if err != nil {
		return nil //nolint:nilerr // the server does not tell
	}
	return x.requireVersion("Elasticsearch", fmt.Sprintf("%d.%d.%d", id/1e6, id/1e4%100, id/100%100), 7, 17)
}

package s3

import (
	"encoding/xml"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"
)

// regions lets one client serve buckets in several regions.
//
// Given a region, minio uses it for every bucket. Given none, it keeps one for
// each, but asks for it with a call that policies seldom allow and some servers
// lack, and corrects it on only some of the errors that name the right one. So
// minio is given none, and this answers the call and rephrases the other errors.
type regions struct {
	next http.RoundTripper
	// first is the region that each bucket is tried in. Without it the server is asked.
	first string
}

func (t regions) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.first != "" && request.URL.Query().Has("location") {
		return answer(request, http.StatusOK, t.first)
	}
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	region := response.Header.Get("X-Amz-Bucket-Region")
	misdirected := []int{http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusBadRequest}
	if region == "" || !slices.Contains(misdirected, response.StatusCode) || isFor(request, region) {
		return response, nil
	}
	_ = response.Body.Close() // it is replaced
	return answer(request, http.StatusBadRequest, minio.ErrorResponse{Code: minio.InvalidRegion, Region: region})
}

// isFor goes by the signature or, for an anonymous request, by the host.
func isFor(request *http.Request, region string) bool {
	if signature := request.Header.Get("Authorization"); signature != "" {
		return strings.Contains(signature, "/"+region+"/")
	}
	return strings.Contains(request.URL.Host, "."+region+".")
}

func answer(request *http.Request, status int, body any) (*http.Response, error) {
	encoded, err := xml.Marshal(body)
	if err != nil {
		return nil, err
	}
	return &http.Response{
		StatusCode: status, Status: http.StatusText(status), Header: http.Header{}, Request: request,
		Body: io.NopCloser(strings.NewReader(string(encoded))),
	}, nil
}

package s3store

import (
	"bytes"
	"context"
	"crypto/md5" //nolint:gosec // S3 demands Content-MD5 on this request
	"crypto/sha256"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/termflow/termflow/pkg/largemsg"
)

const (
	day = 24 * time.Hour
	// transitionSizeHeader is a part of the configuration that AWS keeps outside its XML.
	transitionSizeHeader = "X-Amz-Transition-Default-Minimum-Object-Size"
	lifecycleAttempts    = 3
	maxLifecycleSize     = 16 << 20
)

// lifecycle keeps rules as the server's own XML. minio-go's type holds only one
// transition per rule, so writing it back would damage other people's rules.
type lifecycle struct {
	XMLName        xml.Name `xml:"LifecycleConfiguration"`
	Rules          []rule   `xml:"Rule"`
	transitionSize string
}

type rule struct {
	XML string `xml:",innerxml"`
}

func (r rule) describe() (id string, expiryDays int, enabled bool) {
	var fields struct {
		ID, Status string
		Days       int `xml:"Expiration>Days"`
	}
	if xml.Unmarshal([]byte("<Rule>"+r.XML+"</Rule>"), &fields) != nil {
		return "", 0, false
	}
	return fields.ID, fields.Days, fields.Status == "Enabled"
}

// ExpireAfter sets a lifecycle rule that removes a topic's objects after its
// records are gone, and keeps the bucket's other rules. The prefix comes from
// [largemsg.Codec.TopicPrefix]. Pass the topic's retention.ms and segment.ms:
// Kafka deletes whole segments, so a record can live for their sum. The rule
// adds a day to that. A negative retention, Kafka's "forever", removes the rule.
//
// Never use it for a compacted topic, whose records have no age limit. S3 can
// only replace all rules at once, so do not change a bucket's rules from two
// places at the same moment.
func (s *Store) ExpireAfter(ctx context.Context, prefix largemsg.Location, retention, segmentAge time.Duration) error {
	if prefix.Key == "" {
		return fmt.Errorf("%w: a rule without a prefix would expire all of bucket %q", largemsg.ErrConfig, prefix.Bucket)
	}
	days := 0
	if retention >= 0 {
		days = daysCovering(retention, max(segmentAge, 0)) + 1
	}
	if err := s.setExpiry(ctx, prefix, days); err != nil {
		return fmt.Errorf("set the lifecycle rule for s3://%s/%s: %w: %w", prefix.Bucket, prefix.Key, largemsg.ErrUnavailable, err)
	}
	return nil
}

// daysCovering rounds a + b up to days, in a way that cannot overflow.
func daysCovering(a, b time.Duration) int {
	return int(a/day + b/day + (a%day+b%day+day-1)/day)
}

// setExpiry reads its write back, to notice one that another writer replaced.
func (s *Store) setExpiry(ctx context.Context, prefix largemsg.Location, days int) error {
	digest := sha256.Sum256([]byte(prefix.Key)) // an id is shorter than a key may be
	ourID := fmt.Sprintf("largemsg-%x", digest[:8])
	isOurs := func(r rule) bool { id, _, _ := r.describe(); return id == ourID }
	isCurrent := func(r rule) bool { id, d, enabled := r.describe(); return id == ourID && d == days && enabled }

	for attempt := 0; ; attempt++ {
		config, err := s.getLifecycle(ctx, prefix.Bucket)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(config.Rules, isCurrent) || days == 0 && !slices.ContainsFunc(config.Rules, isOurs) {
			return nil
		}
		if attempt == lifecycleAttempts {
			return errors.New("the server accepted the change but does not show it; check the bucket's rules")
		}
		config.Rules = slices.DeleteFunc(config.Rules, isOurs)
		if days > 0 {
			config.Rules = append(config.Rules, expiryRule(ourID, prefix.Key, days))
		}
		if err := s.putLifecycle(ctx, prefix.Bucket, config); err != nil {
			return err
		}
		select { // rules take a moment to spread
		case <-time.After(time.Duration(attempt) * time.Second):
		case <-ctx.Done():
		}
	}
}

func expiryRule(id, prefix string, days int) rule {
	var escaped bytes.Buffer
	xml.Escape(&escaped, []byte(prefix))
	return rule{fmt.Sprintf("<ID>%s</ID><Filter><Prefix>%s</Prefix></Filter><Status>Enabled</Status>"+
		"<Expiration><Days>%d</Days></Expiration>"+
		"<NoncurrentVersionExpiration><NoncurrentDays>1</NoncurrentDays></NoncurrentVersionExpiration>"+
		"<AbortIncompleteMultipartUpload><DaysAfterInitiation>1</DaysAfterInitiation></AbortIncompleteMultipartUpload>",
		id, &escaped, days)}
}

func (s *Store) getLifecycle(ctx context.Context, bucket string) (lifecycle, error) {
	body, header, err := s.lifecycleRequest(ctx, http.MethodGet, bucket, nil, nil)
	if minio.ToErrorResponse(err).Code == "NoSuchLifecycleConfiguration" {
		return lifecycle{}, nil
	}
	if err != nil {
		return lifecycle{}, err
	}
	config := lifecycle{transitionSize: header.Get(transitionSizeHeader)}
	err = xml.Unmarshal(body, &config)
	return config, err
}

func (s *Store) putLifecycle(ctx context.Context, bucket string, config lifecycle) error {
	if len(config.Rules) == 0 {
		_, _, err := s.lifecycleRequest(ctx, http.MethodDelete, bucket, nil, nil)
		return err
	}
	body, err := xml.Marshal(config)
	if err != nil {
		return err
	}
	digest := md5.Sum(body) //nolint:gosec // see the import
	header := http.Header{"Content-Md5": {base64.StdEncoding.EncodeToString(digest[:])}}
	if config.transitionSize != "" {
		header.Set(transitionSizeHeader, config.transitionSize)
	}
	_, _, err = s.lifecycleRequest(ctx, http.MethodPut, bucket, header, body)
	return err
}

// lifecycleRequest sends raw XML with the client's signature and transport.
func (s *Store) lifecycleRequest(ctx context.Context, method, bucket string, header http.Header, body []byte) ([]byte, http.Header, error) {
	signed, err := s.client.PresignHeader(ctx, method, bucket, "", time.Minute, url.Values{"lifecycle": {""}}, header)
	if err != nil {
		return nil, nil, err
	}
	request, err := http.NewRequestWithContext(ctx, method, signed.String(), bytes.NewReader(body))
	if err != nil {
		return nil, nil, withoutURL(err)
	}
	maps.Copy(request.Header, header)
	response, err := s.client.CredContext().Client.Do(request)
	if err != nil {
		return nil, nil, withoutURL(err)
	}
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxLifecycleSize))
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return nil, nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		refusal := minio.ErrorResponse{StatusCode: response.StatusCode, Message: response.Status}
		_ = xml.Unmarshal(answer, &refusal) // the status will do if there is no XML
		return nil, nil, refusal
	}
	return answer, response.Header, nil
}

// withoutURL keeps the signature and session token out of messages.
func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

package source

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
)

// maxEnvelopes is more than the longest real chain: a batch, SQS, SNS, the event.
const maxEnvelopes = 8

var errNotNotification = errors.New("not a notification: send s3://BUCKET/KEY lines or S3 event JSON")

// ParseNotification returns the ids, without repeats, that a record from outside
// asks to be looked at: one location a line, or S3 event JSON in any of its
// envelopes. Test events and folder markers give none.
//
// What an event says happened is ignored. Events arrive late and out of order,
// so only the object itself can tell.
func ParseNotification(value []byte) (ids []string, err error) {
	n := notification{seen: map[string]bool{}}
	if err := n.parse(value, 0); err != nil {
		return nil, err
	}
	return n.ids, nil
}

type notification struct {
	ids  []string
	seen map[string]bool
}

// event holds the fields of every shape that is understood.
type event struct {
	Records []json.RawMessage // S3, MinIO, and batches from SNS or SQS
	S3      *eventObject      // one record
	Detail  *eventObject      // EventBridge
	SNS     json.RawMessage
	Message string // SNS
	Body    string // SQS
	Type    string
	Event   string
}

type eventObject struct {
	Bucket struct{ Name string }
	Object struct{ Key string }
}

func (n *notification) parse(value []byte, depth int) error {
	if depth > maxEnvelopes {
		return fmt.Errorf("the event is nested more than %d deep", maxEnvelopes)
	}
	value = bytes.TrimLeft(value, "\ufeff \t\r\n")
	if len(value) == 0 {
		return errNotNotification
	}
	if !strings.ContainsRune(`{["`, rune(value[0])) {
		return n.parseLines(string(value))
	}
	for decoder := json.NewDecoder(bytes.NewReader(value)); ; {
		var raw json.RawMessage
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("invalid S3 event JSON: %w", err)
		}
		if err := n.parseJSON(raw, depth); err != nil {
			return err
		}
	}
}

func (n *notification) parseJSON(raw json.RawMessage, depth int) error {
	var e event
	var into any = &e
	switch raw[0] {
	case '[':
		into = &e.Records
	case '"': // as Kafka Connect's JSON converter writes a string
		into = &e.Message
	}
	if err := json.Unmarshal(raw, into); err != nil {
		return fmt.Errorf("invalid S3 event JSON: %w", err)
	}
	switch {
	case e.Event == "s3:TestEvent", e.Type == "SubscriptionConfirmation", e.Type == "UnsubscribeConfirmation":
		return nil
	case e.Records != nil:
		for _, record := range e.Records {
			if err := n.parse(record, depth+1); err != nil {
				return err
			}
		}
		return nil
	case e.S3 != nil:
		return n.add(e.S3.Bucket.Name, formDecode(e.S3.Object.Key))
	case e.Detail != nil:
		// Whether these keys are encoded is not specified. Looking at a key
		// that does not exist is harmless, so both readings are given.
		if err := n.add(e.Detail.Bucket.Name, formDecode(e.Detail.Object.Key)); err != nil || len(e.Detail.Object.Key) > maxKeySize {
			return err
		}
		return n.add(e.Detail.Bucket.Name, e.Detail.Object.Key)
	case e.SNS != nil:
		return n.parse(e.SNS, depth+1)
	default:
		return n.parse([]byte(e.Message+e.Body), depth+1)
	}
}

// formDecode keeps a key that cannot have been encoded.
func formDecode(key string) string {
	if decoded, err := url.QueryUnescape(key); err == nil {
		return decoded
	}
	return key
}

func (n *notification) parseLines(text string) error {
	number := 0
	for line := range strings.Lines(text) {
		number++
		// Spaces at the end stay: a key may end in one.
		line = strings.TrimLeft(strings.TrimRight(line, "\r\n"), " \t")
		var err error
		if rest, isS3 := strings.CutPrefix(line, s3Scheme); isS3 {
			bucket, key, _ := strings.Cut(rest, "/")
			err = n.add(bucket, unescape(key))
		} else if _, isFile := parseID(line); isFile {
			n.addID(line)
		} else if line != "" {
			err = errNotNotification
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	return nil
}

func (n *notification) add(bucket, key string) error {
	if bucket == "" || key == "" {
		return errors.New("the bucket or the key is missing: name one object, or use termflow scan for a whole bucket")
	}
	if len(key) > maxKeySize {
		return fmt.Errorf("the key is longer than S3 allows (%d bytes)", maxKeySize)
	}
	if err := checkBucket(bucket); err != nil {
		return err
	}
	if isObjectKey(key) {
		n.addID(location{bucket, key}.id())
	}
	return nil
}

func (n *notification) addID(id string) {
	if !n.seen[id] {
		n.seen[id] = true
		n.ids = append(n.ids, id)
	}
}

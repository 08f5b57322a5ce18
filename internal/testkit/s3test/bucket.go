package s3test

import (
	"crypto/rand"
	"encoding/xml"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

type bucket struct {
	Bucket

	versions  map[string][]version // oldest first
	lifecycle []byte
}

type version struct {
	id, content string
	marker      bool
	modified    time.Time
}

func (b *bucket) add(key string, v version) {
	v.id, v.modified = rand.Text(), time.Now().UTC()
	if !b.Versioned {
		delete(b.versions, key)
	}
	if b.Versioned || !v.marker {
		b.versions[key] = append(b.versions[key], v)
	}
}

func (b *bucket) current(key string) (version, bool) {
	all := b.versions[key]
	if len(all) == 0 {
		return version{}, false
	}
	return all[len(all)-1], !all[len(all)-1].marker
}

func (b *bucket) keys(prefix string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(b.versions)), func(key string) bool { return !strings.HasPrefix(key, prefix) })
}

func (b *bucket) get(w http.ResponseWriter, r *http.Request, key string) {
	v, exists := b.current(key)
	if !exists {
		refuse(w, http.StatusNotFound, "NoSuchKey", "")
		return
	}
	w.Header().Set("ETag", `"`+v.id+`"`)
	http.ServeContent(w, r, key, v.modified, strings.NewReader(v.content))
}

func (b *bucket) list(w http.ResponseWriter, prefix string) {
	fmt.Fprint(w, "<ListBucketResult>")
	for _, key := range b.keys(prefix) {
		if v, exists := b.current(key); exists {
			fmt.Fprintf(w, `<Contents><Key>%s</Key><Size>%d</Size><ETag>"%s"</ETag><LastModified>%s</LastModified></Contents>`,
				escape(key), len(v.content), v.id, v.modified.Format(time.RFC3339))
		}
	}
	fmt.Fprint(w, "</ListBucketResult>")
}

func (b *bucket) listVersions(w http.ResponseWriter, prefix string) {
	fmt.Fprint(w, "<ListVersionsResult>")
	for _, key := range b.keys(prefix) {
		for _, v := range b.versions[key] {
			element := map[bool]string{false: "Version", true: "DeleteMarker"}[v.marker]
			fmt.Fprintf(w, "<%[1]s><Key>%s</Key><VersionId>%s</VersionId></%[1]s>", element, escape(key), v.id)
		}
	}
	fmt.Fprint(w, "</ListVersionsResult>")
}

// deleteAll allows or denies each object by itself, within an answer of 200.
func (b *bucket) deleteAll(w http.ResponseWriter, body []byte, allowed func(action, key string) bool) {
	var request struct {
		Objects []struct {
			Key     string
			Version string `xml:"VersionId"`
		} `xml:"Object"`
	}
	if xml.Unmarshal(body, &request) != nil {
		refuse(w, http.StatusBadRequest, "MalformedXML", "")
		return
	}
	fmt.Fprint(w, "<DeleteResult>")
	for _, object := range request.Objects {
		key := object.Key
		switch {
		case object.Version == "" && allowed("s3:DeleteObject", key):
			b.add(key, version{marker: true})
			fmt.Fprintf(w, "<Deleted><Key>%s</Key><DeleteMarker>%t</DeleteMarker></Deleted>", escape(key), b.Versioned)
		case object.Version != "" && allowed("s3:DeleteObjectVersion", key):
			b.versions[key] = slices.DeleteFunc(b.versions[key], func(v version) bool { return v.id == object.Version })
			fmt.Fprintf(w, "<Deleted><Key>%s</Key></Deleted>", escape(key))
		default:
			fmt.Fprintf(w, "<Error><Key>%s</Key><Code>AccessDenied</Code><Message>Access Denied</Message></Error>", escape(key))
		}
	}
	fmt.Fprint(w, "</DeleteResult>")
}

func (b *bucket) getLifecycle(w http.ResponseWriter) {
	if len(b.lifecycle) == 0 {
		refuse(w, http.StatusNotFound, "NoSuchLifecycleConfiguration", "")
		return
	}
	_, _ = w.Write(b.lifecycle)
}

func (b *bucket) setLifecycle(w http.ResponseWriter, rules []byte) {
	b.lifecycle = rules
	if len(rules) == 0 {
		w.WriteHeader(http.StatusNoContent)
	}
}

package search

import (
	"slices"
	"strconv"
	"strings"
)

// The facets that every document can have. Any other is a metadata name.
const (
	FacetType     = "type"
	FacetLanguage = "language"
	FacetFolder   = "folder"
	FacetTime     = "time"
	// FacetKeyword is what users call Query.Facets.
	FacetKeyword = "keyword"

	// MetadataPrefix tells a metadata name from those.
	MetadataPrefix = "metadata."
	// AllMetadata stands for the corpus's metadata names.
	AllMetadata = MetadataPrefix + "*"
)

// TimeLevels are the layouts of the time facet's values, in UTC, from the longest period down.
var TimeLevels = []string{"2006", "2006-01", "2006-01-02"}

// MaxFolderLevels is how deep the folder facet goes.
const MaxFolderLevels = 32

// FacetTerms lists the terms that a document is filtered and counted by, and its
// metadata names, all folded. Folders and periods lie within each other, so they have a term for each level:
//
//	type=pdf  language=en  metadata.author=ann marlowe
//	folder.1=s3://books/  folder.2=s3://books/sea/  time.1=2024  time.2=2024-03  time.3=2024-03-05
func (h *Header) FacetTerms(metadata []Field) (terms, names []string) {
	add := func(name, value string) {
		if value != "" {
			terms = append(terms, Field{Name: name, Value: value}.FilterTerm())
		}
	}
	add(FacetType, h.Type)
	add(FacetLanguage, h.Language)
	for i, folder := range folders(h.ID) {
		add(FacetLevel(FacetFolder, i+1), folder)
	}
	if h.Dated() {
		for i, layout := range TimeLevels {
			add(FacetLevel(FacetTime, i+1), h.Time.UTC().Format(layout))
		}
	}
	for _, field := range metadata {
		terms = append(terms, field.FacetTerm())
		if len(field.Name) <= maxFilterBytes {
			names = append(names, Fold(field.Name))
		}
	}
	slices.Sort(terms)
	slices.Sort(names)
	return slices.Compact(terms), slices.Compact(names)
}

// FacetTerm is the term by which a metadata value is filtered and counted.
func (f Field) FacetTerm() string {
	return Field{Name: MetadataPrefix + Fold(f.Name), Value: Fold(f.Value)}.FilterTerm()
}

// FacetLevel names one level of the folder or time facet, counted from 1.
func FacetLevel(facet string, level int) string { return facet + "." + strconv.Itoa(level) }

// FacetPrefix is what the terms of a facet's values start with.
func FacetPrefix(name string) string { return escapeName(name) + "=" }

// folders lists the folders that hold a document, outermost first, each with its slash.
// An archive and what is in it count as one file.
func folders(id string) []string {
	object, _, _ := strings.Cut(id, "#row=")
	start := 0
	if scheme := strings.Index(object, "://"); scheme >= 0 {
		start = scheme + len("://")
	}
	var list []string
	for i := start; i < len(object) && len(list) < MaxFolderLevels; i++ {
		if object[i] == '/' {
			list = append(list, object[:i+1])
		}
	}
	return list
}

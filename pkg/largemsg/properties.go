package largemsg

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/termflow/termflow/pkg/largemsg/internal/javaprops"
)

var javaIDGenerators = map[string]IDGenerator{
	"com.bakdata.kafka.RandomUUIDGenerator":   RandomUUID,
	"com.bakdata.kafka.Sha256HashIdGenerator": SHA256Hash,
	"com.bakdata.kafka.MurmurHashIdGenerator": MurmurHash,
}

// ConfigFromProperties reads the Java serde's large.message.* properties, and
// the s3backed.* ones of its version 1. Other properties are ignored, but an
// unknown name with one of those prefixes is an error. The caller sets the
// Store, which s3store.FromProperties makes from the same properties.
func ConfigFromProperties(properties map[string]string) (Config, error) {
	var cfg Config
	settings := javaprops.Select(properties)
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if want := cfg.setProperty(name, settings[name]); want != "" {
			return Config{}, errorf(ErrConfig, "%s%s %s", javaprops.Prefix, name, want)
		}
	}
	return cfg, nil
}

// setProperty returns what is wrong, without the value, which may be a secret
// under a misspelt name.
func (c *Config) setProperty(name, value string) (problem string) {
	ok := true
	switch name {
	case "base.path":
		c.BasePath = value
	case "max.byte.size":
		size, err := strconv.Atoi(value)
		c.Threshold = cmp.Or(size, OffloadAll)
		ok, problem = err == nil && size >= 0, "must be a number of bytes, 0 or more"
	case "id.generator":
		c.IDs, ok = javaIDGenerators[value]
		problem = "must be one of " + strings.Join(slices.Sorted(maps.Keys(javaIDGenerators)), ", ")
	case "use.headers":
		use, valid := javaprops.Bool(value)
		if use {
			c.Protocol = Headers
		}
		ok, problem = valid, "must be true or false"
	case "accept.no.headers":
		c.AcceptNoHeaders, ok = javaprops.Bool(value)
		problem = "must be true or false"
	case "compression.type":
		var err error
		c.Compression, err = ParseCompression(value)
		ok, problem = err == nil, "must be none, gzip, snappy, lz4 or zstd"
	case "key.serde", "value.serde", "converter":
		// These name Java classes; in Go, see Wrap.
	default:
		store, _, _ := strings.Cut(name, ".")
		ok, problem = store == "s3" || store == "abs" || store == "gs", "is not a known property; check its spelling"
	}
	if ok {
		return ""
	}
	return problem
}

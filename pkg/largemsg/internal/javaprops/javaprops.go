// Package javaprops picks the large-message settings out of Java properties.
package javaprops

import "strings"

const (
	// Prefix starts every setting since version 2.0.0 of the Java serde.
	Prefix = "large.message."

	oldPrefix = "s3backed."
)

// Select returns the settings by their current names, less [Prefix]. It
// translates the names of 1.x, over which the current ones win. As in Java,
// values are trimmed, and an empty one is no setting.
func Select(properties map[string]string) map[string]string {
	settings := map[string]string{}
	for _, prefix := range []string{oldPrefix, Prefix} {
		for name, value := range properties {
			name, ours := strings.CutPrefix(name, prefix)
			value = strings.TrimSpace(value)
			if !ours || value == "" {
				continue
			}
			if prefix == oldPrefix {
				name = currentName(name)
			}
			settings[name] = value
		}
	}
	return settings
}

func currentName(old string) string {
	switch old {
	case "base.path", "max.byte.size", "id.generator", "key.serde", "value.serde", "converter":
		return old
	default:
		return "s3." + old
	}
}

// Bool reads a boolean as Kafka does: true or false, in any case.
func Bool(value string) (result, ok bool) {
	result = strings.EqualFold(value, "true")
	return result, result || strings.EqualFold(value, "false")
}

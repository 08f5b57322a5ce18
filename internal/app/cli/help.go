package cli

import (
	"github.com/spf13/cobra"

	"github.com/termflow/termflow/internal/app/command"
)

// showCommonFlags chooses what each --help shows, so that it fits a screen.
func showCommonFlags(root *cobra.Command) {
	const (
		topics  = " data brokers prefix"
		indices = topics + " elasticsearch"
	)
	command.SetCommonFlags(root, map[string]string{
		"run":                  "format top phrases language watch include text-field id-field data brokers elasticsearch s3-endpoint",
		"search":               "format limit offset source keyword language metadata" + indices,
		"similar":              "format limit" + indices,
		"keywords":             "format top text language" + topics,
		"term":                 "format limit language" + indices,
		"trending":             "since until window format limit" + indices,
		"serve":                "listen token token-file allow-anonymous allowed-hosts" + indices,
		"scan":                 "format allow-empty" + topics + " s3-endpoint",
		"metadata import":      "id-field base list-field encoding format" + topics,
		"status":               "format wait timeout no-index" + indices,
		"verify":               "format repair timeout no-index" + indices + " s3-endpoint",
		"rebuild":              "analyzer language stop-words phrases numbers tf idf norm abandon" + indices,
		"dead-letters":         "format all" + topics,
		"dead-letters list":    "format all" + topics,
		"dead-letters show":    "format" + topics,
		"dead-letters retry":   "format" + topics,
		"dead-letters dismiss": topics,
		"cat":                  "format key limit" + topics,
		"gc":                   "format grace dry-run" + topics + " s3-endpoint",
		"doctor":               "format" + indices + " offload-path s3-endpoint schema-registry",
		"reset":                "format yes dry-run no-index" + indices,
	})
}

package settings

import (
	"slices"
	"strings"

	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/pkg/nlp"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

// normalLanguage spells a --language one way, so that instances which mean the
// same agree. A list keeps its order, since its first code is the fallback.
func normalLanguage(given string) string {
	given = strings.ToLower(strings.TrimSpace(given))
	if codes := nlp.SplitLanguages(given); len(codes) > 0 {
		return strings.Join(codes, ",")
	}
	return given
}

// Languages returns those of the wanted languages that an analysis allows, or else
// all that it lists. None means that any will do.
func Languages(a *pb.Analysis, wanted ...string) []string {
	listed := nlp.SplitLanguages(a.GetLanguage())
	allowed := slices.DeleteFunc(slices.Clone(wanted), func(code string) bool { return len(listed) > 0 && !slices.Contains(listed, code) })
	if len(allowed) == 0 {
		return listed
	}
	return allowed
}

// LanguageOf returns the language that a document counts as. The loader knows
// nothing of the analysis, and has chosen among all languages.
func LanguageOf(a *pb.Analysis, document *pb.Document, text []byte) string {
	description, listed := document.GetDescription(), Languages(a)
	switch detected := description.GetLanguage(); {
	case len(listed) == 0, slices.Contains(listed, detected) && !description.GetLanguageUnsure():
		return detected
	case len(listed) == 1:
		return listed[0]
	}
	language, _ := nlp.Detect(record.Body(document, text), listed...)
	return language
}

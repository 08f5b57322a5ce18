package tokenizer_test

import (
	"strings"
	"testing"

	"github.com/termflow/termflow/internal/pipeline/settings"
	"github.com/termflow/termflow/internal/platform/config"
	pb "github.com/termflow/termflow/proto/termflow/v1"
)

func TestAListLimitsTheLanguageAndSetsTheFallback(t *testing.T) {
	const english = "The bees are in the hive, and they will not come out of it. "
	const german = "Die Bienen sind in dem Stock, und sie kommen nicht heraus. "
	quoting := &pb.Span{Start: int64(len(english)), End: int64(len(english) + 9*len(german))}
	for name, c := range map[string]struct {
		flag, detected string
		unsure         bool
		text           string
		asides         []*pb.Span
		want           string
	}{
		"detected and listed":  {flag: "de,en", detected: "en", text: "Rechnungen", want: "en"},
		"unsure":               {flag: "de,en", detected: "en", unsure: true, text: "Kiwis 2024", want: "de"},
		"unsure, another list": {flag: "fr,de,en", detected: "en", unsure: true, text: "Kiwis 2024", want: "fr"},
		"not listed":           {flag: "en,de", detected: "nl", text: german, want: "de"},
		"by the body alone":    {flag: "de,en", detected: "nl", text: english + strings.Repeat(german, 9), asides: []*pb.Span{quoting}, want: "en"},
		"one language":         {flag: "de", detected: "en", text: english, want: "de"},
		"no list":              {flag: "auto", detected: "nl", unsure: true, text: german, want: "nl"},
	} {
		document := &pb.Document{Description: &pb.Description{Language: c.detected, LanguageUnsure: c.unsure}, Asides: c.asides}
		got := count(t, &pb.Analysis{Language: c.flag}, document, c.text)
		want := count(t, &pb.Analysis{Language: c.want}, &pb.Document{Asides: c.asides}, c.text)
		if language := got.GetDescription().GetLanguage(); language != c.want || got.GetTerms().GetTerms() != want.GetTerms().GetTerms() {
			t.Errorf("%s: got %s with the terms %q, want %s with %q", name, language, got.GetTerms().GetTerms(), c.want, want.GetTerms().GetTerms())
		}
	}
}

func TestALanguageIsStoredInOneSpelling(t *testing.T) {
	for given, want := range map[string]string{"DE, en,de,": "de,en", "en de": "en,de", " Auto ": "auto", "NONE": "none", "en": "en"} {
		options := config.Defaults[settings.AnalysisOptions]()
		options.Language = given
		if analysis, err := options.Analysis(); err != nil || analysis.GetLanguage() != want {
			t.Errorf("%q is stored as %q, want %q: %v", given, analysis.GetLanguage(), want, err)
		}
	}
}

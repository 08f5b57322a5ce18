package clitest

import (
	"fmt"
	"strings"
)

// PDF returns a page with some lines of ASCII.
func PDF(lines ...string) string { return PagedPDF(lines) }

// PagedPDF returns a page for each list of lines.
func PagedPDF(pages ...[]string) string {
	var kids, objects strings.Builder
	for i, lines := range pages {
		number, content := 3+2*i, "BT /F 12 Tf 14 TL 50 700 Td ("+strings.Join(lines, ") Tj T* (")+") Tj ET"
		fmt.Fprintf(&kids, "%d 0 R ", number)
		fmt.Fprintf(&objects, `%d 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents %d 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
%[2]d 0 obj <</Length %d>> stream
%s
endstream endobj
`, number, number+1, len(content), content)
	}
	return fmt.Sprintf(`%%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[%s]/Count %d>> endobj
%strailer <</Root 1 0 R>>
%%%%EOF`, &kids, len(pages), &objects)
}

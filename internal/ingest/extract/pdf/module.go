package pdf

import _ "unsafe" // for linkname

// module is PDFium as go-pdfium embeds it. The library takes another module, such as a metered
// one, but does not export its own, and a copy here could differ from the version that it calls.
//
//go:linkname module github.com/klippa-app/go-pdfium/internal/pdfium_wasm.Module
var module []byte

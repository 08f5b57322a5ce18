package pdf

import (
	"cmp"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

// notes returns the values of a page's form fields and the text of its comments.
func (d *document) notes(page requests.Page) ([]string, error) {
	counted, err := d.engine.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: page})
	if err != nil {
		return nil, err
	}
	var notes []string
	for i := range counted.Count {
		opened, err := d.engine.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: page, Index: i})
		if err != nil {
			continue // a null that an editor has left; an engine that is lost fails at the next page
		}
		if note := d.note(opened.Annotation); strings.TrimSpace(note) != "" {
			if err := d.spend(len(note)); err != nil {
				return nil, err
			}
			notes = append(notes, note)
		}
		if _, err := d.engine.FPDFPage_CloseAnnot(&requests.FPDFPage_CloseAnnot{Annotation: opened.Annotation}); err != nil {
			return nil, err
		}
	}
	return notes, nil
}

// note returns an annotation's text. The library reports a missing entry as an error,
// so here errors mean no text; that of a lost engine comes again when the annotation is closed.
func (d *document) note(annotation references.FPDF_ANNOTATION) string {
	kind, err := d.engine.FPDFAnnot_GetSubtype(&requests.FPDFAnnot_GetSubtype{Annotation: annotation})
	if err != nil {
		return ""
	}
	switch kind.Subtype {
	case enums.FPDF_ANNOT_SUBTYPE_LINK, enums.FPDF_ANNOT_SUBTYPE_POPUP: // a popup repeats its comment
		return ""
	case enums.FPDF_ANNOT_SUBTYPE_WIDGET:
		return d.fieldValue(annotation)
	default:
		return d.entry(annotation, "Contents")
	}
}

func (d *document) entry(annotation references.FPDF_ANNOTATION, key string) string {
	got, err := d.engine.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: annotation, Key: key})
	if err != nil {
		return ""
	}
	return got.Value
}

// fieldValue returns what was typed into a field or chosen in it, unless it is a password.
func (d *document) fieldValue(widget references.FPDF_ANNOTATION) string {
	if err := d.loadForm(); err != nil {
		return ""
	}
	kind, err := d.engine.FPDFAnnot_GetFormFieldType(&requests.FPDFAnnot_GetFormFieldType{FormHandle: d.form, Annotation: widget})
	if err != nil {
		return ""
	}
	var chosen string
	switch kind.FormFieldType {
	case enums.FPDF_FORMFIELD_TYPE_COMBOBOX, enums.FPDF_FORMFIELD_TYPE_LISTBOX:
		chosen = d.chosenLabels(widget)
	case enums.FPDF_FORMFIELD_TYPE_TEXTFIELD:
		flags, err := d.engine.FPDFAnnot_GetFormFieldFlags(&requests.FPDFAnnot_GetFormFieldFlags{FormHandle: d.form, Annotation: widget})
		if err != nil || flags.Flags&passwordFlag != 0 {
			return ""
		}
	default:
		return d.strayValue(widget)
	}
	got, err := d.engine.FPDFAnnot_GetFormFieldValue(&requests.FPDFAnnot_GetFormFieldValue{FormHandle: d.form, Annotation: widget})
	if err != nil {
		return chosen
	}
	return cmp.Or(chosen, got.FormFieldValue)
}

const passwordFlag = 1 << 13

// strayValue reads a field that the form does not list, as happens when files are merged.
func (d *document) strayValue(widget references.FPDF_ANNOTATION) string {
	if kind := d.entry(widget, "FT"); kind != "Tx" && kind != "Ch" {
		return ""
	}
	flags, err := d.engine.FPDFAnnot_GetNumberValue(&requests.FPDFAnnot_GetNumberValue{Annotation: widget, Key: "Ff"})
	if err == nil && int(flags.Value)&passwordFlag != 0 {
		return ""
	}
	return d.entry(widget, "V")
}

// chosenLabels returns the chosen options as they are shown, since their values may be mere codes.
func (d *document) chosenLabels(widget references.FPDF_ANNOTATION) string {
	options, err := d.engine.FPDFAnnot_GetOptionCount(&requests.FPDFAnnot_GetOptionCount{FormHandle: d.form, Annotation: widget})
	if err != nil {
		return ""
	}
	var labels []string
	for i := range options.OptionCount {
		option, err := d.engine.FPDFAnnot_IsOptionSelected(&requests.FPDFAnnot_IsOptionSelected{FormHandle: d.form, Annotation: widget, Index: i})
		if err != nil || !option.IsOptionSelected {
			continue
		}
		if label, err := d.engine.FPDFAnnot_GetOptionLabel(&requests.FPDFAnnot_GetOptionLabel{FormHandle: d.form, Annotation: widget, Index: i}); err == nil {
			labels = append(labels, label.OptionLabel)
		}
	}
	return strings.Join(labels, ", ")
}

// loadForm reads the tree of fields, from which a widget inherits its value.
func (d *document) loadForm() error {
	if d.form != "" {
		return nil
	}
	// The library insists on a viewer's callbacks. Nothing here is shown or run, so none is called.
	viewer := structs.FPDF_FORMFILLINFO{
		FFI_Invalidate:         func(references.FPDF_PAGE, float64, float64, float64, float64) {},
		FFI_SetCursor:          func(enums.FXCT) {},
		FFI_SetTimer:           func(int, func(int)) int { return 0 },
		FFI_KillTimer:          func(int) {},
		FFI_GetLocalTime:       func() structs.FPDF_SYSTEMTIME { return structs.FPDF_SYSTEMTIME{} },
		FFI_GetPage:            func(references.FPDF_DOCUMENT, int) *references.FPDF_PAGE { return nil },
		FFI_GetRotation:        func(references.FPDF_PAGE) enums.FPDF_PAGE_ROTATION { return 0 },
		FFI_ExecuteNamedAction: func(string) {},
	}
	loaded, err := d.engine.FPDFDOC_InitFormFillEnvironment(&requests.FPDFDOC_InitFormFillEnvironment{Document: d.ref, FormFillInfo: viewer})
	if err != nil {
		return err
	}
	d.form = loaded.FormHandle
	return nil
}

// closeForm must not be left to the instance: the library holds on to one whose form is open.
func (d *document) closeForm() {
	if d.form != "" {
		_, _ = d.engine.FPDFDOC_ExitFormFillEnvironment(&requests.FPDFDOC_ExitFormFillEnvironment{FormHandle: d.form}) // the text is read by now
	}
}

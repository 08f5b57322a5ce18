package content

// Workbook is a spreadsheet. It becomes one document, or a collection of its rows.
type Workbook struct {
	Properties

	Sheets []Sheet
}

// Sheet holds only the rows and cells that have a value, in order.
type Sheet struct {
	Name string
	Rows []Row
	// Rest is its text outside the cells: text boxes, charts, comments and headers.
	Rest Content
}

// Row is a row of a sheet. Numbers start at 1.
type Row struct {
	Number int
	Cells  []Cell
}

// Cell is a value as text: see FormatNumber. Columns start at 0.
type Cell struct {
	Column int
	Text   string
}

// Content returns the workbook as one document, with a page for each sheet. Cells
// can share a string, so the text may be far larger than the file: spend accounts for it.
func (w *Workbook) Content(spend func(n int64) error) (Content, error) {
	var size int64
	for _, sheet := range w.Sheets {
		for _, row := range sheet.Rows {
			for _, cell := range row.Cells {
				size += int64(len(cell.Text)) + 1
			}
		}
	}
	if err := spend(size); err != nil {
		return Content{}, err
	}
	out := Builder{text: make([]byte, 0, size)}
	for _, sheet := range w.Sheets {
		out.NewPage()
		out.AppendAside(Content{Text: []byte(sheet.Name)}) // most are "Sheet1"
		for _, row := range sheet.Rows {
			for _, cell := range row.Cells {
				out.WriteVerbatim([]byte(cell.Text))
				out.Tab()
			}
			out.Break()
		}
		out.Append(sheet.Rest)
	}
	return out.Content(w.Properties), nil
}

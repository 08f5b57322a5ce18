package legacy

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"fmt"
	"io"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/ole"
)

// The records that make up a presentation.
const (
	rtDocument         = 1000
	rtSlidePersistAtom = 1011
	rtObjectList       = 1033
	rtObjectAtom       = 4035
	rtEmbeddedObject   = 4044
	rtSlideList        = 4080
	rtUserEditAtom     = 4085
	rtPersistDirectory = 6002
)

// presentation is a PowerPoint file. Each save may append the records that have
// changed, such as slides, and a directory of them. Their older versions stay behind.
type presentation struct {
	source

	main    block
	offsets map[int]int // of the live records, by persist id
	unread  int         // bytes of main, which no honest file needs twice

	slides         []*slide
	masters, notes map[int]*slide // by slide id, until they are written
	objects        map[int]int    // persist ids by object id, likewise

	out         content.Builder
	title       string
	hasPictures bool
}

// slide is an entry in the list of slides, of masters or of notes.
type slide struct {
	id, persistID int
	outline       []textBody // the text of its placeholders, which is kept in the list
}

func readPPT(s source) (content.Content, error) {
	p := &presentation{source: s, offsets: map[int]int{}}
	if dual := s.Storage.Storage("PP97_DUALSTORAGE"); dual != nil { // saved for PowerPoint 95 too
		p.Storage = dual
	} else if s.Has("PP40") || s.Has("Header") {
		return content.Content{}, fmt.Errorf("a presentation from before PowerPoint 97 %w", content.ErrUnsupported)
	}
	document, err := p.readDirectories()
	if err != nil {
		return content.Content{}, err
	}
	p.readLists(document)
	for i, slide := range p.slides {
		p.out.NewPage()
		if err := p.writeSlide(slide, i == 0); err != nil {
			return content.Content{}, err
		}
		if i == 0 {
			p.writeFooters(document)
		}
	}
	if len(p.out.Bytes()) == 0 && p.hasPictures {
		return content.Content{}, content.ErrNoText
	}
	properties := s.summary.Properties
	properties.Title = cmp.Or(properties.Title, p.title)
	return p.out.Content(properties), nil
}

// readDirectories follows the saves from the last to the first, and returns the live document record.
func (p *presentation) readDirectories() (node, error) {
	const sizeIfEncrypted = 32
	offset, err := p.lastEdit()
	if err != nil {
		return node{}, err
	}
	last := nodeAt(p.main, offset)
	if last.kind == rtUserEditAtom && len(last.block) >= sizeIfEncrypted {
		return node{}, content.ErrEncrypted
	}
	for offset != 0 {
		edit, err := p.take(offset)
		if err != nil {
			return node{}, err
		}
		directory, err := p.take(edit.u32(12))
		if err != nil {
			return node{}, err
		}
		if edit.kind != rtUserEditAtom || directory.kind != rtPersistDirectory {
			return node{}, content.Damaged("its list of saves is broken")
		}
		p.addDirectory(directory.block)
		offset = edit.u32(8)
	}
	document, err := p.live(last.u32(16))
	if err == nil && document.kind != rtDocument {
		err = content.Damaged("it has no list of slides")
	}
	return document, err
}

// lastEdit returns the offset of the last save. An embedded presentation may lack the stream that states it.
func (p *presentation) lastEdit() (offset int, err error) {
	if p.main, err = p.stream("PowerPoint Document"); err != nil {
		return 0, err
	}
	p.unread = len(p.main)
	user, err := p.Read("Current User")
	if offset = block(user).u32(16); err != nil || nodeAt(p.main, offset).kind == rtUserEditAtom {
		return offset, err
	}
	at := 0
	for record := range (node{block: p.main}).children() {
		if record.kind == rtUserEditAtom {
			offset = at
		}
		at += record.size()
	}
	return offset, nil
}

// addDirectory reads runs of offsets, each after its first id and its length. Later saves have won already.
func (p *presentation) addDirectory(rest block) {
	for len(rest) > 0 {
		id, offsets := rest.u32(0)&0xFFFFF, rest.cut(4, rest.u32(0)>>20*4)
		for i := range len(offsets) / 4 {
			if _, newer := p.offsets[id+i]; !newer {
				p.offsets[id+i] = offsets.u32(4 * i)
			}
		}
		rest = rest.from(4 + len(offsets))
	}
}

// take returns the record at an offset. It fails before a loop or an overlap can multiply the work.
func (p *presentation) take(offset int) (node, error) {
	record := nodeAt(p.main, offset)
	if len(p.main.from(offset)) < nodeHeaderSize {
		return node{}, content.Damaged("it is cut short")
	}
	p.unread -= record.size()
	if p.unread < 0 {
		return node{}, content.Damaged("its records loop or overlap")
	}
	return record, p.host.Check()
}

// live returns an empty node for an unknown id.
func (p *presentation) live(persistID int) (node, error) {
	offset, ok := p.offsets[persistID]
	if !ok {
		return node{}, nil
	}
	return p.take(offset)
}

func (p *presentation) readLists(document node) {
	const ofSlides, ofMasters, ofNotes = 0, 1, 2
	p.masters, p.notes, p.objects = map[int]*slide{}, map[int]*slide{}, map[int]int{}
	for list := range document.all(rtSlideList) {
		s := &slide{}
		for record := range list.children() {
			if record.kind != rtSlidePersistAtom {
				s.outline = addText(s.outline, record)
				continue
			}
			s = &slide{id: record.u32(12), persistID: record.u32(0)}
			switch list.instance {
			case ofSlides:
				p.slides = append(p.slides, s)
			case ofMasters:
				p.masters[s.id] = s
			case ofNotes:
				p.notes[s.id] = s
			}
		}
	}
	for object := range document.child(rtObjectList).all(rtEmbeddedObject) {
		atom := object.child(rtObjectAtom)
		p.objects[atom.u32(8)] = atom.u32(16)
	}
}

func (p *presentation) writeObject(id int) error {
	persistID, ok := p.objects[id]
	if !ok {
		return nil
	}
	delete(p.objects, id)
	record, err := p.live(persistID)
	if err != nil || len(record.block) == 0 {
		return p.loseObject(err)
	}
	data := record.block
	if record.instance == 1 {
		if data, err = p.inflate(record.from(4), record.u32(0)); err != nil {
			return p.loseObject(err)
		}
	}
	storage, err := ole.Open(data, p.host)
	if err != nil {
		return p.loseObject(err)
	}
	return p.appendObject(&p.out, storage)
}

// inflate stops at the stated size, as PowerPoint often leaves out the end of the compressed stream.
func (p *presentation) inflate(packed block, size int) ([]byte, error) {
	const bestRatio = 1032
	reader, err := zlib.NewReader(bytes.NewReader(packed))
	if err != nil || size < 0 || size/bestRatio > len(packed) {
		return nil, content.Damaged("it cannot be unpacked")
	}
	if err := p.host.Spend(int64(size)); err != nil {
		return nil, err
	}
	data, _ := io.ReadAll(io.LimitReader(reader, int64(size)))
	if len(data) < size {
		return nil, content.Damaged("it cannot be unpacked")
	}
	return data, nil
}

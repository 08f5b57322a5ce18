package mail

import (
	"encoding/binary"
	"errors"

	"github.com/termflow/termflow/internal/ingest/extract/content"
	"github.com/termflow/termflow/internal/ingest/extract/rtf"
)

var le = binary.LittleEndian

// lzfuPrelude is in the dictionary before the first byte ([MS-OXRTFCP]).
const lzfuPrelude = `{\rtf1\ansi\mac\deff0\deftab720{\fonttbl;}{\f0\fnil \froman \fswiss \fmodern \fscript \fdecor ` +
	`MS Sans SerifSymbolArialTimes New RomanCourier{\colortbl\red0\green0\blue0` + "\r\n" + `\par \pard\plain\f0\fs20\b\i\u\tab\tx`

// rtfBody reads a body in compressed RTF.
func (r *reader) rtfBody(compressed []byte) (body, error) {
	if len(compressed) == 0 {
		return body{}, nil
	}
	source, err := decompress(compressed, r.host)
	if err != nil {
		return faulty(err)
	}
	host := &bodyHost{Host: r.host}
	text, err := rtf.Read(source, host)
	if errors.Is(err, content.ErrNoText) {
		r.hasFiles = true
		return body{}, nil
	}
	if err != nil {
		return faulty(err)
	}
	return body{Content: text, faults: host.faults}, nil
}

// bodyHost holds back the losses of a body that may not be chosen.
type bodyHost struct {
	content.Host

	faults []error
}

func (h *bodyHost) Lose(_ string, cause error) { h.faults = append(h.faults, cause) }

// faulty makes damage a fault of the body. Any other error stops the work.
func faulty(err error) (body, error) {
	if isDamage(err) {
		return body{faults: []error{err}}, nil
	}
	return body{}, err
}

func isDamage(err error) bool {
	var damage *content.DamageError
	return errors.As(err, &damage)
}

// decompress stops at the stated size, which it believes only as far as the data could reach.
func decompress(data []byte, host content.Host) ([]byte, error) {
	const headerSize, window, mostGrowth = 16, 4096, 8
	if len(data) >= headerSize && string(data[8:12]) == "MELA" { // not compressed
		return data[headerSize:], nil
	}
	if len(data) < headerSize || string(data[8:12]) != "LZFu" {
		return nil, content.Damaged("its RTF is compressed in an unknown way")
	}
	size := int(min(int64(le.Uint32(data[4:])), mostGrowth*int64(len(data))))
	if err := host.Spend(int64(size)); err != nil {
		return nil, err
	}
	var dictionary [window]byte
	at := copy(dictionary[:], lzfuPrelude)
	out := make([]byte, 0, size)
	put := func(b byte) {
		if len(out) < size {
			out = append(out, b)
		}
		dictionary[at], at = b, (at+1)%window
	}
	// Each bit of a control byte says whether a literal or a reference follows.
	for data = data[headerSize:]; len(data) > 0 && len(out) < size; {
		if err := host.Check(); err != nil {
			return nil, err
		}
		control := data[0]
		data = data[1:]
		for bit := 0; bit < 8 && len(data) > 0; bit++ {
			if control>>bit&1 == 0 {
				put(data[0])
				data = data[1:]
				continue
			}
			if len(data) < 2 {
				return out, nil
			}
			from, length := int(data[0])<<4|int(data[1])>>4, int(data[1]&0xF)+2
			if from == at { // marks the end
				return out, nil
			}
			for i := range length {
				put(dictionary[(from+i)%window])
			}
			data = data[2:]
		}
	}
	return out, nil
}

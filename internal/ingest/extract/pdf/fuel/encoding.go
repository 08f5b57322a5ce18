package fuel

import (
	"encoding/binary"
	"fmt"
	"io"
)

// These codes are from https://webassembly.github.io/spec/core/binary.
const (
	typeNone     = 0x40
	typeFunction = 0x60
	typeI32      = 0x7f

	opBlock        = 0x02
	opLoop         = 0x03
	opIf           = 0x04
	opThrow        = 0x08
	opEnd          = 0x0b
	opBr           = 0x0c
	opBrIf         = 0x0d
	opBrTable      = 0x0e
	opCall         = 0x10
	opCallIndirect = 0x11
	opTypedSelect  = 0x1c
	opTryTable     = 0x1f
	opLocalGet     = 0x20
	opGlobalGet    = 0x23
	opGlobalSet    = 0x24
	opTableSet     = 0x26
	opFirstLoad    = 0x28
	opLastStore    = 0x3e
	opMemorySize   = 0x3f
	opI32Const     = 0x41
	opI64Const     = 0x42
	opF32Const     = 0x43
	opF64Const     = 0x44
	opFirstNumeric = 0x45
	opI32LtS       = 0x48
	opI32Sub       = 0x6b
	opI32ShrU      = 0x76
	opLastNumeric  = 0xc4
	opRefNull      = 0xd0
	opRefFunc      = 0xd2
	opBulk         = 0xfc
	opVector       = 0xfd

	bulkMemoryCopy = 10
	bulkMemoryFill = 11
)

func indexed(op byte, index uint64) []byte { return binary.AppendUvarint([]byte{op}, index) }

// constant pushes a number. The encoding is signed, so the last byte's top digit must be 0.
func constant(n uint64) []byte {
	code := indexed(opI32Const, n)
	if last := len(code) - 1; code[last]&0x40 != 0 {
		code = append(code[:last], code[last]|0x80, 0)
	}
	return code
}

func movesMemory(instruction []byte) bool {
	if instruction[0] != opBulk {
		return false
	}
	op, _ := binary.Uvarint(instruction[1:])
	return op == bulkMemoryCopy || op == bulkMemoryFill
}

// reader keeps its first error, and has nothing more after it.
type reader struct {
	rest []byte
	err  error
}

func (r *reader) more() bool { return len(r.rest) > 0 }

func (r *reader) fail(err error) {
	if r.err == nil {
		r.rest, r.err = nil, err
	}
}

func (r *reader) take(n uint64) (taken []byte) {
	if n > uint64(len(r.rest)) {
		r.fail(io.ErrUnexpectedEOF)
		return nil
	}
	taken, r.rest = r.rest[:n], r.rest[n:]
	return taken
}

func (r *reader) byte() byte {
	if taken := r.take(1); taken != nil {
		return taken[0]
	}
	return 0
}

// number reads LEB128. It passes over a signed one too, whose value it gets wrong.
func (r *reader) number() (n uint64) {
	for shift := 0; ; shift += 7 {
		b := r.byte()
		n |= uint64(b&0x7f) << shift
		if b < 0x80 {
			return n
		}
	}
}

func (r *reader) skipNumbers(count uint64) {
	for ; count > 0 && r.err == nil; count-- {
		r.number()
	}
}

func (r *reader) sized() []byte { return r.take(r.number()) }

// locals returns the declarations that a function starts with.
func (r *reader) locals() []byte {
	from := r.rest
	r.skipNumbers(2 * r.number())
	return from[:len(from)-len(r.rest)]
}

// instruction returns an opcode with its immediates. It knows WebAssembly 2 and exception handling.
func (r *reader) instruction() []byte {
	from := r.rest
	switch op := r.byte(); {
	case op >= opLocalGet && op <= opTableSet, op >= opMemorySize && op <= opI64Const, op >= opBlock && op <= opIf,
		op == opBr, op == opBrIf, op == opCall, op == opThrow, op == opRefNull, op == opRefFunc:
		r.number()
	case op >= opFirstNumeric && op <= opLastNumeric, isBare(op):
	case op >= opFirstLoad && op <= opLastStore, op == opCallIndirect:
		r.skipNumbers(2)
	case op == opF32Const:
		r.take(4)
	case op == opF64Const:
		r.take(8)
	case op == opBrTable:
		r.skipNumbers(r.number() + 1)
	case op == opTypedSelect:
		r.skipNumbers(r.number())
	case op == opTryTable:
		r.skipCatches()
	case op == opBulk:
		r.skipBulk()
	case op == opVector:
		r.skipVector()
	default:
		r.fail(fmt.Errorf("unknown opcode %#x", op))
	}
	return from[:len(from)-len(r.rest)]
}

// isBare is for the instructions without immediates, other than the numeric ones.
func isBare(op byte) bool {
	const unreachable, nop, orElse, throwRef, ret, drop, choose, isNull = 0x00, 0x01, 0x05, 0x0a, 0x0f, 0x1a, 0x1b, 0xd1
	switch op {
	case unreachable, nop, orElse, throwRef, opEnd, ret, drop, choose, isNull:
		return true
	}
	return false
}

func (r *reader) skipCatches() {
	const catchAll = 2 // from which a clause has no tag
	r.number()         // the block's type
	for count := r.number(); count > 0 && r.err == nil; count-- {
		if kind := r.byte(); kind < catchAll {
			r.number()
		}
		r.number()
	}
}

func (r *reader) skipBulk() {
	const memoryInit, tableInit, tableCopy = 8, 12, 14
	switch op := r.number(); {
	case op == memoryInit, op == bulkMemoryCopy, op == tableInit, op == tableCopy:
		r.skipNumbers(2)
	case op > memoryInit:
		r.number()
	}
}

func (r *reader) skipVector() {
	const store, constant, shuffle, firstLane, lastLane, firstLoadLane, lastStoreLane, load64Zero = 11, 12, 13, 21, 34, 84, 91, 93
	op := r.number()
	if op <= store || op >= firstLoadLane && op <= load64Zero {
		r.skipNumbers(2)
	}
	switch {
	case op == constant, op == shuffle:
		r.take(16)
	case op >= firstLane && op <= lastLane, op >= firstLoadLane && op <= lastStoreLane:
		r.take(1)
	}
}

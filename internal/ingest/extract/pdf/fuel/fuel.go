// Package fuel makes a WebAssembly module stop when its caller's context ends, at little cost.
//
// Go cannot preempt compiled WebAssembly, so code that never leaves it outlasts any
// time limit and stalls the garbage collector. wazero's own remedy leaves it on every
// turn of every loop, which takes longer than the work. A metered module counts
// those turns, and the bytes that it copies, and leaves only when its fuel is spent.
package fuel

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	// tank is the fuel between two checks, which is about a tenth of a millisecond. A turn of a loop costs one.
	tank = 1 << 14
	// bytesPerUnitLog2 prices copying and filling memory, where one instruction can move a gigabyte.
	bytesPerUnitLog2 = 6

	headerSize = 8

	typeSection     = 1
	importSection   = 2
	functionSection = 3
	globalSection   = 6
	codeSection     = 10
)

// Meter returns the metered module, and the context in which to compile it.
func Meter(ctx context.Context, module []byte) (context.Context, []byte, error) {
	sections, err := split(module)
	if err != nil {
		return nil, nil, fmt.Errorf("meter a WebAssembly module: %w", err)
	}
	m := meter{}
	metered := slices.Clone(module[:headerSize])
	for _, s := range sections {
		body, err := m.rewrite(s)
		if err != nil {
			return nil, nil, fmt.Errorf("meter section %d of a WebAssembly module: %w", s.id, err)
		}
		metered = appendSized(append(metered, s.id), body)
	}
	return experimental.WithFunctionListenerFactory(ctx, listenTo(m.refuel)), metered, nil
}

// listenTo checks the context in one function. Unlike an import, a listener moves no function's index.
func listenTo(function uint64) experimental.FunctionListenerFactoryFunc {
	return func(definition api.FunctionDefinition) experimental.FunctionListener {
		if uint64(definition.Index()) != function || definition.GoFunction() != nil {
			return nil
		}
		return experimental.FunctionListenerFunc(func(ctx context.Context, _ api.Module, _ api.FunctionDefinition, _ []uint64, _ experimental.StackIterator) {
			if err := ctx.Err(); err != nil {
				panic(err) // which wazero returns from the call
			}
		})
	}
}

type section struct {
	id   byte
	body []byte
}

func split(module []byte) (sections []section, err error) {
	r := &reader{rest: module}
	r.take(headerSize)
	for r.more() {
		sections = append(sections, section{r.byte(), r.sized()})
	}
	for _, id := range []byte{typeSection, functionSection, globalSection, codeSection} {
		if r.err == nil && !slices.ContainsFunc(sections, func(s section) bool { return s.id == id }) {
			return nil, fmt.Errorf("it has no section %d", id)
		}
	}
	return sections, r.err
}

// meter holds the indexes of what is added. Each is last in its section, and the sections come before the code.
type meter struct {
	refuelType, refuel uint64
	fuel, scratch      uint64 // globals
}

func (m *meter) rewrite(s section) ([]byte, error) {
	if !slices.Contains([]byte{typeSection, importSection, functionSection, globalSection, codeSection}, s.id) {
		return s.body, nil
	}
	r := &reader{rest: s.body}
	count := r.number()
	switch s.id {
	case typeSection:
		m.refuelType = count
		return extended(count, r.rest, []byte{typeFunction, 0, 0}), r.err
	case importSection:
		m.refuel += count
		return s.body, onlyFunctions(r)
	case functionSection:
		m.refuel += count
		return extended(count, r.rest, binary.AppendUvarint(nil, m.refuelType)), r.err
	case globalSection:
		m.fuel, m.scratch = count, count+1
		const mutable = 1
		global := []byte{typeI32, mutable, opI32Const, 0, opEnd}
		return extended(count, r.rest, global, global), r.err
	default:
		bodies, err := m.meterBodies(r)
		return extended(count, bodies, appendSized(nil, m.refuelBody())), err
	}
}

func onlyFunctions(imports *reader) error {
	for imports.more() {
		imports.sized() // the module's name
		imports.sized()
		if kind := imports.byte(); kind != 0 {
			return errors.New("it imports more than functions")
		}
		imports.number()
	}
	return imports.err
}

// extended encodes a list of count items, and more after them.
func extended(count uint64, items []byte, more ...[]byte) []byte {
	return slices.Concat(binary.AppendUvarint(nil, count+uint64(len(more))), items, slices.Concat(more...))
}

func appendSized(to, data []byte) []byte {
	return append(binary.AppendUvarint(to, uint64(len(data))), data...)
}

func (m *meter) meterBodies(bodies *reader) ([]byte, error) {
	perTurn := m.spend(constant(1))
	// The length is the last operand, and has to stay on the stack.
	length := indexed(opGlobalGet, m.scratch)
	perByte := slices.Concat(indexed(opGlobalSet, m.scratch), m.spend(slices.Concat(length, constant(bytesPerUnitLog2), []byte{opI32ShrU})), length)

	metered := make([]byte, 0, len(bodies.rest)*5/4)
	var body []byte
	for bodies.more() {
		r := &reader{rest: bodies.sized()}
		body = append(body[:0], r.locals()...)
		for r.more() {
			instruction := r.instruction()
			if movesMemory(instruction) {
				body = append(body, perByte...)
			}
			body = append(body, instruction...)
			if instruction[0] == opLoop {
				body = append(body, perTurn...)
			}
		}
		if r.err != nil {
			return nil, r.err
		}
		metered = appendSized(metered, body)
	}
	return metered, bodies.err
}

// spend is the code for: fuel -= cost; if fuel < 0 { refuel() }.
func (m *meter) spend(cost []byte) []byte {
	return slices.Concat(
		indexed(opGlobalGet, m.fuel), cost, []byte{opI32Sub}, indexed(opGlobalSet, m.fuel),
		indexed(opGlobalGet, m.fuel), constant(0), []byte{opI32LtS, opIf, typeNone}, indexed(opCall, m.refuel), []byte{opEnd})
}

func (m *meter) refuelBody() []byte {
	const noLocals = 0
	return slices.Concat([]byte{noLocals}, constant(tank), indexed(opGlobalSet, m.fuel), []byte{opEnd})
}

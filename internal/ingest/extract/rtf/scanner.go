package rtf

import (
	"bytes"
	"encoding/hex"
)

type kind uint8

const (
	endOfFile kind = iota
	openBrace
	closeBrace
	control // a word such as \par, or a symbol such as \~
	letters // text in some code page
	rawData // what follows \bin
)

type token struct {
	kind  kind
	data  []byte // a control's name, or the bytes of letters and raw data
	value int    // a control's parameter. Without one it is 1, which turns a switch on
}

type scanner struct {
	rest    []byte
	escaped [1]byte
}

// next returns a token whose data is valid until the next call.
func (s *scanner) next() token {
	s.rest = bytes.TrimLeft(s.rest, "\r\n")
	if len(s.rest) == 0 {
		return token{kind: endOfFile}
	}
	switch s.rest[0] {
	case '{':
		return token{kind: openBrace, data: s.take(1)}
	case '}':
		return token{kind: closeBrace, data: s.take(1)}
	case '\\':
		s.take(1)
		return s.afterBackslash()
	}
	return token{kind: letters, data: s.takeWhile(func(b byte) bool {
		return b != '\\' && b != '{' && b != '}' && b != '\r' && b != '\n'
	})}
}

func (s *scanner) afterBackslash() token {
	if name := s.takeWhile(isLetter); len(name) > 0 {
		value := s.parameter()
		s.rest = bytes.TrimPrefix(s.rest, []byte(" "))
		if string(name) == "bin" {
			return token{kind: rawData, data: s.take(max(value, 0))}
		}
		return token{kind: control, data: name, value: value}
	}
	symbol := s.take(1)
	switch string(symbol) {
	case `\`, "{", "}":
		return token{kind: letters, data: symbol}
	case "'":
		n, _ := hex.Decode(s.escaped[:], s.rest[:min(len(s.rest), 2)]) // a bad escape gives no letter
		s.take(2 * n)
		return token{kind: letters, data: s.escaped[:n]}
	}
	return token{kind: control, data: symbol}
}

func (s *scanner) parameter() int {
	sign := 1
	if len(s.rest) > 1 && s.rest[0] == '-' && isDigit(s.rest[1]) {
		s.take(1)
		sign = -1
	}
	digits := s.takeWhile(isDigit)
	if len(digits) == 0 {
		return 1
	}
	const largest = 1<<31 - 1
	var value int64
	for _, digit := range digits {
		value = min(value*10+int64(digit-'0'), largest)
	}
	return sign * int(value)
}

func (s *scanner) take(n int) []byte {
	taken := s.rest[:min(n, len(s.rest))]
	s.rest = s.rest[len(taken):]
	return taken
}

func (s *scanner) takeWhile(accept func(byte) bool) []byte {
	n := 0
	for n < len(s.rest) && accept(s.rest[n]) {
		n++
	}
	return s.take(n)
}

func isLetter(b byte) bool { return b|0x20 >= 'a' && b|0x20 <= 'z' }

func isDigit(b byte) bool { return b >= '0' && b <= '9' }

package rows

import (
	"bytes"
	"encoding/json"
	"math"
	"math/big"
	"strconv"
)

// The formats that have types of their own hand their values over as JSON.

// AppendString appends text as a JSON string. Unlike json.Marshal, it leaves <, > and & as they are.
func AppendString(out []byte, text string) []byte {
	buffer := bytes.NewBuffer(out)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // strings always encode
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}

// AppendFloat appends a number of 32 or 64 bits. Data frames write NaN for a gap, so that is null.
func AppendFloat(out []byte, number float64, bits int) []byte {
	switch size := math.Abs(number); {
	case math.IsNaN(size) || math.IsInf(size, 0):
		return append(out, "null"...)
	case size >= 1e21 || size < 1e-6:
		return strconv.AppendFloat(out, number, 'g', -1, bits)
	}
	return strconv.AppendFloat(out, number, 'f', -1, bits)
}

// AppendDecimal appends a decimal as Avro and Parquet store it: big-endian two's
// complement, with scale digits after the point. One wider than any database's is null.
func AppendDecimal(out, unscaled []byte, scale int) []byte {
	const mostBytes, mostDigits = 64, 128
	if len(unscaled) > mostBytes || scale < 0 || scale > mostDigits {
		return append(out, "null"...)
	}
	number := new(big.Int).SetBytes(unscaled)
	if len(unscaled) > 0 && int8(unscaled[0]) < 0 {
		number.Sub(number, new(big.Int).Lsh(big.NewInt(1), uint(8*len(unscaled))))
	}
	divisor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return append(out, new(big.Rat).SetFrac(number, divisor).FloatString(scale)...)
}

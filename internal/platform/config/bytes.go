package config

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// Bytes is a size, written as 256MB (powers of 1000), 1MiB (powers of 1024)
// or a plain number.
type Bytes int64

const sizeAdvice = "use a size such as 256MB, 1MiB or 4096"

// ParseBytes reads a size. It refuses commas: 1,5MB is 1.5 MB to some people
// and 15 MB to others.
func ParseBytes(text string) (Bytes, error) {
	if size, err := strconv.ParseInt(text, 10, 64); err == nil && size >= 0 {
		return Bytes(size), nil
	}
	size, err := humanize.ParseBytes(text)
	if err != nil || size > math.MaxInt64 || strings.Contains(text, ",") {
		return 0, fmt.Errorf("%q is not a size: %s", text, sizeAdvice)
	}
	return Bytes(size), nil
}

// String uses the largest unit that is exact, so it parses to the same size.
func (b Bytes) String() string {
	units := []struct {
		name string
		size Bytes
	}{{"GiB", 1 << 30}, {"GB", 1e9}, {"MiB", 1 << 20}, {"MB", 1e6}, {"KiB", 1 << 10}, {"KB", 1e3}}
	for _, unit := range units {
		if b != 0 && b%unit.size == 0 {
			return strconv.FormatInt(int64(b/unit.size), 10) + unit.name
		}
	}
	return strconv.FormatInt(int64(b), 10) + "B"
}

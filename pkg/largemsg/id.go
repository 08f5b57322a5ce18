package largemsg

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"strings"

	"github.com/google/uuid"
	"github.com/twmb/murmur3"
)

// IDGenerator says how objects are named.
type IDGenerator int

const (
	// RandomUUID gives every upload an object of its own.
	RandomUUID IDGenerator = iota
	// SHA256Hash names an object by its stored bytes, so equal payloads share one.
	SHA256Hash
	// MurmurHash is like SHA256Hash and faster, but collisions can be crafted.
	MurmurHash
)

func (g IDGenerator) idLength() int {
	return [...]int{RandomUUID: 36, SHA256Hash: 64, MurmurHash: 32}[g]
}

func idOf(key string) string { return key[strings.LastIndexByte(key, '/')+1:] }

// hasRandomID reports whether an object has a name that no later upload reuses.
func hasRandomID(key string) bool {
	id, err := uuid.Parse(idOf(key))
	return err == nil && id.Version() == 4 && len(idOf(key)) == RandomUUID.idLength()
}

// generatorOf tells from the shape of an object's name what made it.
func generatorOf(key string) IDGenerator {
	id := idOf(key)
	for _, g := range [...]IDGenerator{SHA256Hash, MurmurHash} {
		if len(id) == g.idLength() && strings.Trim(id, "0123456789abcdef") == "" {
			return g
		}
	}
	return RandomUUID
}

// newHash returns nil for ids that do not come from the content.
func (g IDGenerator) newHash() hash.Hash {
	switch g {
	case SHA256Hash:
		return sha256.New()
	case MurmurHash:
		return guavaMurmur{murmur3.New128()}
	default:
		return nil
	}
}

func hashID(h hash.Hash) string { return hex.EncodeToString(h.Sum(nil)) }

// guavaMurmur sums in the byte order of Guava, which Java's ids come from.
type guavaMurmur struct{ murmur3.Hash128 }

func (m guavaMurmur) Sum(b []byte) []byte {
	h1, h2 := m.Sum128()
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(b, h1), h2)
}

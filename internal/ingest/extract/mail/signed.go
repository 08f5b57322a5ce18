package mail

import (
	"bytes"
	"strings"
)

// The object identifiers of PKCS #7, as they are encoded.
const (
	oidData       = "\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x01"
	oidSignedData = "\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x02"
)

func isPKCS7(mediaType, name string) bool {
	return strings.HasSuffix(mediaType, "pkcs7-mime") || strings.EqualFold(name, "smime.p7m")
}

// isRightsManaged knows the attachment in which Microsoft's servers encrypt a message.
func isRightsManaged(name string) bool { return strings.HasSuffix(name, ".rpmsg") }

// signedContent returns the part that S/MIME has wrapped in its signature, or false if
// the wrapper is of another kind. Mailers write open lengths, which encoding/asn1 refuses.
func signedContent(wrapper []byte) ([]byte, bool) {
	const explicit, piecewise, octets = 0xA0, 0x24, 0x04
	if !bytes.Contains(wrapper[:min(len(wrapper), 32)], []byte(oidSignedData)) {
		return nil, false
	}
	var part []byte
	_, rest, _ := bytes.Cut(wrapper, []byte(oidData))
	for len(rest) >= 2 {
		tag, size := rest[0], int(rest[1])
		rest = rest[2:]
		if size >= 0x80 {
			digits := rest[:min(size-0x80, len(rest))]
			rest, size = rest[len(digits):], 0
			for _, digit := range digits {
				size = min(size<<8|int(digit), len(rest))
			}
		}
		if tag == octets {
			size = min(size, len(rest))
			part, rest = append(part, rest[:size]...), rest[size:]
		} else if part != nil || tag != explicit && tag != piecewise {
			break
		}
	}
	return part, true
}

// withoutArmour removes what PGP puts around a text that it signs, and a text that it encrypts.
func withoutArmour(text []byte) (_ []byte, encrypted bool) {
	if !bytes.Contains(text, []byte("-----BEGIN PGP ")) {
		return text, false
	}
	var (
		out    []byte
		until  string // the line that ends what is being dropped
		signed bool
	)
	for line := range bytes.Lines(text) {
		mark := string(bytes.TrimRight(line, " \t\n")) + "\n"
		switch {
		case until != "":
			if mark == until {
				until = ""
			}
		case mark == "-----BEGIN PGP SIGNED MESSAGE-----\n":
			until, signed = "\n", true
		case mark == "-----BEGIN PGP SIGNATURE-----\n":
			until, signed = "-----END PGP SIGNATURE-----\n", false
		case mark == "-----BEGIN PGP MESSAGE-----\n":
			until, encrypted = "-----END PGP MESSAGE-----\n", true
		case signed:
			out = append(out, bytes.TrimPrefix(line, []byte("- "))...)
		default:
			out = append(out, line...)
		}
	}
	return out, encrypted
}

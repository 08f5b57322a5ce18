package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"

	"github.com/termflow/termflow/internal/platform/config"
)

// mayRead admits the write token too, so that an application needs only one.
func (o *Options) mayRead(request *http.Request) bool {
	return !o.Token.IsSet() || bears(request, o.Token) || o.AllowWrite && bears(request, o.WriteToken)
}

// refuseWrite returns why a request that may read must not write, or nil.
func (o *Options) refuseWrite(request *http.Request) *problem {
	switch {
	// A page of any site can make its visitor's browser send a POST to loopback.
	case new(http.CrossOriginProtection).Check(request) != nil:
		return &problem{http.StatusForbidden, "forbidden", "a page of another site may not write here; send the request from your application's server"}
	case !o.WriteToken.IsSet() || bears(request, o.WriteToken):
		return nil
	case bears(request, o.Token):
		return &problem{http.StatusForbidden, "forbidden", "this token only reads; writing takes the one of --write-token"}
	}
	return &unauthorized
}

var unauthorized = problem{http.StatusUnauthorized, "unauthorized", "the token is missing or wrong; send it as `Authorization: Bearer TOKEN`"}

func bears(request *http.Request, token config.Secret) bool {
	scheme, given, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	// Hashes have one length, so the comparison's time says nothing of the token's.
	have, want := sha256.Sum256([]byte(strings.TrimSpace(given))), sha256.Sum256([]byte(token.Reveal()))
	return token.IsSet() && subtle.ConstantTimeCompare(have[:], want[:]) == 1 && strings.EqualFold(scheme, "Bearer")
}

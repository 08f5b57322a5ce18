package search

import "errors"

// ErrRefused is in an error that waiting cannot cure: the server's version, its
// rules or the user's rights forbid the request. The error's text has the fix.
var ErrRefused = errors.New("refused by the search index")

package s3test

import (
	"slices"
	"strings"
)

// Policy is the part of an IAM policy that the server understands. Decode it
// with unknown fields disallowed, so that no condition passes unenforced.
type Policy struct {
	Version   string
	Statement []Statement
}

// Statement allows its actions on its resources, each of which may end in a star.
type Statement struct {
	Sid, Effect      string
	Action, Resource []string
}

// allows takes a nil policy for one that allows everything.
func (p *Policy) allows(action, bucket, key string) bool {
	resource := strings.TrimSuffix("arn:aws:s3:::"+bucket+"/"+key, "/")
	covers := func(pattern string) bool {
		prefix, wild := strings.CutSuffix(pattern, "*")
		return pattern == resource || wild && strings.HasPrefix(resource, prefix)
	}
	return p == nil || slices.ContainsFunc(p.Statement, func(s Statement) bool {
		return s.Effect == "Allow" && slices.Contains(s.Action, action) && slices.ContainsFunc(s.Resource, covers)
	})
}

//go:build !unix

package segment

func release([]byte) {}

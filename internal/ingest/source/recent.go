package source

import (
	"sync"
	"time"
)

// recentSet forgets everything once a second. A nil one holds nothing.
type recentSet struct {
	mu    sync.Mutex
	names map[string]struct{}
	since time.Time
}

func (s *recentSet) has(name string) bool {
	if s == nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.since) > time.Second {
		s.names = nil
	}
	_, found := s.names[name]
	return found
}

func (s *recentSet) add(name string) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.names == nil {
		s.names, s.since = map[string]struct{}{}, time.Now()
	}
	s.names[name] = struct{}{}
}

package extract

// mostHeld bounds the memory of the documents that wait. Only rows and messages can be so many.
const mostHeld = 100_000

// parts gathers the documents of an archive or a mailbox, and what is wrong with
// the rest. It holds them back, so that a bomb found late has cost the pipeline nothing.
type parts struct {
	*job
	emit    emitFunc
	waiting []Document
	count   int
	bad     faults
}

func (p *parts) add(doc Document) error {
	p.count++
	p.waiting = append(p.waiting, doc)
	if len(p.waiting) <= mostHeld {
		return nil
	}
	return p.timer.Exclude(p.flush)
}

func (p *parts) flush() error {
	for _, doc := range p.waiting {
		if err := p.emit(doc); err != nil {
			return err
		}
	}
	p.waiting = nil
	return nil
}

func (p *parts) end() error {
	if err := p.flush(); err != nil {
		return err
	}
	return p.bad.err()
}

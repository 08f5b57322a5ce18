package chaos_test

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"
)

// fault breaks something, makes sure that this was felt, and undoes only its own part.
type fault struct {
	name   string
	inject func(context.Context, *rand.Rand) error
}

// lane is the faults of one service or server. They follow one another, and
// overlap with those of every other lane.
type lane struct {
	name   string
	faults []fault
	random *rand.Rand
}

// storm is all that happens between two checkpoints.
type storm struct {
	lanes []lane
	// spread is the longest that a lane rests in all, before and between its faults.
	spread time.Duration
}

// plan decides which faults meet.
//
// A later fault may mend what an earlier one broke, and the audit would then
// find nothing. So the ordinary faults are dealt into two storms. A rebuild, and
// a stage that has lost its offsets, write whole topics anew, so they have storms
// of their own, beside faults whose harm they would not cover up.
type plan struct {
	*round

	random  *rand.Rand
	servers []lane
	// backdrop holds the servers' faults that are yet to accompany one of those storms.
	backdrop []lane
}

func (r *round) newPlan() *plan {
	p := &plan{round: r, random: rand.New(rand.NewPCG(*seed, 1))}
	p.servers = []lane{p.lane("Kafka", r.brokerFaults()...), p.lane("S3", r.s3Faults()...), p.lane("index", r.indexFaults()...)}
	return p
}

func (p *plan) lane(name string, faults ...fault) lane {
	return lane{name, faults, rand.New(rand.NewPCG(*seed, p.random.Uint64()))}
}

// pass returns storms in which each fault happens at least once.
func (p *plan) pass() []storm {
	first, second := p.ordinary()
	wiped := p.random.IntN(2) == 0
	return []storm{
		first,
		p.special(
			p.lane("operator", fault{"a rebuild", p.rebuild}),
			p.lane("metadata router", fault{"expired offsets", p.loader.expireRouter}),
			p.anyProcessFault(p.tokenizer), p.anyProcessFault(p.tfidf), p.anyProcessFault(p.indexer),
		),
		second,
		p.special(p.expiry(p.loader, wiped), p.expiry(p.tfidf, !wiped), p.expiry(p.indexer, false)),
		p.special(p.expiry(p.loader, !wiped), p.expiry(p.tfidf, wiped), p.expiry(p.tokenizer, false)),
	}
}

func (p *plan) ordinary() (first, second storm) {
	const spread = 5 * time.Second
	first.spread, second.spread = spread, spread
	lanes := slices.Clone(p.servers)
	for _, s := range p.services() {
		lanes = append(lanes, p.lane(s.name, s.faults()...))
	}
	for _, l := range lanes {
		faults := shuffled(p.random, l.faults)
		first.lanes = append(first.lanes, p.lane(l.name, faults[:len(faults)/2]...))
		second.lanes = append(second.lanes, p.lane(l.name, faults[len(faults)/2:]...))
	}
	first.lanes = append(first.lanes, p.lane("operator", fault{"gc", p.collect}))
	second.lanes = append(second.lanes, p.lane("operator", fault{"gc", p.collect}))
	return first, second
}

// special adds the next of the servers' faults to some lanes, and has all begin at about the same time.
func (p *plan) special(lanes ...lane) storm {
	if len(p.backdrop) == 0 {
		for _, server := range p.servers {
			for _, f := range server.faults {
				p.backdrop = append(p.backdrop, p.lane(server.name, f))
			}
		}
		p.backdrop = shuffled(p.random, p.backdrop)
	}
	lanes, p.backdrop = append(lanes, p.backdrop[0]), p.backdrop[1:]
	return storm{lanes, 2 * time.Second}
}

func (p *plan) anyProcessFault(s *service) lane {
	return p.lane(s.name, shuffled(p.random, s.processFaults())[0])
}

func (p *plan) expiry(s *service, wiped bool) lane {
	name := "expired offsets"
	if wiped {
		name += " and wiped disks"
	}
	return p.lane(s.name, fault{name, func(ctx context.Context, random *rand.Rand) error { return s.expire(ctx, random, wiped) }})
}

func shuffled[T any](random *rand.Rand, items []T) []T {
	items = slices.Clone(items)
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

package query

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/corpus"
	"github.com/termflow/termflow/internal/platform/retry"
)

// ErrKafkaAway means that the topics cannot be read for now.
var ErrKafkaAway = errors.New("the corpus's topics are out of reach")

// pollPatience is how long a server may take over a small question, when a page is waiting to say what is wrong.
const pollPatience = 3 * time.Second

// whileKafkaAnswers gives work up once Kafka fails a small question beside it. A
// deadline would not do, since the first reading of a large manifest is slow too.
func whileKafkaAnswers[T any](ctx context.Context, c *corpus.Corpus, work func(context.Context) (T, error)) (T, error) {
	return whilePassing(ctx, func(ctx context.Context) error { return pingKafka(ctx, c) }, ErrKafkaAway, work)
}

// whilePassing repeats a check beside work, and gives the work up if that fails. The check's errors must be of the given kind.
func whilePassing[T any](ctx context.Context, check func(context.Context) error, kind error, work func(context.Context) (T, error)) (T, error) {
	const askEvery = 500 * time.Millisecond
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() { cancel(retry.Every(ctx, askEvery, func() error { return check(ctx) })) }()
	answer, err := work(ctx)
	if cause := context.Cause(ctx); err != nil && errors.Is(cause, kind) {
		err = cause
	}
	return answer, err
}

func pingKafka(ctx context.Context, c *corpus.Corpus) error {
	// Retries end first, so that a refusal is reported with its cause.
	limited, cancel := context.WithTimeout(retry.WithPatience(ctx, pollPatience*2/3), pollPatience)
	defer cancel()
	err := c.Pipeline.Settings.Refresh(limited)
	switch {
	case err == nil, ctx.Err() != nil:
		return nil
	case c.Options.Embedded() && (limited.Err() == nil || !c.Folder.BrokerIsElsewhere()):
		return nil // it is compacting or changing hands
	case c.Options.Embedded():
		return fmt.Errorf("%w: the termflow that serves them from %s has not answered for %s; resume or stop it", ErrKafkaAway, c.Folder.Path(), pollPatience)
	case limited.Err() != nil:
		return fmt.Errorf("%w: Kafka at %s has not answered for %s; check that it is running and not overloaded",
			ErrKafkaAway, strings.Join(c.Options.Kafka.Brokers, ", "), pollPatience)
	}
	return fmt.Errorf("%w: %w", ErrKafkaAway, err)
}

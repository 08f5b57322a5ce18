package router

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/termflow/termflow/internal/pipeline/deadletter"
	"github.com/termflow/termflow/internal/pipeline/record"
	"github.com/termflow/termflow/internal/platform/kafka"
)

// Routed reports whether a dead letter is a router's, and so one for Retry.
func Routed(letter kafka.Record) bool { return letter.Header(deadletter.HeaderOriginLog) != "" }

// Retry routes a dead letter's record again, with today's settings but under
// its original origin, so it cannot overtake a record that followed it. If it
// fails again it gets a new dead letter, which is no error.
func (r *Router) Retry(ctx context.Context, letter kafka.Record) error {
	rec, err := r.original(ctx, letter)
	if err != nil {
		return err
	}
	for _, route := range r.routes() {
		if route.input.GetTopic() != rec.Topic {
			continue
		}
		if err := route.check(); err != nil {
			return err
		}
		rec.SetHeader(deadletter.HeaderRetried, []byte("true"))
		return route.forward(ctx, letter.Header(deadletter.HeaderOriginLog), []kafka.Record{rec})
	}
	return record.BadData(fmt.Errorf("topic %s is no longer an input of the pipeline; name it with --input-topic first", rec.Topic))
}

// original rebuilds the record from its letter, since its topic may have dropped it by now.
func (r *Router) original(ctx context.Context, letter kafka.Record) (kafka.Record, error) {
	partition, partitionErr := strconv.Atoi(letter.Header(kafka.HeaderPartition))
	offset, offsetErr := strconv.ParseInt(letter.Header(kafka.HeaderOffset), 10, 64)
	millis, timeErr := strconv.ParseInt(letter.Header(deadletter.HeaderOriginTime), 10, 64)
	if err := errors.Join(partitionErr, offsetErr, timeErr); err != nil {
		return kafka.Record{}, record.BadData(fmt.Errorf("the dead letter does not say where its record came from: %w", err))
	}
	record := kafka.Record{
		Topic: letter.Header(kafka.HeaderTopic), Partition: partition, Offset: offset, Time: time.UnixMilli(millis),
		Key: letter.Key, Value: letter.Value,
		Headers: slices.DeleteFunc(slices.Clone(letter.Headers), func(h kafka.Header) bool {
			return strings.HasPrefix(h.Key, "__streams.errors.") || strings.HasPrefix(h.Key, "termflow.")
		}),
	}
	if letter.Header(deadletter.HeaderWrapped) == "" {
		return record, nil
	}
	err := r.pipeline.Payloads.With(ctx, letter, func(payload []byte) error {
		record.Value = bytes.Clone(payload)
		return nil
	})
	return record, err
}

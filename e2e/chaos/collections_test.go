package chaos_test

import (
	"context"
	"errors"
	"strconv"

	"github.com/termflow/termflow/e2e/pipeline/rig"
	"github.com/termflow/termflow/internal/pipeline/record"
)

const (
	// Each collection has a row for about two thirds of its keys.
	collections, rowKeys = 12, 12

	rowsAdded, rowsChanged, rowsRemoved = "rows added", "rows changed", "rows removed"
)

func rowKey(number int) string { return "r" + strconv.Itoa(number) }

func (c *churn) fillCollections(ctx context.Context) (err error) {
	for number := range collections {
		rows := map[string]string{}
		for _, key := range c.random.Perm(rowKeys)[:rowKeys*2/3] {
			rows[rowKey(key)] = rig.Page(c.random)
		}
		c.edited = c.bucket.Collection(number)
		err = errors.Join(err, c.bucket.PutRows(ctx, c.edited, rows))
	}
	return err
}

// fillStill adds a collection that no change picks.
func (c *churn) fillStill(ctx context.Context, count int) error {
	rows := map[string]string{}
	for key := range count {
		rows[rowKey(key)] = rig.Text(c.random, 5+c.random.IntN(20))
	}
	return c.bucket.PutRows(ctx, c.bucket.Collection(collections), rows)
}

// changeCollection edits a collection that is not pinned, or once in a while deletes it.
func (c *churn) changeCollection(ctx context.Context) error {
	for _, number := range c.random.Perm(collections) {
		collection := c.bucket.Collection(number)
		if c.pinned[collection] {
			continue
		}
		if c.random.IntN(15) > 0 || len(c.unpinnedKeys(collection)) < rowKeys {
			return c.editRows(ctx, collection)
		}
		removed := len(c.bucket.Rows(collection))
		c.changes += removed
		c.count(rowsRemoved, removed)
		return c.bucket.Remove(ctx, collection)
	}
	return nil
}

// editRows adds, changes or removes a few rows in one write.
func (c *churn) editRows(ctx context.Context, collection string) error {
	const mostEdits = 3
	rows, keys := c.bucket.Rows(collection), shuffled(c.random, c.unpinnedKeys(collection))
	for _, key := range keys[:min(len(keys), 1+c.random.IntN(mostEdits))] {
		c.changes++
		switch _, exists := rows[key]; {
		case !exists:
			c.count(rowsAdded, 1)
		case len(rows) > 1 && c.random.IntN(2) == 0:
			c.count(rowsRemoved, 1)
			delete(rows, key)
			continue
		default:
			c.count(rowsChanged, 1)
		}
		rows[key] = rig.Page(c.random)
	}
	c.edited = collection
	return c.bucket.PutRows(ctx, collection, rows)
}

func (c *churn) unpinnedKeys(collection string) (keys []string) {
	for number := range rowKeys {
		if !c.pinned[record.RowID(collection, rowKey(number))] {
			keys = append(keys, rowKey(number))
		}
	}
	return keys
}

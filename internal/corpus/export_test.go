package corpus

import "context"

// Tidy is what a watch does once the data folder has grown.
func (c *Corpus) Tidy(ctx context.Context) { c.tidy(ctx) }

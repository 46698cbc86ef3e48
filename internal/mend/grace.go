package mend

import (
	"context"
	"time"
)

// WithGrace returns a context that ends this long after its parent does. A write that is under way at an
// interrupt can then finish and be reported, and one that hangs does not hold the exit up.
func WithGrace(parent context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() {
		select {
		case <-time.After(grace):
			cancel()
		case <-ctx.Done():
		}
	})
	return ctx, func() {
		stop()
		cancel()
	}
}

package kube

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// firstReplyWait is how long a namespace's patches wait for the reply to its first one, which may hang.
const firstReplyWait = time.Second

// ledgerCheck is what the replies to a namespace's patches have shown. A mutating webhook may strip the ledger,
// and each repair would then land without its record.
type ledgerCheck struct {
	// dropped reports that the last reply lacked the ledger.
	dropped atomic.Bool
	// firstReply is closed once the first patch has ended.
	firstReply chan struct{}
	replied    func()
}

// ledgerCheck lets a namespace's first patch go ahead of the others.
func (c *Client) ledgerCheck(ctx context.Context, namespace string) *ledgerCheck {
	check := &ledgerCheck{firstReply: make(chan struct{})}
	check.replied = sync.OnceFunc(func() { close(check.firstReply) })
	known, later := c.ledgerChecks.LoadOrStore(namespace, check)
	if !later {
		return check
	}
	check = known.(*ledgerCheck)
	select {
	case <-check.firstReply:
	case <-ctx.Done():
	case <-time.After(firstReplyWait):
	}
	return check
}

// SuspectDroppedLedgers has a namespace's next patch tried as a dry run first. It is for a caller who has found
// a repaired Workflow without a ledger there.
func (c *Client) SuspectDroppedLedgers(ctx context.Context, namespace string) {
	check := c.ledgerCheck(ctx, namespace)
	check.dropped.Store(true)
	check.replied()
}

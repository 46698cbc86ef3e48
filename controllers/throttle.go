package controllers

import (
	"context"
	"sync"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"
)

// throttle limits the rate of writes without ever making a worker wait. A Workflow that gets no token
// stands in line, fresh completions before the backlog, and is queued again when its token is there.
type throttle struct {
	limiter *rate.Limiter
	arrived chan struct{}

	mu             sync.Mutex
	fresh, backlog []types.NamespacedName
	// inLine says of each waiting Workflow whether it stands among the backlog.
	inLine  map[types.NamespacedName]bool
	granted map[types.NamespacedName]bool
}

func newThrottle(perSecond float64) *throttle {
	limit := rate.Limit(perSecond)
	if perSecond == 0 {
		limit = rate.Inf
	}
	return &throttle{
		limiter: rate.NewLimiter(limit, 1+int(perSecond/10)), arrived: make(chan struct{}, 1),
		inLine: map[types.NamespacedName]bool{}, granted: map[types.NamespacedName]bool{},
	}
}

// take reports whether the Workflow has a token, which is its own until done is called.
func (t *throttle) take(key types.NamespacedName, backlog bool) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.granted[key] || len(t.inLine) == 0 && t.limiter.Allow() {
		t.granted[key] = true
		return true
	}
	switch wasBacklog, waits := t.inLine[key]; {
	case !waits && backlog:
		t.backlog, t.inLine[key] = append(t.backlog, key), true
	case !waits || wasBacklog && !backlog:
		t.fresh, t.inLine[key] = append(t.fresh, key), false
	}
	select {
	case t.arrived <- struct{}{}:
	default:
	}
	return false
}

func (t *throttle) done(key types.NamespacedName) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.granted, key)
}

func (t *throttle) run(ctx context.Context, release func(key types.NamespacedName, backlog bool)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-t.arrived:
		}
		for t.waiting() && t.limiter.Wait(ctx) == nil {
			release(t.grantNext())
		}
	}
}

func (t *throttle) waiting() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.inLine) > 0
}

func (t *throttle) grantNext() (key types.NamespacedName, backlog bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	// A Workflow that moved up to the fresh line has left its old place behind.
	for waits := false; !waits; backlog, waits = t.inLine[key] {
		if len(t.fresh) > 0 {
			key, t.fresh = t.fresh[0], t.fresh[1:]
		} else {
			key, t.backlog = t.backlog[0], t.backlog[1:]
		}
	}
	delete(t.inLine, key)
	t.granted[key] = true
	return key, backlog
}

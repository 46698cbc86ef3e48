package cli

import (
	"context"
	"errors"
	"time"

	"golang.org/x/time/rate"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
)

const (
	archiverPatience = 30 * time.Second
	archiverPollTime = 500 * time.Millisecond
)

// pace spreads a bulk write out, for the API server and for Argo's archiver.
type pace struct {
	limiter       *rate.Limiter
	maxRearchives int
	// outstanding are the Workflows set back to Pending, oldest first.
	outstanding []planned
	// gaveUp spares each further Workflow the wait for an archiver that has stopped.
	gaveUp bool
}

func newPace(options WriteOptions) *pace {
	limit := rate.Limit(options.PerSecond)
	if options.PerSecond == 0 {
		limit = rate.Inf
	}
	return &pace{limiter: rate.NewLimiter(limit, 1), maxRearchives: options.MaxRearchives}
}

func (p *pace) rearchived(workflow planned) {
	if workflow.cluster != nil && p.maxRearchives > 0 {
		p.outstanding = append(p.outstanding, workflow)
	}
}

func (p *pace) wait(ctx context.Context, rearchives bool) error {
	deadline := time.Now().Add(archiverPatience)
	for rearchives && p.maxRearchives > 0 && len(p.outstanding) >= p.maxRearchives {
		oldest := p.outstanding[0]
		limited, cancel := context.WithTimeout(ctx, writeTimeout)
		raw, err := oldest.source.Reload(limited, oldest.workflow)
		cancel()
		if err != nil && !errors.Is(err, mend.ErrGone) {
			return err
		}
		if metadata, _ := argo.DecodeMetadata(raw); metadata.Labels[argo.ArchivingLabel] != argo.ArchivingPending {
			p.outstanding, p.gaveUp = p.outstanding[1:], false
			continue
		}
		p.gaveUp = p.gaveUp || time.Now().After(deadline)
		if p.gaveUp {
			return mend.ErrArchiveBusy
		}
		sleep(ctx, archiverPollTime)
	}
	return p.limiter.Wait(ctx)
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

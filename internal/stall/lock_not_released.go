package stall

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts"
)

const endReleasesLock = "Only the end of the Workflow releases the lock. " + endsIt

// lockNotReleased finds a wait for a lock that is free, or that a node holds which cannot give it up.
func lockNotReleased(in Input) *Stall {
	for _, dead := range in.Activity().DeadLocks {
		switch {
		case dead.Holder == nil:
			return freeLock(in, dead)
		case dead.Holder.Contains(dead.Waiter):
			return heldWithin(dead, "which %q holds until it has ended, and that waits for this step", true)
		case !dead.Holder.Phase.Open():
			return heldWithin(dead, "which %q still holds although it has ended", true)
		}
	}
	return nil
}

// lockHeldByStuckStep finds any other wait for a lock of the Workflow's own, as when two steps each hold
// what the other needs.
func lockHeldByStuckStep(in Input) *Stall {
	if locks := in.Activity().DeadLocks; len(locks) > 0 {
		return heldWithin(locks[0], "which %q holds, and nothing that runs can end that step", false)
	}
	return nil
}

func heldWithin(dead facts.DeadLock, which string, proven bool) *Stall {
	return &Stall{
		Reason:   v1alpha1.ReasonLockNotReleased,
		Evidence: waitsForLock(dead.Waiter, dead.Lock) + ", " + fmt.Sprintf(which, dead.Holder.Label()),
		Advice:   endReleasesLock, Remedy: endForGood, Proven: proven,
	}
}

func freeLock(in Input, dead facts.DeadLock) *Stall {
	if in.Definition.Shutdown != "" {
		return stopIgnored(in, facts.Wait{For: facts.AwaitsLock, Node: dead.Waiter, Lock: dead.Lock})
	}
	return &Stall{
		Reason:   v1alpha1.ReasonLockNotReleased,
		Evidence: waitsForLock(dead.Waiter, dead.Lock) + ", which Argo's own message shows as free",
		Advice: "Another Workflow heads the lock's queue. One that waits for a second lock passes in time. One that was terminated while it waited " +
			"never does: delete it, and wait a minute. `wfmend free` then makes Argo look at this Workflow again.",
		Remedy: Remedy{Action: Nudge},
	}
}

// leakedLock finds a lock in a database whose holders have all completed. The waiter's status can be out
// of date, so no running Workflow may have taken the lock since.
func leakedLock(in Input, wait facts.Wait) *Stall {
	if wait.For != facts.AwaitsLock || !strings.Contains(wait.Lock, "/Database/") {
		return nil
	}
	holders := in.Workflow.OtherLockHolders(wait.Lock)
	completed := 0
	for _, peer := range in.Peers {
		switch {
		case peer.Completed && slices.Contains(holders, peer.Key):
			completed++
		case peer.Completed || peer.Key == in.Workflow.Key():
		case peer.Locks == nil && peer.Running, slices.Contains(peer.Locks, wait.Lock):
			return nil
		}
	}
	if completed == 0 || completed < len(holders) {
		return nil
	}
	return &Stall{
		Reason:   v1alpha1.ReasonLockNotReleased,
		Evidence: fmt.Sprintf("%s, which the Workflow %q still holds in Argo's database although it has completed", waitsForLock(wait.Node, wait.Lock), holders[0]),
		Advice: "Delete the rows whose workflowkey names that Workflow from the table sync_state. " +
			"`wfmend free` then makes Argo look at this Workflow again.",
		Remedy: Remedy{Action: Nudge},
	}
}

func waitsForLock(waiter *argo.Node, lock string) string {
	if waiter == nil {
		return fmt.Sprintf("it waits for the lock %q", lock)
	}
	return fmt.Sprintf("%q waits for the lock %q", waiter.Label(), lock)
}

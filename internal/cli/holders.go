package cli

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
)

// holders looks into the Workflows that keep others waiting, each of them once.
type holders struct {
	job   *Job
	notes map[types.NamespacedName]string
}

func (j *Job) newHolders() holders { return holders{j, map[types.NamespacedName]string{}} }

// addNotes tells a waiting Workflow of each holder that is stalled.
func (h holders) addNotes(ctx context.Context, result *mend.Result) {
	for _, key := range result.Holders {
		if _, known := h.notes[key]; !known {
			h.notes[key] = h.noteOn(ctx, key)
		}
		if note := h.notes[key]; note != "" {
			result.Waiting = append(result.Waiting, note)
		}
	}
}

// noteOn says nothing of a holder that the user may not read, since the waiter has named it already.
func (h holders) noteOn(ctx context.Context, key types.NamespacedName) (note string) {
	query := Query{Namespaces: []string{key.Namespace}, Names: []string{key.Name}, Selector: labels.Everything()}
	_ = h.job.store.each(ctx, query, func(found item) error {
		if metadata, _ := argo.DecodeMetadata(found.raw); !query.matches(metadata) {
			return nil
		}
		result, err := h.job.mender(&target{item: found}).Judge(ctx, found.raw, h.job.Policy, &mend.Memory{})
		if stall := stallOf(result); err == nil && stall != nil {
			note = fmt.Sprintf("%s is itself stalled%s: %s. See `wfmend explain %s`.",
				key.Name, inParentheses(string(stall.Reason)), stall.Evidence[0], nameAndNamespace(key.Name, key.Namespace))
		}
		return err
	})
	return note
}

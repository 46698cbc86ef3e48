package engine

import (
	"maps"
	"slices"

	"github.com/wfmend/wfmend/internal/argo"
)

// missingHooks returns the hooks that may fire on the phase in which a step has ended, and that have no node. Argo runs
// none for a daemon that it stops.
func (s *State) missingHooks(call *argo.Node) map[string]argo.Hook {
	phase := s.phase(call)
	if phase != argo.Succeeded && !phase.Bad() || call.WasDaemon() {
		return nil
	}
	return s.hooksWithoutNode(call, phase)
}

// hooksWithoutNode returns those that may fire on one of these phases. A Retry node has the hooks for its attempts.
func (s *State) hooksWithoutNode(call *argo.Node, phases ...argo.Phase) map[string]argo.Hook {
	step := s.definition.Step(call)
	if step == nil || call.Role == argo.RoleAttempt {
		return nil
	}
	missing := maps.Clone(step.AllHooks())
	maps.DeleteFunc(missing, func(name string, hook argo.Hook) bool {
		// In a DAG, the items of a loop have its exit hook, and the loop surely has only the others.
		belongsElsewhere := name == argo.ExitHook && call.Type == argo.TypeTaskGroup || name != argo.ExitHook && call.Call() != call
		return belongsElsewhere || !slices.ContainsFunc(phases, func(phase argo.Phase) bool { return hook.MayFireAt(step.Name, phase) })
	})
	for _, hook := range call.MembersIn(argo.RoleHook) {
		delete(missing, hook.HookName())
	}
	return missing
}

func (s *State) mayLackHook(call *argo.Node) bool { return len(s.missingHooks(call)) > 0 }

// mayHaveLostHook reports an ended step without a hook that may have fired at any time, and that Argo would not run again.
func (d inspection) mayHaveLostHook(call *argo.Node) bool {
	lacksLifecycleHook := func(phases ...argo.Phase) bool {
		missing := d.hooksWithoutNode(call, phases...)
		delete(missing, argo.ExitHook)
		return len(missing) > 0
	}
	if d.phase(call).LeftOut() {
		return lacksLifecycleHook(d.phase(call)) && !d.visited[call.Index]
	}
	// No pass can bring back the phases that a step has been through.
	if lacksLifecycleHook(argo.Pending, argo.Running) {
		return true
	}
	return (d.mayLackHook(call) || d.loopLacksExitHook(call)) && !d.visited[call.Index]
}

// loopLacksExitHook reports a loop of a DAG without the exit hook that Argo may give it beside those of its items.
func (s *State) loopLacksExitHook(loop *argo.Node) bool {
	step := s.definition.Step(loop)
	if loop.Type != argo.TypeTaskGroup || step == nil {
		return false
	}
	hook, declared := step.AllHooks()[argo.ExitHook]
	return declared && hook.MayFireAt(step.Name, s.phase(loop)) && !slices.ContainsFunc(loop.Members, (*argo.Node).IsExitHook)
}

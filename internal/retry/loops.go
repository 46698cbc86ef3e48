package retry

import "github.com/wfmend/wfmend/internal/argo"

func (p *planner) loopCauses(loop *argo.Node) (causes selection) {
	items := loop.MembersIn(argo.RoleItem)
	succeeded := p.phase(loop) == argo.Succeeded
	for _, item := range items {
		if p.due(item) || p.phase(item).Bad() && (!succeeded || !p.isDaemon(item)) {
			causes.resume(item, p.ownReason(item))
		}
	}
	if step := p.definition.Step(loop); step != nil && (len(items) == 0 || lacksItems(step, items)) {
		causes.missing = []string{""}
	}
	return causes
}

func (p *planner) cutLoop(loop *argo.Node) selection {
	chosen := p.loopCauses(loop)
	for _, item := range loop.MembersIn(argo.RoleItem) {
		if reason, found := p.obstacle(item, true); found {
			chosen.resume(item, reason)
		}
	}
	return chosen
}

// lacksItems takes a step's nodes in the order of their numbers. A list that is only known at run time shows
// a lost item by a gap alone.
func lacksItems(step *argo.Step, nodes []*argo.Node) bool {
	last := nodes[len(nodes)-1]
	if last.Role != argo.RoleItem {
		return false
	}
	count, known := step.Items()
	return len(nodes) <= last.Number || known && len(nodes) < count
}

package retry

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/wfmend/wfmend/internal/argo"
)

// rawOutputs keeps every field of each output, since an artifact's location has many.
type rawOutputs struct {
	Parameters []object `json:"parameters"`
	Artifacts  []object `json:"artifacts"`
}

// globalOutputs gives the Workflow's outputs as the kept steps have left them. Argo never takes one back, so a step that
// runs again could otherwise read what a later step, or the exit handler, wrote in the run before.
func (p *Plan) globalOutputs(rawNodes []byte) (object, error) {
	var nodes map[string]struct {
		Outputs rawOutputs `json:"outputs"`
	}
	if err := jsonv2.Unmarshal(rawNodes, &nodes); err != nil {
		return nil, fmt.Errorf("decoding the outputs: %w", err)
	}
	parameters, artifacts := map[string]object{}, map[string]object{}
	for _, node := range p.keptInOrder() {
		for _, parameter := range nodes[node.ID].Outputs.Parameters {
			if name, _ := parameter["globalName"].(string); name != "" && parameter["value"] != nil {
				parameters[name] = object{"name": name, "value": parameter["value"]}
			}
		}
		for _, artifact := range nodes[node.ID].Outputs.Artifacts {
			if name, _ := artifact["globalName"].(string); name != "" {
				artifact["name"] = name
				delete(artifact, "globalName")
				delete(artifact, "path")
				artifacts[name] = artifact
			}
		}
	}
	return object{"parameters": byName(parameters), "artifacts": byName(artifacts)}, nil
}

// keptInOrder returns the nodes that keep their outputs, in the order in which they wrote them.
func (p *Plan) keptInOrder() []*argo.Node {
	loses := map[*argo.Node]bool{}
	for _, node := range slices.Concat(p.removed, p.reopened) {
		loses[node] = true
	}
	kept := slices.DeleteFunc(slices.Clone(p.in.Graph.Flow), func(node *argo.Node) bool { return loses[node] })
	slices.SortStableFunc(kept, func(a, b *argo.Node) int { return wroteAt(a).Compare(wroteAt(b)) })
	return kept
}

// wroteAt takes a pod's start, since its end is by another clock than that of Argo's controller.
func wroteAt(node *argo.Node) time.Time {
	if node.Type.Group() {
		return cmp.Or(node.FinishedAt, node.StartedAt)
	}
	return node.StartedAt
}

func byName(outputs map[string]object) (sorted []object) {
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		sorted = append(sorted, outputs[name])
	}
	return sorted
}

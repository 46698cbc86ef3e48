package rules

import (
	"cmp"
	"fmt"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/engine"
)

// outsideModel says why the properties of a first run cannot show either move to be safe, or gives "". They cover one
// spec that uses only what is supported. Argo keeps what it has decided under an earlier spec, and decides the rest anew.
func outsideModel(in input, past engine.Past) string {
	if feature := in.Definition.Unsupported(in.Graph); feature != "" {
		return "the Workflow uses " + feature + ", which may mean something else after a retry and a hang"
	}
	switch {
	case past.EditedTemplates:
		return "the Workflow's templates have been edited since an earlier run"
	case past.KeptParameters:
		return ""
	case in.Definition.ParametersChooseSteps():
		return "the Workflow's parameters choose its steps, and a retry may have changed them"
	}
	truePhase := func(node *argo.Node) argo.Phase { return cmp.Or(in.Outcomes().Of(node), node.Phase) }
	for _, node := range in.Graph.Nodes {
		if !node.StartedAt.After(past.ReopenedBy) && in.Definition.MayErrOverParameters(node, truePhase) {
			return fmt.Sprintf("%q may have failed over a parameter, and a retry may have changed that", node.Label())
		}
	}
	return ""
}

package cli

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/facts/history"
	"github.com/wfmend/wfmend/internal/nodestore"
)

// ReadEarlier takes copies of Workflows, saved before they were retried, as evidence. A copy that is of no
// use gets a warning, since the findings then rest on less than the user thinks.
func (j *Job) ReadEarlier(ctx context.Context, paths []string) error {
	objects, err := j.read(ctx, paths)
	if err != nil {
		return err
	}
	j.earlier = map[types.UID][]v1alpha1.EarlierRun{}
	for _, saved := range objects.Workflows {
		workflow, err := argo.DecodeWorkflow(saved.Readable())
		if err == nil {
			err = j.addEarlier(ctx, workflow)
		}
		if err != nil {
			j.warnOf(workflow.Metadata, saved.Origin, "this earlier copy is not used: "+err.Error())
		}
	}
	return nil
}

func (j *Job) addEarlier(ctx context.Context, workflow *argo.Workflow) error {
	if workflow.UID == "" {
		return errors.New("it has no metadata.uid, by which copies are matched")
	}
	graph, err := j.graphOf(ctx, workflow)
	if err != nil {
		return err
	}
	if err := checkNodesWhole(workflow, graph); err != nil {
		return err
	}
	run, ended := history.EndedRun(workflow, graph)
	if !ended {
		return errors.New("it does not show the end of a run")
	}
	j.earlier[workflow.UID] = append(j.earlier[workflow.UID], run)
	return nil
}

func (j *Job) graphOf(ctx context.Context, workflow *argo.Workflow) (*argo.Graph, error) {
	nodes, err := nodestore.Load(ctx, workflow, j.Offloads)
	if err != nil {
		return nil, err
	}
	return argo.NewGraph(nodes.JSON())
}

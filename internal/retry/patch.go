package retry

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/nodestore"
)

// object is part of a JSON merge patch, in which nil deletes a field.
type object = map[string]any

// Patch stores the changed nodes, and returns the one merge patch that commits the retry. It fails with a
// conflict if the Workflow has changed. With pause, the Workflow stays suspended until the patch from Resume.
func (p *Plan) Patch(ctx context.Context, nodes nodestore.Nodes, command v1alpha1.Command, pause bool) ([]byte, error) {
	workflow, now := p.in.Workflow, command.At
	spec, status, err := p.resetRun(now)
	if err != nil {
		return nil, err
	}
	ledger, err := p.ledger(command)
	if err != nil {
		return nil, err
	}
	annotations := object{v1alpha1.LedgerAnnotation: ledger, v1alpha1.RetryingAnnotation: nil}
	if pause {
		spec["suspend"], annotations[v1alpha1.RetryingAnnotation] = true, p.afterPause()
	}
	if p.hasGlobalOutputs && len(p.in.Graph.Nodes) > 0 {
		if status["outputs"], err = p.globalOutputs(nodes.JSON()); err != nil {
			return nil, err
		}
	}
	if err := p.storeNodes(ctx, nodes, status, now); err != nil {
		return nil, err
	}
	return jsonv2.Marshal(object{
		"metadata": object{
			"resourceVersion": workflow.ResourceVersion,
			"labels":          object{argo.CompletedLabel: nil, argo.ArchivingLabel: nil, argo.PhaseLabel: nil},
			"annotations":     annotations,
		},
		"spec":   spec,
		"status": status,
	})
}

// resetRun makes the Workflow one that Argo has yet to start. The empty phase has every release queue it, take
// its locks and create its disruption budget as for a new one.
func (p *Plan) resetRun(now time.Time) (spec, status object, err error) {
	workflow := p.in.Workflow
	status = object{
		"phase": nil, "message": nil, "startedAt": now, "finishedAt": nil,
		"persistentVolumeClaims": nil, "conditions": notCompleted(workflow),
	}
	if workflow.Completed() {
		status["synchronization"] = nil // Argo has released the locks.
	}
	if len(workflow.Status.TaskResults) > 0 {
		status["taskResultsCompletionStatus"] = p.taskResults()
	}
	if spec, err = p.resetSpec(&p.spec.own); err != nil {
		return nil, nil, err
	}
	if workflow.Status.StoredSpec.Kind() == '{' {
		status["storedWorkflowTemplateSpec"], err = p.resetSpec(&p.spec.stored)
	}
	return spec, status, err
}

func (p *Plan) resetSpec(fields *specFields) (object, error) {
	spec := object{"shutdown": nil}
	if fields.Deadline != nil && *fields.Deadline == 0 { // This is an old way to terminate a Workflow.
		spec["activeDeadlineSeconds"] = nil
	}
	if len(p.in.Parameters) == 0 {
		return spec, nil
	}
	parameters, err := fields.withValues(p.in.Parameters)
	spec["arguments"] = object{"parameters": parameters}
	return spec, err
}

func notCompleted(workflow *argo.Workflow) []argo.Condition {
	conditions := slices.DeleteFunc(slices.Clone(workflow.Status.Conditions), func(each argo.Condition) bool { return each.Type == "Completed" })
	return append(conditions, argo.Condition{Type: "Completed", Status: "False"})
}

// taskResults drops the entries of removed nodes, and completes those of closed ones, which Argo would wait for.
func (p *Plan) taskResults() object {
	results := object{}
	for _, node := range p.removed {
		results[node.ID] = nil
	}
	for node := range p.closed {
		if _, listed := p.in.Workflow.Status.TaskResults[node.ID]; listed {
			results[node.ID] = true
		}
	}
	return results
}

// ledger keeps the repairs of the run that ends here, as `argo retry` does.
func (p *Plan) ledger(command v1alpha1.Command) (string, error) {
	workflow := p.in.Workflow
	ledger, err := v1alpha1.ParseLedger(workflow.Annotations[v1alpha1.LedgerAnnotation])
	if err != nil {
		return "", err
	}
	if ledger.Run.UID != string(workflow.UID) {
		ledger = ledger.For(workflow.Run())
	}
	return ledger.WithCommand(command).Encode()
}

func (p *Plan) storeNodes(ctx context.Context, nodes nodestore.Nodes, status object, now time.Time) error {
	changes := p.nodesPatch(now)
	if len(changes) == 0 {
		return nil
	}
	patch, err := json.Marshal(changes)
	if err != nil {
		return err
	}
	fields, err := nodes.Store(ctx, patch)
	switch {
	case fields.OffloadVersion != "":
		status["offloadNodeStatusVersion"] = fields.OffloadVersion
	case fields.CompressedNodes != "":
		status["compressedNodes"] = fields.CompressedNodes
	default:
		status["nodes"] = changes
	}
	return err
}

func (p *Plan) nodesPatch(now time.Time) object {
	changes := map[string]object{}
	for _, node := range p.reopened {
		changes[node.ID] = object{
			"phase": argo.Running, "message": nil, "startedAt": now, "finishedAt": nil,
			"outboundNodes": nil, "outputs": nil, "daemoned": nil, "synchronizationStatus": nil,
		}
	}
	for node, ending := range p.closed {
		changes[node.ID] = closing(node, ending, now)
	}
	patch, kept := object{}, p.keptPhases()
	for _, node := range p.removed {
		patch[node.ID] = nil
	}
	for id := range kept {
		node, change := p.in.Graph.ByID[id], changes[id]
		if change == nil {
			change = object{}
		}
		// Argo waits for ever for a child that does not exist, and crashes on such an outbound node.
		prune(change, "children", node.Children, kept)
		prune(change, "outboundNodes", node.Outbound, kept)
		if len(change) > 0 {
			patch[id] = change
		}
	}
	return patch
}

// prune drops the nodes that are gone from a list of ids, unless the change sets that list already.
func prune(change object, field string, ids []string, kept map[string]argo.Phase) {
	left := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return kept[id] == "" })
	_, set := change[field]
	switch {
	case set || len(left) == len(ids):
	case len(left) == 0:
		change[field] = nil
	default:
		change[field] = left
	}
}

func closing(node *argo.Node, ending Ending, now time.Time) object {
	change := object{"phase": ending.Phase, "daemoned": nil, "synchronizationStatus": nil}
	if node.TaskResultSynced != nil {
		change["taskResultSynced"] = true
	}
	if ending.Phase == node.Phase {
		return change
	}
	change["message"] = fmt.Sprintf("%s was %s; %s", v1alpha1.MessagePrefix, node.Phase, ending.Why)
	if !ending.StartedAt.IsZero() {
		change["startedAt"] = ending.StartedAt.UTC()
	}
	if !ending.FinishedAt.IsZero() {
		change["finishedAt"] = ending.FinishedAt.UTC()
	} else if node.FinishedAt.IsZero() {
		change["finishedAt"] = now
	}
	return change
}

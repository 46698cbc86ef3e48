package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
)

// How long, and how often, Failures looks for its own node in the stored Workflow.
const (
	ownNodePatience = 20 * time.Second
	ownNodePollTime = 500 * time.Millisecond
)

// Failure is one entry of Argo's `workflow.failures`, with its fields in Argo's order.
type Failure struct {
	DisplayName  string      `json:"displayName"`
	Message      string      `json:"message"`
	TemplateName string      `json:"templateName"`
	Phase        argo.Phase  `json:"phase"`
	PodName      string      `json:"podName"`
	FinishedAt   metav1.Time `json:"finishedAt"`
}

// Failures prints Argo's `workflow.failures` for one Workflow, without the daemons that Argo provably
// stopped. It prints every real failure or nothing. ownNode is the id of the node that runs this, if any.
func (j *Job) Failures(ctx context.Context, ownNode string) error {
	var failures *mend.Failures
	err := j.each(ctx, func(found item, metadata argo.Metadata) (err error) {
		if j.seen > 1 {
			return errors.New("there is more than one Workflow; pick one by name and -n")
		}
		failures, err = j.currentFailures(ctx, &target{item: found, metadata: metadata}, ownNode)
		return err
	})
	if err := cmp.Or(err, j.checkFound()); err != nil {
		return err
	}
	if failures == nil {
		return errors.New("no Workflow was found" + j.where())
	}
	if failures.Unjudged != nil {
		j.warnOf(failures.Workflow.Metadata, "", "every failed daemon is kept: "+failures.Unjudged.Error())
	}
	var entries []Failure // Like Argo, it prints null for none.
	for _, node := range failures.Nodes {
		entries = append(entries, failureOf(failures.Workflow, node))
	}
	text, err := json.Marshal(entries)
	if err != nil {
		return err
	}
	j.Terminal.write(replaceUnsafe(string(text), jsonEscape) + "\n")
	return j.Terminal.Failed()
}

// currentFailures waits until the Workflow has the caller's own node. Argo starts a pod before it stores
// the status that led to it, and an older status may lack the very failure that the handler is about.
func (j *Job) currentFailures(ctx context.Context, t *target, ownNode string) (*mend.Failures, error) {
	policy, policyErr := j.policyOf(ctx, t.metadata.Namespace)
	if policyErr != nil {
		policy = j.Policy.Without(v1alpha1.RuleDaemonTeardown) // The policy may accept fewer exit codes.
	}
	mustShowOwnNode := t.cluster != nil && isNodeOf(ownNode, t.metadata.Name)
	for deadline := j.Now().Add(ownNodePatience); ; sleep(ctx, ownNodePollTime) {
		failures, err := j.mender(t).Failures(ctx, t.raw, policy)
		if err != nil {
			return nil, fmt.Errorf("Workflow %s: %w", t.metadata.Key(), err) //nolint:staticcheck // Workflow is a kind.
		}
		if failures.Unjudged != nil && policyErr != nil {
			failures.Unjudged = policyErr
		}
		if !mustShowOwnNode || failures.Graph.ByID[ownNode] != nil {
			return failures, checkNodesWhole(failures.Workflow, failures.Graph)
		}
		if j.Now().After(deadline) {
			return nil, fmt.Errorf("the stored Workflow is out of date: it still lacks this pod's node, %s", ownNode)
		}
		if t.raw, err = t.source.Reload(ctx, failures.Workflow); err != nil {
			return nil, err
		}
	}
}

// isNodeOf goes by the form of Argo's node ids: the Workflow's name, and a hash.
func isNodeOf(id, workflow string) bool {
	hash, ok := strings.CutPrefix(id, workflow+"-")
	_, err := strconv.ParseUint(hash, 10, 32)
	return ok && err == nil
}

func failureOf(workflow *argo.Workflow, node *argo.Node) Failure {
	template := node.TemplateName
	if node.TemplateRef != nil {
		template = node.TemplateRef.Template
	}
	return Failure{
		DisplayName: node.DisplayName, Message: node.Message, TemplateName: template, Phase: node.Phase,
		PodName: listedPodName(workflow, node, template), FinishedAt: metav1.NewTime(node.FinishedAt),
	}
}

// listedPodName is the name that Argo lists for any failed node, also for one that never had a pod.
func listedPodName(workflow *argo.Workflow, node *argo.Node, template string) string {
	const longestPrefix = 242
	if workflow.Annotations["workflows.argoproj.io/pod-name-format"] == "v1" {
		return node.ID
	}
	if node.Name == workflow.Name {
		return workflow.Name
	}
	prefix := workflow.Name
	if template != "" {
		prefix += "-" + template
	}
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(node.Name)) // A hash never fails.
	return fmt.Sprintf("%s-%d", prefix[:min(len(prefix), longestPrefix)], hash.Sum32())
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/wfmend/wfmend/api/v1alpha1"
	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/nodestore"
)

// Job is one run of a command. UseCluster, UseFiles or UseArchive gives it its Workflows.
type Job struct {
	Terminal *Terminal
	Format   Format
	Query    Query
	// Policy is what applies before a namespace's RepairPolicy does.
	Policy   mend.Policy
	Offloads nodestore.Offloads
	Now      func() time.Time
	// SelectionFlags are the words of the command line that chose the Workflows, for a command that is advised.
	SelectionFlags []string
	// SkipLive leaves alone the archived Workflows that still exist.
	SkipLive bool

	store store
	// files is the store, if that is files.
	files     *files
	inCluster bool
	earlier   map[types.UID][]v1alpha1.EarlierRun
	policies  map[string]mend.Policy
	problems  []Problem
	// refused reports a problem that is more than an unreadable Workflow.
	refused bool
	// Counts of Workflows.
	seen, excluded, live int
	notFound             []string
}

// target is a Workflow, with what is needed to come back to it.
type target struct {
	item
	metadata argo.Metadata
	policy   mend.Policy
	memory   mend.Memory
}

// examiner looks at one Workflow without writing.
type examiner func(context.Context, *mend.Mender, *target) (*mend.Result, error)

func (j *Job) mender(t *target) *mend.Mender {
	return &mend.Mender{
		Source: t.source, TaskResults: t.taskResults, Peers: t.peers, Offloads: j.Offloads, Now: j.Now,
		SeesAllPods: t.cluster != nil && !t.cluster.noPods,
	}
}

// each visits every selected Workflow, and keeps count.
func (j *Job) each(ctx context.Context, visit func(item, argo.Metadata) error) error {
	defer j.Terminal.endProgress()
	j.notFound = slices.Clone(j.Query.Names)
	return j.store.each(ctx, j.Query, func(found item) error {
		metadata, _ := argo.DecodeMetadata(found.raw) // The visit reports what cannot be read.
		if !j.Query.matches(metadata) {
			return nil
		}
		j.seen++
		j.notFound = slices.DeleteFunc(j.notFound, func(name string) bool { return name == metadata.Name })
		j.Terminal.progress("%d Workflows read", j.seen)
		return cmp.Or(visit(found, metadata), ctx.Err())
	})
}

// walk examines every selected Workflow. One that fails is noted, and does not stop the rest.
func (j *Job) walk(ctx context.Context, examine examiner, visit func(*target, *mend.Result) error) error {
	return j.each(ctx, func(found item, metadata argo.Metadata) error {
		t, result, err := j.examine(ctx, found, metadata, examine)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.As(err, new(*url.Error)):
			return advise(err) // Every other Workflow would fail in the same way.
		case err != nil:
			j.noteProblem(metadata, found.origin, err)
		case t != nil:
			return visit(t, result)
		}
		return nil
	})
}

// examine turns from an archived row to the object if that still exists, since Argo would overwrite the row.
func (j *Job) examine(ctx context.Context, found item, metadata argo.Metadata, examine examiner) (*target, *mend.Result, error) {
	t := &target{item: found, policy: j.Policy}
	t.metadata = argo.Metadata{Namespace: metadata.Namespace, Name: metadata.Name, UID: metadata.UID}
	t.policy.InArchive = found.live != nil
	t.memory.Earlier = slices.Clone(j.earlier[metadata.UID])
	result, err := examine(ctx, j.mender(t), t)
	if err != nil || found.live == nil || len(result.Findings) == 0 && result.Change == nil {
		return t, result, err
	}
	live, err := found.live(ctx, result.Workflow)
	if live == nil {
		return t, result, err
	}
	j.live++
	if j.SkipLive {
		return nil, nil, nil
	}
	return j.examine(ctx, *live, metadata, examine)
}

// judge is the examiner of the commands that apply the rules.
func (j *Job) judge(ctx context.Context, mender *mend.Mender, t *target) (*mend.Result, error) {
	policy, err := j.policyOf(ctx, t.metadata.Namespace)
	if err != nil {
		return nil, err
	}
	policy.InArchive = t.policy.InArchive
	t.policy = policy
	result, err := mender.Judge(ctx, t.raw, policy, &t.memory)
	if mender.SeesAllPods && t.cluster.noPods {
		// The pods have just turned out to be forbidden, and must not be taken for missing.
		result, err = j.mender(t).Judge(ctx, t.raw, policy, &t.memory)
	}
	if result.Excluded != "" {
		j.excluded++
		return result, err
	}
	for _, warning := range result.Warnings {
		j.warnOf(t.metadata, t.origin, warning)
	}
	// What the copy lacks says more than whatever the rules made of it.
	return result, cmp.Or(checkWhole(result.Workflow, result.Graph), err)
}

func (j *Job) policyOf(ctx context.Context, namespace string) (mend.Policy, error) {
	if policy, known := j.policies[namespace]; known {
		return policy, nil
	}
	policy, err := j.store.tune(ctx, namespace, j.Policy)
	if err != nil {
		return policy, err
	}
	if j.policies == nil {
		j.policies = map[string]mend.Policy{}
	}
	j.policies[namespace] = policy
	return policy, nil
}

func (j *Job) noteProblem(workflow argo.Metadata, origin string, err error) {
	partial := errors.As(err, new(partialCopyError))
	j.refused = j.refused || !partial && !mend.IsUnreadable(err)
	if errors.Is(err, nodestore.ErrNoDatabase) {
		err = fmt.Errorf("%w; see --database-url-file", err)
	}
	problem := Problem{Namespace: workflow.Namespace, Workflow: workflow.Name, Origin: origin, Error: advise(err).Error()}
	j.problems = append(j.problems, problem)
	j.warnOf(workflow, origin, problem.Error)
}

func (j *Job) warnOf(workflow argo.Metadata, origin, text string) {
	name := cmp.Or(strings.TrimPrefix(workflow.Key().String(), "/"), "without a name")
	if origin != "" {
		name += " (" + origin + ")"
	}
	j.Terminal.Warn("Workflow %s: %s", name, text)
}

// remarks are the parts of a summary that every command shares.
func (j *Job) remarks(problemsAre string) string {
	var text string
	for _, remark := range []struct {
		count int
		text  string
	}{
		{j.excluded, "skipped by label or policy"},
		{j.live, "still in the cluster, where any change must be made"},
		{len(j.problems), problemsAre},
	} {
		if remark.count > 0 {
			text += fmt.Sprintf(" %s %s.", plural(remark.count, "Workflow"), remark.text)
		}
	}
	return text
}

// checkJudged fails a run that missed a name, or could judge nothing.
func (j *Job) checkJudged() error {
	if err := j.checkFound(); err != nil {
		return err
	}
	if j.seen > 0 && len(j.problems) == j.seen {
		return errors.New("no Workflow could be judged")
	}
	return nil
}

func (j *Job) checkFound() error {
	if len(j.notFound) == 0 {
		return nil
	}
	return fmt.Errorf("no Workflow named %s was found%s", strings.Join(j.notFound, ", "), j.where())
}

// pointToArchive is checkFound for a command that can also be run on the archive.
func (j *Job) pointToArchive(command string) error {
	err := j.checkFound()
	if err == nil || !j.inCluster {
		return err
	}
	return fmt.Errorf("%w; if it was archived and deleted, run `wfmend archive %s %s`",
		err, command, nameAndNamespace(j.notFound[0], j.Query.Namespaces[0]))
}

func (j *Job) where() string {
	if len(j.Query.Namespaces) != 1 {
		return ""
	}
	return " in the namespace " + j.Query.Namespaces[0]
}

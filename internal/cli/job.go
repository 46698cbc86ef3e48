package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/nodestore"
)

// Job is one run of a command.
type Job struct {
	Terminal *Terminal
	Format   Format
	Store    Store
	Query    Query
	// Policy is what applies before a namespace's RepairPolicy does.
	Policy   mend.Policy
	Offloads nodestore.Offloads
	Now      func() time.Time
	// SkipLive leaves alone the archived Workflows that still exist.
	SkipLive bool

	policies map[string]mend.Policy
	problems []Problem
	// refused reports a problem that is more than an unreadable Workflow.
	refused bool
	// Counts of Workflows.
	seen, excluded, live int
	notFound             []string
}

// target is a Workflow, with what is needed to come back to it.
type target struct {
	Item
	policy mend.Policy
	memory mend.Memory
}

// examiner looks at one Workflow without writing.
type examiner func(context.Context, *mend.Mender, *target) (*mend.Result, error)

func (j *Job) mender(t *target) *mend.Mender {
	return &mend.Mender{Source: t.Source, Offloads: j.Offloads, Now: j.Now}
}

// walk examines every selected Workflow. One that fails is noted, and does not stop the rest.
func (j *Job) walk(ctx context.Context, examine examiner, visit func(*target, *mend.Result) error) error {
	j.notFound = slices.Clone(j.Query.Names)
	err := j.Store.Each(ctx, j.Query, func(item Item) error {
		metadata, _ := argo.DecodeMetadata(item.Raw) // Examining it reports what cannot be read.
		if !j.Query.matches(metadata) {
			return nil
		}
		j.seen++
		j.notFound = slices.DeleteFunc(j.notFound, func(name string) bool { return name == metadata.Name })
		j.Terminal.progress("%d Workflows read", j.seen)
		t, result, err := j.examine(ctx, item, examine)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.As(err, new(*url.Error)):
			return advise(err) // Every other Workflow would fail in the same way.
		case err != nil:
			j.noteProblem(metadata, item.Origin, err)
		case t != nil:
			return visit(t, result)
		}
		return nil
	})
	j.Terminal.endProgress()
	return err
}

// examine turns from an archived row to the object if that still exists, since Argo would overwrite the row.
func (j *Job) examine(ctx context.Context, item Item, examine examiner) (*target, *mend.Result, error) {
	t := &target{Item: item, policy: j.Policy}
	t.policy.InArchive = item.Live != nil
	result, err := examine(ctx, j.mender(t), t)
	if err != nil || item.Live == nil || len(result.Findings) == 0 && result.Change == nil {
		return t, result, err
	}
	live, err := item.Live(ctx, result.Workflow)
	if live == nil {
		return t, result, err
	}
	if j.live++; j.SkipLive {
		return nil, nil, nil
	}
	return j.examine(ctx, *live, examine)
}

var errNoStatus = errors.New("has no status, so there is nothing to judge")

// judge is the examiner of the commands that apply the rules.
func (j *Job) judge(ctx context.Context, mender *mend.Mender, t *target) (*mend.Result, error) {
	metadata, _ := argo.DecodeMetadata(t.Raw) // Judge reports what cannot be read.
	policy, known := j.policies[metadata.Namespace]
	if !known {
		var err error
		if policy, err = j.Store.Tune(ctx, metadata.Namespace, j.Policy); err != nil {
			return nil, err
		}
		if j.policies == nil {
			j.policies = map[string]mend.Policy{}
		}
		j.policies[metadata.Namespace] = policy
	}
	policy.InArchive = t.policy.InArchive
	t.policy = policy
	result, err := mender.Judge(ctx, t.Raw, policy, &t.memory)
	switch status := result.Workflow.Status; {
	case result.Excluded == "" && status.StartedAt.IsZero() && bytes.ContainsRune(status.Nodes, '"'):
		// YAML that is cut short still parses, and loses this field first.
		err = mend.UnreadableError{Cause: errors.New("it has nodes but no status.startedAt; is it cut short?")}
	case err != nil:
	case result.Excluded != "":
		j.excluded++
	case len(result.Graph.Nodes) == 0 && status.Phase == "":
		err = mend.UnreadableError{Cause: errNoStatus}
	}
	return result, err
}

func (j *Job) noteProblem(workflow argo.Metadata, origin string, err error) {
	j.refused = j.refused || !mend.IsUnreadable(err)
	switch {
	case errors.Is(err, errNoStatus):
		err = errNoStatus
	case errors.Is(err, nodestore.ErrNoDatabase):
		err = fmt.Errorf("%w; see --database-url-file", err)
	}
	problem := Problem{Namespace: workflow.Namespace, Workflow: workflow.Name, Origin: origin, Error: advise(err).Error()}
	j.problems = append(j.problems, problem)
	name := cmp.Or(strings.TrimPrefix(workflow.Key().String(), "/"), "without a name")
	if origin != "" {
		name += " (" + origin + ")"
	}
	j.Terminal.Warn("Workflow %s: %s", name, problem.Error)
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
	switch {
	case len(j.notFound) > 0:
		return fmt.Errorf("no Workflow named %s was found%s", strings.Join(j.notFound, ", "), j.where())
	case j.seen > 0 && len(j.problems) == j.seen:
		return errors.New("no Workflow could be judged")
	}
	return nil
}

func (j *Job) where() string {
	if len(j.Query.Namespaces) != 1 {
		return ""
	}
	return " in the namespace " + j.Query.Namespaces[0]
}

func plural(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}

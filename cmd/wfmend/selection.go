package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/cli"
	"github.com/wfmend/wfmend/internal/input"
	"github.com/wfmend/wfmend/internal/mend"
)

// store is the flags of a place where Workflows live.
type store interface {
	bind(flags *pflag.FlagSet)
	// open gives the job its Workflows, and may narrow its Query.
	open(ctx context.Context, s *selection, job *cli.Job) error
}

// selection is the flags of the commands that read Workflows.
type selection struct {
	terminal *cli.Terminal
	store    store
	readOnly bool
	flags    *pflag.FlagSet

	connection    connection
	database      databaseOptions
	allNamespaces bool
	selector      string
	instanceID    string
	disabled      ruleList
	earlier       []string
	acceptLikely  bool
	format        cli.Format
}

// newSingleSelection is for a command that takes one named Workflow.
func newSingleSelection(command *cobra.Command, terminal *cli.Terminal, store store) *selection {
	s := &selection{terminal: terminal, store: store, flags: command.Flags(), connection: newConnection(command)}
	s.database.bind(command.Flags())
	store.bind(command.Flags())
	command.ValidArgsFunction = s.completeWorkflows
	return s
}

func newSelection(command *cobra.Command, terminal *cli.Terminal, store store) *selection {
	s, flags := newSingleSelection(command, terminal, store), command.Flags()
	flags.BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, "Look in all namespaces")
	flags.StringVarP(&s.selector, "selector", "l", "", "Look only at Workflows with these labels, such as team=data")
	flags.StringVar(&s.instanceID, "instance-id", "", "Look only at the Workflows of the Argo controller with this instanceID")
	bindFormat(command, &s.format)
	return s
}

func bindFormat(command *cobra.Command, format *cli.Format) {
	command.Flags().VarP(format, "output", "o", "Output format: table, wide, json or yaml")
	completeWith(command, "output", cli.Formats)
}

func (s *selection) bindRules(command *cobra.Command) {
	command.Flags().Var(&s.disabled, "disable-rules", "Rules to leave out, separated by commas")
	completeWith(command, "disable-rules", ruleNames())
}

func bindAcceptLikely(flags *pflag.FlagSet, accept *bool) {
	flags.BoolVar(accept, "accept-likely", false, "Also take what is probable but unproven for repairable, which can turn a crashed daemon green")
}

func (s *selection) bindEarlier(command *cobra.Command) {
	command.Flags().StringArrayVar(&s.earlier, "earlier", nil,
		"Take the Workflows in this file or folder, saved before they were retried, as evidence")
}

func (s *selection) job(ctx context.Context, names []string) (*cli.Job, error) {
	selector, err := labels.Parse(s.selector)
	if err != nil {
		return nil, fmt.Errorf("--selector: %w", err)
	}
	if s.instanceID != "" {
		if selector, err = withInstance(selector, s.instanceID); err != nil {
			return nil, err
		}
	}
	job := &cli.Job{
		Terminal: s.terminal, Format: s.format, Policy: mend.DefaultPolicy().Without(s.disabled...), Now: time.Now,
		Query: cli.Query{Names: bareNames(names), Selector: selector},
	}
	job.Policy.Rules.AcceptLikely, job.SelectionFlags = s.acceptLikely, selectionFlags(s.flags)
	if *s.connection.Namespace != "" && !s.allNamespaces {
		job.Query.Namespaces = []string{*s.connection.Namespace}
	}
	if err := s.store.open(ctx, s, job); err != nil {
		return nil, err
	}
	if len(s.earlier) > 0 {
		if err := job.ReadEarlier(ctx, s.earlier); err != nil {
			return nil, fmt.Errorf("--earlier: %w", err)
		}
	}
	return job, nil
}

func (s *selection) checkNames(query cli.Query) error {
	if s.allNamespaces && len(query.Names) > 0 {
		return errors.New("a Workflow cannot be picked by name across all namespaces; use -n")
	}
	return nil
}

// kindPrefix is what `kubectl get -o name` puts before a name, and its short forms.
var kindPrefix = regexp.MustCompile(`^(wf|workflows?(\.argoproj\.io)?)/`)

func bareNames(names []string) (bare []string) {
	for _, name := range names {
		if !input.IsFileName(name) {
			name = kindPrefix.ReplaceAllString(name, "")
		}
		bare = append(bare, name)
	}
	slices.Sort(bare)
	return slices.Compact(bare)
}

func withInstance(selector labels.Selector, id string) (labels.Selector, error) {
	instance, err := labels.ValidatedSelectorFromSet(labels.Set{argo.InstanceLabel: id})
	if err != nil {
		return nil, fmt.Errorf("--instance-id: %w", err)
	}
	requirements, _ := instance.Requirements()
	return selector.Add(requirements...), nil
}

// connect also narrows the job to the context's namespace, as kubectl does.
func (s *selection) connect(job *cli.Job) (*cli.Cluster, error) {
	client, namespace, err := s.connection.connect()
	if err != nil {
		return nil, err
	}
	if !s.allNamespaces {
		job.Query.Namespaces = []string{namespace}
	}
	return &cli.Cluster{Client: client, Terminal: s.terminal, ReadOnly: s.readOnly}, nil
}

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
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/cli"
	"github.com/wfmend/wfmend/internal/input"
	"github.com/wfmend/wfmend/internal/kube"
	"github.com/wfmend/wfmend/internal/mend"
	"github.com/wfmend/wfmend/internal/version"
)

// store is the flags of a place where Workflows live.
type store interface {
	bind(flags *pflag.FlagSet)
	// open sets the job's Store, and may narrow its Query.
	open(ctx context.Context, s *selection, job *cli.Job) error
}

// selection is the flags that every command but `run` shares.
type selection struct {
	terminal *cli.Terminal
	store    store
	readOnly bool

	kube          *genericclioptions.ConfigFlags
	database      databaseOptions
	allNamespaces bool
	selector      string
	instanceID    string
	disabled      ruleList
	format        cli.Format
}

func newSelection(command *cobra.Command, terminal *cli.Terminal, store store) *selection {
	s := &selection{terminal: terminal, store: store, kube: genericclioptions.NewConfigFlags(true), format: cli.Table}
	flags := command.Flags()
	s.kube.CacheDir = nil // Nothing is cached.
	s.kube.AddFlags(flags)
	// As in kubectl, the rarer ways to reach a cluster work but stay out of the help.
	flags.VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = !slices.Contains([]string{"kubeconfig", "context", "namespace", "as", "request-timeout"}, flag.Name)
	})
	flags.BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, "Look in all namespaces")
	flags.StringVarP(&s.selector, "selector", "l", "", "Look only at Workflows with these labels, such as team=data")
	flags.StringVar(&s.instanceID, "instance-id", "", "Look only at the Workflows of the Argo controller with this instanceID")
	flags.VarP(&s.format, "output", "o", "Output format: table, wide, json or yaml")
	s.database.bind(flags)
	store.bind(flags)
	s.addCompletions(command)
	return s
}

func (s *selection) bindRules(command *cobra.Command) {
	command.Flags().Var(&s.disabled, "disable-rules", "Rules to leave out, separated by commas")
	completeWith(command, "disable-rules", ruleNames())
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
	if *s.kube.Namespace != "" && !s.allNamespaces {
		job.Query.Namespaces = []string{*s.kube.Namespace}
	}
	return job, s.store.open(ctx, s, job)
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

var errNoKubeconfig = errors.New("no cluster is configured; set KUBECONFIG or --kubeconfig, or read a file with -f")

// connect also narrows the job to the context's namespace, as kubectl does.
func (s *selection) connect(job *cli.Job) (*cli.Cluster, error) {
	config, err := s.kube.ToRESTConfig()
	// Without any configuration, client-go falls back to a local port that has long been out of use.
	if clientcmd.IsEmptyConfig(err) || err == nil && config.Host == clientcmd.ClusterDefaults.Server && *s.kube.APIServer == "" {
		return nil, errNoKubeconfig
	}
	if err != nil {
		return nil, fmt.Errorf("%w; check --kubeconfig and --context", err)
	}
	if !s.allNamespaces {
		namespace, _, err := s.kube.ToRawKubeConfigLoader().Namespace()
		if err != nil {
			return nil, err
		}
		job.Query.Namespaces = []string{namespace}
	}
	config.UserAgent = "wfmend/" + version.String()
	client, err := kube.NewClient(config)
	if err != nil {
		return nil, err
	}
	client.SlowVisits = true
	return &cli.Cluster{Client: client, Terminal: s.terminal, ReadOnly: s.readOnly}, nil
}

package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/wfmend/wfmend/internal/kube"
	"github.com/wfmend/wfmend/internal/version"
)

// connection is kubectl's flags for reaching a cluster.
type connection struct {
	*genericclioptions.ConfigFlags
}

// newConnection must be the first to add flags to the command.
func newConnection(command *cobra.Command) connection {
	c := connection{genericclioptions.NewConfigFlags(true)}
	c.CacheDir = nil // Nothing is cached.
	c.AddFlags(command.Flags())
	// As in kubectl, the rarer ways to reach a cluster work but stay out of the help.
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = !slices.Contains([]string{"kubeconfig", "context", "namespace", "as", "request-timeout"}, flag.Name)
	})
	c.addCompletions(command)
	return c
}

var errNoKubeconfig = errors.New("no cluster is configured; set KUBECONFIG or --kubeconfig, or read a file with -f")

// connect also returns the namespace that -n or the context names.
func (c connection) connect() (client *kube.Client, namespace string, err error) {
	config, err := c.ToRESTConfig()
	// Without any configuration, client-go falls back to a local port that has long been out of use.
	if clientcmd.IsEmptyConfig(err) || err == nil && config.Host == clientcmd.ClusterDefaults.Server && *c.APIServer == "" {
		return nil, "", errNoKubeconfig
	}
	if err != nil {
		return nil, "", fmt.Errorf("%w; check --kubeconfig and --context", err)
	}
	if namespace, _, err = c.ToRawKubeConfigLoader().Namespace(); err != nil {
		return nil, "", err
	}
	config.UserAgent = "wfmend/" + version.String()
	if client, err = kube.NewClient(config); err != nil {
		return nil, "", err
	}
	client.SlowVisits = true
	return client, namespace, nil
}

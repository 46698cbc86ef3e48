package main

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wfmend/wfmend/internal/argo"
	"github.com/wfmend/wfmend/internal/cli"
)

const completionTimeout = 5 * time.Second

func completeFlag(command *cobra.Command, flag string, complete cobra.CompletionFunc) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, complete))
}

func completeWith(command *cobra.Command, flag string, values []string) {
	completeFlag(command, flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

func (s *selection) addCompletions(command *cobra.Command) {
	command.ValidArgsFunction = s.completeObjects(argo.Workflows, true)
	completeWith(command, "output", cli.Formats)
	completeFlag(command, "namespace", s.completeObjects(corev1.SchemeGroupVersion.WithResource("namespaces"), false))
	completeFlag(command, "context", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		config, _ := s.kube.ToRawKubeConfigLoader().RawConfig() // A failure completes to nothing.
		return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
	})
}

func (s *selection) completeObjects(resource schema.GroupVersionResource, namespaced bool) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		if command.Flags().Changed("filename") {
			return nil, cobra.ShellCompDirectiveDefault
		}
		var job cli.Job
		cluster, err := s.connect(&job)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		namespace := ""
		if namespaced && !s.allNamespaces {
			namespace = job.Query.Namespaces[0]
		}
		ctx, cancel := context.WithTimeout(command.Context(), completionTimeout)
		defer cancel()
		list, err := cluster.Metadata.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		var names []string
		for i := range list.Items {
			names = append(names, list.Items[i].Name)
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}
